//! `candor evaluate`: whether a saved model's calibration and bound hold on new labelled images.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use candor_shared::metrics::{BinCount, Outcome};
use candor_shared::prediction::Prediction;
use candor_shared::text::{self, some_of};
use clap::Args;
use serde::Serialize;

use super::presentation::Presentation;
use crate::bundle::Bundle;
use crate::data::audit::FEW_TO_JUDGE;
use crate::data::hash_of;
use crate::data::labelled::{self, Image};
use crate::image_files::Unreadable;
use crate::output::abstention::AbstentionResult;
use crate::output::classes::{ClassResults, Marked};
use crate::output::figures::{Figures, Scorer};
use crate::output::findings::{Chart, Findings, Section};
use crate::output::measures::listed;
use crate::progress::Progress;
use crate::splits_file;
use crate::wording::count;

#[derive(Args)]
pub(crate) struct Evaluate {
    /// The run's folder
    #[arg(long, value_name = "DIR", default_value = super::DEFAULT_RUN)]
    model: PathBuf,
    /// A folder of images for each class. Of a folder with splits, the test images are scored
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    #[command(flatten)]
    presentation: Presentation,
}

/// What the model made of the images of its own classes.
#[derive(Default)]
struct Answers {
    labels: Vec<usize>,
    predictions: Vec<Prediction>,
    screened: Vec<Option<Outcome>>,
    marked: Vec<Marked>,
}

/// What the figures leave out, or should have.
#[derive(Default, Serialize)]
struct Caveats {
    unreadable: Vec<Unreadable>,
    unknown_classes: Vec<String>,
    unknown_images: usize,
    unknown_accepted: usize,
    /// In training, validation or certifying.
    seen_images: usize,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    abstention: Option<AbstentionResult>,
    per_class: ClassResults,
    #[serde(flatten)]
    caveats: Caveats,
}

impl Evaluate {
    pub(crate) fn run(&self) -> Result<()> {
        let bundle = Bundle::open(&Bundle::locate(&self.model)?)?;
        let (manifest, method) = (&bundle.manifest, bundle.manifest.recommended_method);
        let (answers, caveats) = self.classify(&bundle)?;
        let scorer = Scorer {
            labels: &answers.labels,
            bins: BinCount::default(),
            baseline: None,
        };
        let figures =
            &scorer.figures(&method.to_string(), &method.title(), &answers.predictions)?;
        let rule = manifest.rules.abstention;
        let abstention = rule.map(|rule| AbstentionResult::of_new_images(rule, &answers.screened));
        let per_class = ClassResults::new(&manifest.classes, answers.marked);

        let mut verdict = vec![text::verdict(figures.headline())];
        if answers.labels.len() < FEW_TO_JUDGE {
            verdict.push(format!(
                "It takes about {FEW_TO_JUDGE} images to judge calibration."
            ));
        }
        let mut sections = vec![
            Section::new("Is it still calibrated?", listed(figures), &verdict)
                .with_chart(Chart::reliability("reliability".to_owned(), figures)),
            per_class
                .section()
                .followed_by(per_class.confusion_matrix()),
            AbstentionResult::section(abstention.as_ref()),
        ];
        sections.extend(caveats.section());
        let findings = Findings {
            title: "Candor evaluation",
            basis: format!(
                "{} on {} images of {}, by the method {method}. Ranges are 95% intervals.",
                self.model.display(),
                count(answers.labels.len()),
                self.data.display()
            ),
            sections,
            figures: vec![figures],
        };
        self.presentation.present(
            &findings,
            &Json {
                figures,
                abstention,
                per_class,
                caveats,
            },
        )
    }

    fn classify(&self, bundle: &Bundle) -> Result<(Answers, Caveats)> {
        let (manifest, rules) = (&bundle.manifest, &bundle.manifest.rules);
        let folder = labelled::list(&self.data, &manifest.classes)?;
        let seen = splits_file::seen(&self.model);
        let mut answers = Answers::default();
        let mut caveats = Caveats {
            unknown_classes: folder.unknown_classes,
            notes: folder.notes,
            ..Caveats::default()
        };
        let mut progress = Progress::new("Classifying", folder.images.len());
        for batch in folder.images.chunks(Bundle::BATCH) {
            let pictures = Vec::from_iter(batch.iter().map(|image| &image.picture));
            let is_seen = |pixels: &_| !seen.is_empty() && seen.contains(&hash_of(pixels));
            for (Image { name, label, .. }, result) in
                batch.iter().zip(bundle.classify(&pictures, is_seen)?)
            {
                let (outputs, is_seen) = match result {
                    Ok(classified) => classified,
                    Err(error) => {
                        caveats.unreadable.push(Unreadable::new(name, &error));
                        continue;
                    }
                };
                let prediction = outputs.prediction(manifest.recommended_method, rules);
                let answer = prediction.answer.class;
                let is_accepted = outputs.accepts(answer, rules);
                let &Some(label) = label else {
                    caveats.unknown_images += 1;
                    caveats.unknown_accepted += usize::from(is_accepted);
                    continue;
                };
                caveats.seen_images += usize::from(is_seen);
                answers.labels.push(label);
                answers.predictions.push(prediction);
                answers.screened.push(outputs.screened(label, rules));
                answers.marked.push(Marked {
                    label,
                    answer,
                    is_accepted,
                });
            }
            progress.advance(batch.len());
        }
        progress.finish();
        for Unreadable { file, cause } in &caveats.unreadable {
            eprintln!("warning: skipped {file}: {cause}");
        }
        ensure!(
            !answers.labels.is_empty(),
            "{}: no image of the model's classes can be read",
            self.data.display()
        );
        Ok((answers, caveats))
    }
}

impl Caveats {
    fn section(&self) -> Option<Section> {
        let mut sentences = Vec::new();
        if self.seen_images > 0 {
            sentences.push(format!(
                "The model was trained or calibrated on {} of these images, so the figures flatter it. Use new photos.",
                count(self.seen_images)
            ));
        }
        if self.unknown_images > 0 {
            sentences.push(format!(
                "The model has no class {}. Those {} images are left out of the figures. It would have accepted {} of them, all wrongly, and the bound does not cover that.",
                some_of(&self.unknown_classes),
                count(self.unknown_images),
                count(self.unknown_accepted)
            ));
        }
        if !self.unreadable.is_empty() {
            sentences.push(format!(
                "Files that cannot be read, and are skipped: {}.",
                count(self.unreadable.len())
            ));
        }
        sentences.extend(self.notes.iter().cloned());
        (!sentences.is_empty()).then(|| Section::of_words("Take note", &[]).with_list(sentences))
    }
}
