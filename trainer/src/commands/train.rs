//! `candor train`: one recipe, one run.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::options::Options;
use crate::recipe::Draft;
use crate::{output, pipeline};

#[derive(Args)]
pub(crate) struct Train {
    /// A TOML file, or one of default, cifar100-tuned, classifier-ensemble,
    /// classifier-ensemble-tiny-imagenet, conf-ensemble and conf-ensemble-small
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    recipe: String,
    /// The run's folder
    #[arg(long, value_name = "DIR", default_value = super::DEFAULT_RUN)]
    out: PathBuf,
    /// The seed of every random choice, in place of the recipe's
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    #[command(flatten)]
    options: Options,
}

impl Train {
    pub(crate) fn run(&self) -> Result<()> {
        let mut draft = Draft::open(&self.recipe, Path::new(""))?;
        self.options.apply(&mut draft)?;
        let mut recipe = draft.finish()?;
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        let results = pipeline::train(&recipe, &self.out, &self.options.device()?)?;

        write!(stdout(), "\n{}", output::terminal::render(&results))?;
        eprintln!(
            "\nThe charts are in {}",
            self.out.join(output::REPORT).display()
        );
        Ok(())
    }
}
