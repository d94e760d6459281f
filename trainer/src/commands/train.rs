//! `candor train`: one recipe, one run.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::Options;
use crate::data;
use crate::report;
use crate::run::folder::REPORT;
use crate::run::installation::DEFAULT_RUN;
use crate::train;

#[derive(Args)]
pub(crate) struct Train {
    /// A TOML file, or one of demo, default, dinov2, photos, cifar100-tuned, classifier-ensemble,
    /// classifier-ensemble-cpu, classifier-ensemble-tiny-imagenet, conf-ensemble, conf-ensemble-cpu and conf-ensemble-small
    /// [default: demo with no data, dinov2 for your own class folders, and otherwise default]
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<String>,
    /// The run's folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_RUN)]
    out: PathBuf,
    /// The seed of every random choice, in place of the recipe's
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    #[command(flatten)]
    options: Options,
}

impl Train {
    pub(crate) fn run(&self) -> Result<()> {
        let mut recipe = self.options.recipe(self.recipe.as_deref())?;
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        let results = train::train(&recipe, &self.out, None, &self.options.hardware()?)?;

        write!(
            stdout(),
            "{}",
            report::terminal::render(&results, &self.out)
        )?;
        eprintln!("\nThe report is in {}", self.out.join(REPORT).display());
        if data::is_own(&results.dataset) && recipe.bundle.pictures {
            let photos = results
                .folds
                .map_or("your test photos", |_| "all of your photos");
            eprintln!(
                "note: the bundle holds small copies of {photos}, and the report has thumbnails. To leave them out, add --set bundle.pictures=false"
            );
        }
        Ok(())
    }
}
