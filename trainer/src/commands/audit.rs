//! `candor audit`: what training would make of a folder.

use std::io::{Write, stdout};

use anyhow::Result;
use candor_report::section::Section;
use clap::Args;

use super::options::Options;
use crate::data;
use crate::data::EarlierRun;
use crate::report::audit::{conversion, faults, overview};

#[derive(Args)]
pub(crate) struct Audit {
    /// A folder of images, or a data set's name, as `train --data` takes it
    #[arg(value_name = "PATH")]
    data: String,
    /// Split as this recipe does [default: the one that training would choose]
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<String>,
    /// Change one key of the recipe, as in --set data.certify_share=0.3
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// Print one JSON object, which lists every file that is at fault
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub(crate) fn run(&self) -> Result<()> {
        let options = Options::new(Some(&self.data), &self.settings);
        let mut recipe = options.recipe(self.recipe.as_deref())?;
        // Nothing will read the pictures again.
        recipe.data.memory_mb = 0;
        let mut audit = data::load(&recipe, &EarlierRun::default())?.audit;
        if recipe.uses_dinov2() && recipe.data.group_near_duplicates {
            audit.notes.push("Training also keeps the photos of one object together, which takes its network, so its splits may differ a little.".to_owned());
        }
        if self.json {
            return Ok(writeln!(stdout(), "{}", serde_json::to_string(&audit)?)?);
        }
        let mut sections = vec![overview(&audit, true)];
        sections.extend(faults(&audit, recipe.target_error));
        sections.extend(conversion(&audit));
        let text = String::from_iter(sections.iter().map(Section::to_text));
        Ok(write!(stdout(), "{}", text.trim_start())?)
    }
}
