//! `candor predict`: classifies files and folders, and streams the answers.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use candor_nets::Rows;
use candor_shared::conformal::{Coverage, SetRule};
use candor_shared::manifest::Manifest;
use candor_shared::method::Method;
use candor_shared::preprocessing::Preprocessing;
use candor_shared::text;
use clap::Args;
use futures::executor::block_on;
use rayon::prelude::*;
use serde_json::json;

use super::scoring::number;
use crate::bundle::Bundle;
use crate::image_files::{find_images, read_image};
use crate::wording::joined;

#[derive(Args)]
pub(crate) struct Predict {
    /// The run's folder
    #[arg(long, value_name = "DIR", default_value = super::DEFAULT_RUN)]
    model: PathBuf,
    /// Answer by this method, not the recommended one
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Add the classes among which the true one lies for this share of images. JSON has them anyway, at the model's own coverage
    #[arg(long, value_name = "SHARE", value_parser = number::<Coverage>)]
    coverage: Option<Coverage>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Images, or folders to search for images
    #[arg(required = true, value_name = "IMAGE|FOLDER")]
    paths: Vec<PathBuf>,
}

impl Predict {
    pub(crate) fn run(&self) -> Result<()> {
        let Bundle { manifest, model } = Bundle::open(&Bundle::locate(&self.model)?)?;
        let method = self.method(&manifest)?;
        let sets = self.set_rule(&manifest)?;
        let mut failures = 0;
        let mut skip = |error: anyhow::Error| {
            eprintln!("error: {error:#}");
            failures += 1;
        };
        let found = self.paths.iter().flat_map(|path| image_files(path));
        let files: Vec<PathBuf> = found
            .filter_map(|file| file.map_err(&mut skip).ok())
            .collect();
        let longest = manifest
            .classes
            .iter()
            .map(|class| class.chars().count())
            .max();
        let label_width = longest.unwrap_or_default();

        for batch in files.chunks(Rows::BATCH) {
            let read =
                |file: &PathBuf| Ok((file.clone(), read_input(file, &manifest.preprocessing)?));
            let inputs: Vec<Result<_>> = batch.par_iter().map(read).collect();
            let readable = inputs
                .into_iter()
                .filter_map(|input| input.map_err(&mut skip).ok());
            let (files, inputs): (Vec<_>, Vec<_>) = readable.unzip();
            if files.is_empty() {
                continue;
            }
            let outputs = block_on(model.outputs(Rows::from_iter(inputs)))?;
            for (file, outputs) in files.iter().zip(outputs) {
                let answer = outputs.answer(method, &manifest.rules);
                let (file, label) = (file.to_string_lossy(), &manifest.classes[answer.class]);
                let set = sets.map(|rule| {
                    let classes = rule.set(&outputs.scaled(&manifest.rules)).into_iter();
                    Vec::from_iter(classes.map(|class| &manifest.classes[class]))
                });
                let none_of_these = outputs.is_none_of_these(&manifest.rules);
                let line = if self.json {
                    json!({ "file": file, "label": label, "confidence": answer.confidence, "method": method, "set": set, "none_of_these": none_of_these, "novelty": outputs.novelty }).to_string()
                } else {
                    let confidence = text::confidence(answer.confidence);
                    let set =
                        set.map_or(String::new(), |set| format!("  {{{}}}", joined(set, ", ")));
                    let flag = if none_of_these {
                        "  (none of these?)"
                    } else {
                        ""
                    };
                    format!("{label:label_width$}  {confidence:>6}  {file}{set}{flag}")
                };
                writeln!(stdout(), "{line}")?;
            }
        }
        ensure!(failures == 0, "{failures} of the inputs could not be read");
        Ok(())
    }

    fn set_rule(&self, manifest: &Manifest) -> Result<Option<SetRule>> {
        let certified = &manifest.rules.certified;
        let Some(coverage) = self.coverage else {
            return Ok(certified
                .at(manifest.rules.coverage)
                .ok()
                .filter(|_| self.json));
        };
        let rule = certified.at(coverage);
        Ok(Some(rule.context(
            "lower --coverage, or train with more certify images",
        )?))
    }

    fn method(&self, manifest: &Manifest) -> Result<Method> {
        let Some(name) = &self.method else {
            return Ok(manifest.recommended_method);
        };
        let methods = manifest.methods();
        name.parse()
            .ok()
            .filter(|method| methods.contains(method))
            .with_context(|| {
                let names = Vec::from_iter(methods.iter().map(Method::to_string));
                format!(
                    "this model has no method `{name}`; it has {}",
                    names.join(", ")
                )
            })
    }
}

/// A named file is always tried. In a folder, only what is named like an image is.
fn image_files(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    match Vec::from_iter(find_images(path)) {
        files if files.is_empty() => vec![Err(anyhow!(
            "{}: the folder holds no images",
            path.display()
        ))],
        files => files,
    }
}

fn read_input(file: &Path, preprocessing: &Preprocessing) -> Result<Vec<f32>> {
    Ok(preprocessing.input(&preprocessing.view(&read_image(file)?)))
}
