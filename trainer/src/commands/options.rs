//! The flags that `train`, `study` and `audit` share.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use candor_nets::gpu;
use clap::{Args, ValueEnum};

use crate::data;
use crate::recipe::{Draft, Recipe, is_for_the_papers_cascade};
use crate::run::hardware::Hardware;

#[derive(Args)]
pub(super) struct Options {
    /// A folder of images, or cifar10, cifar100, tiny-imagenet or imagenette, which are downloaded
    #[arg(long, value_name = "PATH|NAME")]
    data: Option<String>,
    /// A folder of images that are of none of the classes, to teach the model to refuse
    #[arg(long, value_name = "FOLDER")]
    anything_else: Option<String>,
    /// Reviews that the page saved, the oldest first, or a folder of them. Doubtful photos train, and new spot checks certify
    #[arg(long, value_name = "FILE", num_args = 1..)]
    reviewed: Vec<String>,
    /// Change one key of the recipe, as in --set cascade.score=paper
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// Start from this safetensors file, from downloaded weights (hub), or from random ones (scratch)
    #[arg(long, value_name = "FILE|hub|scratch")]
    weights: Option<String>,
    /// Where to train. A GPU needs a build with the feature gpu or cuda
    #[arg(long, value_enum, default_value_t = Choice::Auto, overrides_with = "device")]
    device: Choice,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Choice {
    Auto,
    Cpu,
    Gpu,
}

impl Options {
    pub(super) fn new(data: Option<&str>, settings: &[String]) -> Self {
        Self {
            anything_else: None,
            reviewed: Vec::new(),
            data: data.map(str::to_owned),
            settings: settings.to_vec(),
            weights: None,
            device: Choice::Cpu,
        }
    }

    /// The named recipe with these options, or else the one that suits the data.
    pub(super) fn recipe(&self, name: Option<&str>) -> Result<Recipe> {
        let open = |name| {
            let mut draft = Draft::open(name, Path::new(""))?;
            self.apply(&mut draft).map(|()| draft)
        };
        let mut draft = open(name.unwrap_or("default"))?;
        if name.is_none() && data::is_own_folder(draft.data_source()) {
            let name = draft.for_own_photos(|key| self.sets(key))?;
            eprintln!("Using the recipe {name}.");
            draft = open(name)?;
            if self.asks_for_the_papers_cascade() {
                draft.set_text("cascade.later_members=[]")?;
            }
        } else if name.is_none() && self.suits_the_demo() {
            draft = open("demo")?;
        }
        draft.finish()?.heeding(|key| self.sets(key))
    }

    fn asks_for_the_papers_cascade(&self) -> bool {
        self.keys().any(is_for_the_papers_cascade) && !self.sets("cascade.later_members")
    }

    /// Whoever names a file of weights may be offline, where the demo could not fetch its second member.
    fn suits_the_demo(&self) -> bool {
        let is_replaced = ["data.source", "base.weights", "encoder.kind"]
            .into_iter()
            .any(|key| self.sets(key));
        !is_replaced && !self.asks_for_the_papers_cascade()
    }

    pub(super) fn apply(&self, draft: &mut Draft) -> Result<()> {
        for setting in &self.settings {
            draft
                .set_text(setting)
                .with_context(|| format!("--set {setting}"))?;
        }
        if !self.reviewed.is_empty() {
            draft.set("data.reviewed", self.reviewed.clone().into())?;
        }
        self.flags()
            .try_for_each(|(key, value)| draft.set(key, value.into()))
    }

    /// The keys that flags of their own have set.
    fn flags(&self) -> impl Iterator<Item = (&str, &str)> {
        let flags = [
            ("data.source", &self.data),
            ("data.anything_else", &self.anything_else),
            ("base.weights", &self.weights),
        ];
        (flags.into_iter()).filter_map(|(key, value)| Some((key, value.as_deref()?)))
    }

    pub(super) fn sets(&self, key: &str) -> bool {
        self.keys().any(|given| given == key)
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        let settings = self.settings.iter().filter_map(|text| text.split_once('='));
        settings.chain(self.flags()).map(|(key, _)| key.trim())
    }

    pub(super) fn hardware(&self) -> Result<Hardware> {
        Ok(match self.device {
            Choice::Cpu => Hardware::Cpu,
            Choice::Auto => (gpu::find().filter(|gpu| !gpu.is_software))
                .map_or(Hardware::Cpu, Hardware::Preferred),
            Choice::Gpu => required_gpu()?,
        })
    }
}

pub(super) fn required_gpu() -> Result<Hardware> {
    ensure!(
        gpu::IS_BUILT_IN,
        "this build has no GPU back end; build it with cargo's `--features gpu` or `--features cuda`"
    );
    let gpu =
        gpu::find().context("no GPU was found; check its driver, or train with --device cpu")?;
    Ok(Hardware::Required(gpu))
}
