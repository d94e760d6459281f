//! `candor export`: writes a model as one ONNX file.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use candor_bundle::architecture::Parts;
use candor_export::Photos;
use clap::Args;

use super::destinations;
use super::model_choice::ModelChoice;
use crate::io::whole_file::write_whole;

#[derive(Args)]
pub(crate) struct Export {
    #[command(flatten)]
    choice: ModelChoice,
    /// The file to write
    #[arg(long, value_name = "FILE", default_value = "model.onnx")]
    out: PathBuf,
    /// Have the file take any number of photos of one size, not a single photo
    #[arg(long)]
    batch: bool,
}

impl Export {
    pub(crate) fn run(&self) -> Result<()> {
        destinations::check(&[&self.out], None, &[&self.choice.model])?;
        let (bundle, method) = self.choice.open()?;
        let (photos, shape) = match self.batch {
            true => (Photos::Batch, "batch × height × width × 3"),
            false => (Photos::One, "height × width × 3"),
        };
        let (manifest, networks) = (&bundle.manifest, bundle.networks(Parts::of(method))?);
        let contents = candor_export::onnx(manifest, &networks, method, photos)?;
        write_whole(&self.out, |file| Ok(file.write_all(&contents)?))?;
        let promise = candor_export::bound(manifest, method)
            .unwrap_or_else(|| self.choice.without_threshold(manifest, method));
        Ok(writeln!(
            stdout(),
            "The model is in {} ({:.1} MB), and answers by the method {method}.\n\
             Its input `image` is uint8 RGB, {shape}. It crops, resizes and normalises by itself.\n\
             {promise}",
            self.out.display(),
            contents.len() as f64 / 1e6
        )?)
    }
}
