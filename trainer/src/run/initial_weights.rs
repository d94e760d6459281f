//! The weights that networks start from: random ones, a file that the user names, or a download.

use std::fs;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail};
use candor_bundle::architecture::{Backbone, EncoderKind, Stem};
use candor_nets::{Cnn, Device, Dinov2, Encoder, Network, Precision, Pretrained, Random, Weights};

use crate::io::download::Expected;
use crate::io::download::hub::HubModel;
use crate::io::user_file::read_bytes;
use crate::recipe::Recipe;

/// The largest backbone has 180 MB in f32.
const MAX_FILE_BYTES: u64 = 500_000_000;

pub(crate) enum InitialWeights {
    Cnn(InitialCnn),
    Dinov2(Rc<Dinov2>),
}

/// Which network a recipe asks for, and where its weights are.
struct Source<'a> {
    kind: EncoderKind,
    /// "hub", "scratch" or a file.
    place: &'a str,
    is_listed: bool,
}

pub(crate) struct InitialCnn {
    backbone: Backbone,
    stem: Stem,
    seed: u64,
    file: Option<Vec<u8>>,
}

impl InitialWeights {
    /// Checks that every member's weights exist or can be downloaded, without reading them.
    pub(crate) fn check_source(recipe: &Recipe) -> Result<()> {
        Source::all(recipe).try_for_each(|source| source.check())
    }

    /// Reads and checks the first member's weights, so that a bad file is refused before any work.
    pub(crate) fn load(recipe: &Recipe) -> Result<Self> {
        Self::check_source(recipe)?;
        Self::read(recipe, &Source::first(recipe))
    }

    /// Those of the members that the recipe lists. These weights must be its first member's.
    pub(crate) fn listed(self: &Rc<Self>, recipe: &Recipe) -> Result<Vec<Rc<Self>>> {
        let first = Source::first(recipe);
        let read = |source: Source| match (source.kind, source.place) == (first.kind, first.place) {
            true => Ok(self.clone()),
            false => Self::read(recipe, &source).map(Rc::new),
        };
        Source::listed(recipe).map(read).collect()
    }

    /// Those of the recipe's first member that is of this kind.
    pub(crate) fn of_kind(recipe: &Recipe, kind: EncoderKind) -> Result<Self> {
        let source = Source::all(recipe).find(|source| source.kind == kind);
        Self::read(recipe, &source.context("the recipe has no such encoder")?)
    }

    fn read(recipe: &Recipe, source: &Source) -> Result<Self> {
        let (
            file,
            Source {
                kind,
                place: source,
                is_listed,
            },
        ) = (source.read()?, source);
        let EncoderKind::Cnn { backbone, stem } = *kind else {
            let encoder = Dinov2::load(file.unwrap_or_default());
            let encoder =
                encoder.with_context(|| format!("{source} is not facebook/dinov2-small"))?;
            return Ok(Self::Dinov2(encoder.into()));
        };
        let start = InitialCnn {
            backbone,
            stem,
            seed: recipe.seed.into(),
            file,
        };
        let built = start.build("a check", &Device::flex()).with_context(|| {
            let is_dinov2 = (start.file.clone()).is_some_and(|file| Dinov2::load(file).is_ok());
            match is_dinov2 && !is_listed {
                true => format!(
                    "{source} holds DINOv2; add --recipe dinov2. It is not a PyTorch {backbone}"
                ),
                false => format!("{source} is not a PyTorch {backbone}"),
            }
        })?;
        if built.has_new_stem && recipe.frozen_stages() > 0 {
            eprintln!(
                "warning: the stem starts from random weights, and is frozen; to train it, use --set base.frozen_stages=0"
            );
        }
        Ok(Self::Cnn(start))
    }

    /// Teach's encoder, as a run would store it.
    pub(crate) fn general_encoder() -> Result<Vec<u8>> {
        let encoder = Dinov2::load(on_hub(EncoderKind::Dinov2)?.weights()?)?;
        Ok(encoder.save(Precision::Int8)?)
    }

    /// The encoder that the network of this name starts from. A CNN is rounded to f16.
    pub(crate) fn encoder(&self, name: &str, device: &Device) -> Result<Rc<dyn Encoder>> {
        Ok(match self {
            Self::Cnn(start) => {
                let network = start.build(name, device)?.network;
                Rc::new(Cnn::new(start.backbone, start.stem, network))
            }
            Self::Dinov2(encoder) => encoder.clone(),
        })
    }
}

