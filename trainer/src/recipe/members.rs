//! The later members that a recipe lists, each with its own encoder and input size.

use anyhow::{Result, bail, ensure};
use candor_bundle::architecture::{Backbone, EncoderKind, MAX_CASCADE_MEMBERS, Stem};
use candor_bundle::method::Method;
use candor_calibration::cascade::{Goal, can_show_parity};
use serde::{Deserialize, Serialize};

use super::encoder::Dinov2Size;
use super::limits::InputSize;
use super::{Part, Recipe, Recommend};

/// With DINOv2 at two sizes, this is the first member's. It has a quarter of the arithmetic of 224 px.
pub(crate) const SMALL_SIZE: u32 = 112;
/// These shape the second paper's cascade, and listed members would ignore them.
const PAPERS_KEYS: [&str; 4] = [
    "cascade.members",
    "cascade.score",
    "cascade.consensus",
    "cascade.thresholds",
];

/// One entry of `cascade.later_members`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Entry", into = "Entry")]
pub(crate) struct ListedMember {
    pub(crate) kind: EncoderKind,
    /// 0 stands for the size that is chosen for the images.
    size: u32,
    /// As `base.weights`, or empty for the weights that suit.
    weights: String,
}

#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { encoder = \"dinov2\", size = 224 }"
)]
struct Entry {
    encoder: String,
    size: i64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    weights: String,
}

impl TryFrom<Entry> for ListedMember {
    type Error = String;

    fn try_from(
        Entry {
            encoder,
            size,
            weights,
        }: Entry,
    ) -> Result<Self, String> {
        let (kind, size) = match (
            encoder.as_str(),
            toml::Value::from(&*encoder).try_into::<Backbone>(),
        ) {
            ("dinov2", _) => (
                EncoderKind::Dinov2,
                Dinov2Size::try_from(size).map(|size| size.0),
            ),
            (_, Ok(backbone)) => {
                let stem = Stem::Imagenet;
                (
                    EncoderKind::Cnn { backbone, stem },
                    InputSize::try_from(size).map(|size| size.0),
                )
            }
            (_, Err(_)) => {
                return Err(format!(
                    "there is no encoder `{encoder}`; give dinov2, or a value of base.backbone such as resnet50"
                ));
            }
        };
        if weights == "scratch" {
            return Err("a listed member stays frozen, so it cannot start from scratch".to_owned());
        }
        let size = size.map_err(|cause| format!("the size of {encoder} {cause}"))?;
        Ok(Self {
            kind,
            size,
            weights,
        })
    }
}

impl From<ListedMember> for Entry {
    fn from(member: ListedMember) -> Self {
        let encoder = match member.kind {
            EncoderKind::Dinov2 => "dinov2".to_owned(),
            EncoderKind::Cnn { backbone, .. } => {
                let name = toml::Value::try_from(backbone).ok();
                name.and_then(|name| name.try_into().ok())
                    .expect("a backbone's name is text")
            }
        };
        Self {
            encoder,
            size: member.size.into(),
            weights: member.weights,
        }
    }
}

impl ListedMember {
    /// Its input size, where the images have led to `chosen`.
    pub(crate) fn size(&self, chosen: u32) -> u32 {
        if self.size == 0 { chosen } else { self.size }
    }
}

/// Whether a user who sets this key wants the second paper's cascade.
pub(crate) fn is_for_the_papers_cascade(key: &str) -> bool {
    let (table, name) = key.split_once('.').unwrap_or((key, ""));
    matches!(table, "cascade" | "sweep") && !matches!(name, "later_members" | "max_cost")
}

impl Recipe {
    /// The independent members that it trains.
    pub(crate) fn listed_members(&self) -> Vec<&ListedMember> {
        // Whoever sets DINOv2's size wants it run at that size, and not at a chosen one too.
        let is_wanted = |member: &&ListedMember| member.size > 0 || !self.has_dinov2_size();
        let listed = self.cascade.later_members.iter().filter(is_wanted);
        listed
            .filter(|_| self.bundle.parts.contains(&Part::Cascade))
            .collect()
    }

    /// Whether the size that the images lead to is a later member's, and the first member reads them at a small one.
    pub(crate) fn starts_small(&self) -> bool {
        self.listed_members().iter().any(|member| member.size == 0)
    }

    /// The first member's input size, where the images have led to `chosen`.
    pub(crate) fn first_size(&self, chosen: u32) -> u32 {
        if self.starts_small() {
            SMALL_SIZE
        } else {
            chosen
        }
    }

    /// The largest input size of any member.
    pub(crate) fn largest_size(&self, chosen: u32) -> u32 {
        let listed = self.listed_members().into_iter();
        listed.map(|member| member.size).fold(chosen, u32::max)
    }

    /// Where a listed member's weights are. By default they are the first member's, if that is the same DINOv2.
    pub(crate) fn weights_of<'a>(&'a self, member: &'a ListedMember) -> &'a str {
        match member.weights.as_str() {
            "" if self.uses_dinov2() && member.kind == EncoderKind::Dinov2 => &self.base.weights,
            "" => "hub",
            named => named,
        }
    }

    pub(crate) fn cascade_goal(&self) -> Goal {
        match self.cascade.max_cost.get() {
            0.0 => Goal::Cheapest,
            share => Goal::WithinCost(share),
        }
    }

    /// The method that it recommends, unless validation is to choose one. `answers` counts those that a cascade's rules are chosen on.
    pub(crate) fn recommended(&self, answers: usize) -> Option<Method> {
        match (self.calibration.recommend, self.listed_members().len()) {
            (Recommend::Method(method), _) => Some(method),
            (Recommend::BestOnValidation, _) => None,
            (Recommend::Automatic, 1..)
                if can_show_parity(answers) || self.cascade_goal() != Goal::Cheapest =>
            {
                Some(Method::Cascade)
            }
            (Recommend::Automatic, last) => Some(Method::of_member(last)),
        }
    }

    pub(super) fn check_listed_members(&self) -> Result<()> {
        let (listed, trained) = (&self.cascade.later_members, self.listed_members().len());
        ensure!(
            listed.len() < MAX_CASCADE_MEMBERS,
            "cascade.later_members lists {}, but may list at most {}",
            listed.len(),
            MAX_CASCADE_MEMBERS - 1
        );
        let can_choose =
            |member: &ListedMember| self.uses_dinov2() && member.kind == EncoderKind::Dinov2;
        if let Some(member) = listed
            .iter()
            .find(|member| member.size == 0 && !can_choose(member))
        {
            bail!(
                "cascade.later_members gives {} a size of 0, which is only for DINOv2 after a first member on DINOv2; give its size in pixels",
                member.kind
            );
        }
        if let Recommend::Method(Method::Member(number)) = self.calibration.recommend {
            ensure!(
                (2..=trained + 1).contains(&number.get()),
                "calibration.recommend is member-{number}, but cascade.later_members has no such member; the first that it lists is member-2"
            );
        }
        if trained == 0 {
            ensure!(
                self.cascade.max_cost.get() == 0.0,
                "cascade.max_cost is for the members of cascade.later_members, and this recipe trains none"
            );
            return Ok(());
        }
        let changes = self.changes_from("default")?;
        match changes
            .iter()
            .find(|(key, _)| PAPERS_KEYS.contains(&key.as_str()))
        {
            Some((key, _)) => bail!(
                "{key} is for the second paper's cascade, and this recipe lists members whose rules are chosen on validation; add --set 'cascade.later_members=[]'"
            ),
            None => Ok(()),
        }
    }
}
