//! `candor evaluate`: whether a saved model's calibration and bound hold on new labelled images.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use candor_calibration::abstention::Triage;
use candor_calibration::metrics::{BinCount, FEW_TO_JUDGE, Outcome};
use candor_calibration::prediction::Prediction;
use candor_calibration::text::count;
use candor_report::section::Section;
use candor_report::sentences;
use clap::Args;
use serde::Serialize;

use super::presentation::Presentation;
use crate::data::labelled::{self, LabelledFolder};
use crate::io::image_files::Unreadable;
use crate::report::abstention::AbstentionResult;
use crate::report::answered_classes::AnsweredClasses;
use crate::report::audit;
use crate::report::caveats::Caveats;
use crate::report::classes::{ClassResults, Marked};
use crate::report::findings::{self, Findings};
use crate::report::measures::listed;
use crate::run::figures::{Figures, Scorer};
use crate::run::installation::default_model;
use crate::run::place::Place;
use crate::run::saved_model::{LoadedModel, SavedModel};
use crate::run::seen_images::Seen;

const ESTIMATE_ON_OFFER: &str =
    "This model holds an estimated threshold. To check that, add --accept-estimate.";

#[derive(Args)]
pub(crate) struct Evaluate {
    /// The run's folder, or a model's zip file
    #[arg(long, value_name = "DIR", default_value_os_t = default_model())]
    model: PathBuf,
    /// A folder of images for each class. Of a folder with splits, the test images are scored
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    /// Where the model has no certified threshold, check the one that cross-validation estimates
    #[arg(long)]
    accept_estimate: bool,
    #[command(flatten)]
    presentation: Presentation,
}

/// What the model made of the images of its own classes.
#[derive(Default)]
struct Answers {
    labels: Vec<usize>,
    predictions: Vec<Prediction>,
    marked: Vec<Marked>,
    /// The images of classes that it lacks.
    unknown: Vec<Marked>,
    /// These three have the images of unknown classes too, whose answers are all wrong.
    screened: Vec<Option<Outcome>>,
    named: Vec<usize>,
    /// Whether each is new to the model, and the first of its group.
    is_independent: Vec<bool>,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    abstention: Option<AbstentionResult>,
    per_class: ClassResults,
    by_answer: AnsweredClasses,
    #[serde(flatten)]
    caveats: Caveats,
    unknown_classes: &'a [String],
    unreadable: &'a [Unreadable],
    notes: &'a [String],
}