impl InitialCnn {
    fn build(&self, name: &str, device: &Device) -> Result<Pretrained> {
        let random = &mut Random::new(self.seed, &format!("the first weights of {name}"));
        let Pretrained {
            network,
            has_new_stem,
        } = match &self.file {
            Some(bytes) => Network::pretrained(self.backbone, self.stem, bytes, random, device)?,
            None => Pretrained {
                network: Network::untrained(self.backbone, self.stem, 1, random, device),
                has_new_stem: true,
            },
        };
        Ok(Pretrained {
            network: network.rounded(Precision::F16)?,
            has_new_stem,
        })
    }
}

impl<'a> Source<'a> {
    fn first(recipe: &'a Recipe) -> Self {
        Self {
            kind: recipe.encoder_kind(),
            place: &recipe.base.weights,
            is_listed: false,
        }
    }

    fn listed(recipe: &'a Recipe) -> impl Iterator<Item = Self> {
        recipe.listed_members().into_iter().map(|member| Self {
            kind: member.kind,
            place: recipe.weights_of(member),
            is_listed: true,
        })
    }

    fn all(recipe: &'a Recipe) -> impl Iterator<Item = Self> {
        std::iter::once(Self::first(recipe)).chain(Self::listed(recipe))
    }

    fn check(&self) -> Result<()> {
        let key = match self.is_listed {
            true => "a listed member's weights are \"hub\" or a file",
            false => "base.weights is \"hub\", \"scratch\" or a file",
        };
        match self.place {
            "scratch" => Ok(()),
            "hub" if self.is_listed => on_hub(self.kind).map(drop).map_err(|_| {
                anyhow!("Candor cannot download {}. In cascade.later_members, give it weights = \"FILE\"", self.kind)
            }),
            "hub" => on_hub(self.kind).map(drop),
            path => fs::metadata(path).map(drop).with_context(|| format!("{path} ({key})")),
        }
    }

    /// The file of weights, unless the network starts from scratch.
    fn read(&self) -> Result<Option<Vec<u8>>> {
        let advice = match (self.is_listed, self.kind) {
            (true, _) => {
                "and name it as that member's weights in cascade.later_members. To train without that member, add this:\n  --set 'cascade.later_members=[]'"
            }
            (false, EncoderKind::Dinov2) => {
                "and add this to the same command:\n  --recipe dinov2 --weights model.safetensors"
            }
            (false, _) => "and add this to the same command:\n  --weights model.safetensors",
        };
        let offline = |cause| anyhow!("{cause:#}\nFetch it on a computer that is online, {advice}");
        Ok(match self.place {
            "scratch" => None,
            "hub" => Some(on_hub(self.kind)?.weights().map_err(offline)?),
            path => {
                Some(read_bytes(path.as_ref(), MAX_FILE_BYTES).with_context(|| path.to_owned())?)
            }
        })
    }
}

/// An encoder's pretrained weights.
fn on_hub(kind: EncoderKind) -> Result<HubModel> {
    let (revision, bytes, sha256) = match kind {
        EncoderKind::Dinov2 => (
            "ed25f3a31f01632728cabb09d1542f84ab7b0056",
            88_249_960,
            "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        ),
        EncoderKind::Cnn {
            backbone: Backbone::Resnet18,
            ..
        } => (
            "491b427b45c94c7fb0e78b5474cc919aff584bbf",
            46_807_446,
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        ),
        EncoderKind::Cnn {
            backbone: Backbone::Resnet50,
            ..
        } => (
            "767268603ca0cb0bfe326fa87277f19c419566ef",
            102_469_840,
            "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        ),
        EncoderKind::Cnn { backbone, .. } => bail!(
            "Candor downloads weights only for ResNet-18, ResNet-50 and DINOv2. For {backbone}, give --weights \
             a safetensors file of torchvision's or timm's weights, or train with --weights scratch"
        ),
    };
    let (publisher, name) = kind.hub_name().expect("it has a revision");
    Ok(HubModel {
        publisher,
        name,
        revision,
        expected: Expected { bytes, sha256 },
    })
}

#[cfg(test)]
mod tests;