impl Evaluate {
    pub(crate) fn run(&self) -> Result<()> {
        self.presentation.check(&[], &[&self.model])?;
        let mut bundle = SavedModel::open(&SavedModel::locate(&self.model)?)?;
        if self.accept_estimate {
            bundle.accept_estimate(bundle.manifest.recommended_method)?;
        }
        let (manifest, method) = (&bundle.manifest, bundle.manifest.recommended_method);
        let model = bundle.load(method)?;
        let folder = labelled::load(&self.data, manifest)?;
        let (answers, caveats) = self.classify(&bundle, &model, &folder)?;
        let mut faults = audit::faults_of_files(&folder.audit);
        faults.extend(audit::conversion(&folder.audit));
        ensure!(
            !answers.labels.is_empty(),
            "{}: no image of the model's classes can be read\n{}",
            self.data.display(),
            String::from_iter(faults.iter().map(Section::to_text)).trim_end()
        );
        let scorer = Scorer {
            labels: &answers.labels,
            bins: BinCount::default(),
            baseline: None,
        };
        let figures =
            &scorer.figures(&method.to_string(), &method.title(), &answers.predictions)?;
        let abstention = manifest.acceptance().abstention.map(|rule| {
            let triage = Triage::new(&answers.screened, &answers.is_independent, Some(rule))
                .with_class_targets(
                    manifest.acceptance().class_targets.as_ref(),
                    (&answers.screened, &answers.named),
                    &answers.is_independent,
                );
            let triage = if caveats.can_tell_seen {
                triage
            } else {
                triage.if_possibly_seen()
            };
            AbstentionResult::of_new_images(rule, manifest.acceptance().basis, triage, caveats)
        });
        let by_answer =
            AnsweredClasses::new(manifest, &[&answers.marked[..], &answers.unknown].concat());
        let per_class = ClassResults::new(&manifest.classes, answers.marked);

        let mut verdict = vec![sentences::verdict(figures.headline())];
        if answers.labels.len() < FEW_TO_JUDGE {
            verdict.push(format!(
                "It takes about {FEW_TO_JUDGE} images to judge calibration."
            ));
        }
        let mut notes = caveats.sentences(&folder, &manifest.classes);
        notes.extend(
            manifest
                .acceptance()
                .estimate
                .map(|_| ESTIMATE_ON_OFFER.to_owned()),
        );
        notes.extend(manifest.acceptance().class_targets.as_ref().map(|_| "Some classes have targets of their own. The verdict on the bound is the worst of theirs and the overall one.".to_owned()));
        let mut sections = Vec::from_iter(Section::of_list("Take note", notes));
        sections.extend(faults);
        sections.push(
            per_class
                .section()
                .followed_by(per_class.confusion_matrix()),
        );
        sections.extend(by_answer.section());
        sections.extend([
            Section::new("Is it still calibrated?", listed(figures), &verdict).with_chart(
                findings::reliability_chart("reliability".to_owned(), figures),
            ),
            AbstentionResult::section(abstention.as_ref()),
        ]);
        let findings = Findings {
            title: "Candor evaluation",
            basis: format!(
                "{} on {}, by the method {method}. Images scored: {}. Ranges are 95% intervals.",
                self.model.display(),
                self.data.display(),
                count(answers.labels.len()),
            ),
            sections,
            figures: vec![figures],
        };
        let json = Json {
            figures,
            abstention,
            per_class,
            by_answer,
            caveats,
            unknown_classes: &folder.unknown_classes,
            unreadable: &folder.audit.unreadable,
            notes: &folder.audit.notes,
        };
        self.presentation.present(&findings, &json)
    }

    fn classify(
        &self,
        bundle: &SavedModel,
        model: &LoadedModel,
        LabelledFolder {
            images, crowded, ..
        }: &LabelledFolder,
    ) -> Result<(Answers, Caveats)> {
        let (manifest, postprocessor) = (&bundle.manifest, bundle.manifest.postprocessor());
        let method = manifest.recommended_method;
        let (seen, firsts) = (
            Seen::of(
                bundle,
                &Place::of(&self.model, &SavedModel::locate(&self.model)?),
            )?,
            images.firsts(),
        );
        let (mut answers, mut caveats) = (Answers::default(), Caveats::default());
        caveats.can_tell_seen = seen.is_complete();
        let is_seen = seen.find(images, |label| crowded.contains(&label));
        let all = model.classify_all(images, &Vec::from_iter(0..images.len()))?;
        for (image, (outputs, &label)) in all.into_iter().zip(&images.labels).enumerate() {
            let prediction = postprocessor.prediction(&outputs, method);
            let (answer, is_accepted) = (
                prediction.answer.class,
                postprocessor.accepts(&outputs, method),
            );
            (answers.screened).extend(postprocessor.screen(&[(&outputs, label)], method));
            answers.named.push(answer);
            let is_unknown = label >= manifest.classes.len();
            // A mistake on an unknown class counts even if the image looks like a seen one.
            answers
                .is_independent
                .push(firsts[image] && (is_unknown || !is_seen[image]));
            let marked = Marked {
                label,
                answer,
                is_accepted,
            };
            if is_unknown {
                answers.unknown.push(marked);
                caveats.unknown_images += 1;
                caveats.unknown_accepted += usize::from(is_accepted);
                continue;
            }
            caveats.seen_images += usize::from(is_seen[image]);
            answers.labels.push(label);
            answers.predictions.push(prediction);
            answers.marked.push(marked);
        }
        Ok((answers, caveats))
    }
}
