//! What came of one attempt, as text, as JSON and for the run's report.

use std::path::PathBuf;

use candor_bundle::manifest::Manifest;
use candor_calibration::abstention::{Basis, ErrorBound, Shortfall, Standing, Triage};
use candor_calibration::probability::Fraction;
use candor_calibration::text::{count, percent, some_of};
use candor_report::abstention;
use candor_report::section::Section;
use serde::Serialize;

use super::evidence::{Evidence, NewPhotos};
use crate::report::abstention::terms;
use crate::report::caveats::CANNOT_TELL_SEEN;

/// These enclose the notice in a report, so that the next one can replace it.
const NOTICE: [&str; 2] = ["<main><!--certified-->", "<!--/certified-->"];

#[derive(Serialize)]
pub(super) struct Outcome {
    /// It counts from 1.
    attempt: usize,
    target_error: Fraction,
    /// Number of photos that tested the thresholds.
    images: usize,
    threshold: Option<Fraction>,
    certify: Option<ErrorBound>,
    /// Where the certified model is.
    pub(super) model: Option<PathBuf>,
    refused: Vec<String>,
    can_tell_seen: bool,
    sentences: Vec<String>,
    notes: Vec<String>,
}

impl Outcome {
    pub(super) fn new(
        attempt: usize,
        target_error: Fraction,
        bound: Result<ErrorBound, Shortfall>,
        photos: &NewPhotos,
        evidence: &Evidence,
        [manifest, certified]: [&Manifest; 2],
    ) -> Self {
        let images = evidence.screened.len();
        let mut sentences = match bound {
            Ok(bound) => vec![
                abstention::threshold(bound.into(), photos.basis()),
                format!(
                    "That rests on {} new photos, of which it accepted {} ({}), with {} wrong.",
                    count(images),
                    count(bound.accepted),
                    percent(bound.accepted as f64 / images as f64),
                    count(bound.mistakes)
                ),
            ],
            Err(shortfall) => failure(&shortfall),
        };
        sentences.extend(terms(certified).into_iter().filter(|_| bound.is_ok()));
        sentences.extend(earlier_threshold(manifest, evidence, bound.is_ok()));
        let missing = photos.missing(&manifest.classes);
        sentences.extend((bound.is_ok() && !missing.is_empty()).then(|| {
            format!(
                "These photos have no {}, so the bound does not hold where that is common.",
                some_of(&missing)
            )
        }));
        sentences.extend((attempt > 1).then(|| {
            format!("This was attempt {attempt}. Each attempt has its own 5% chance to pass by luck, so trying until one passes weakens the bound.")
        }));
        Self {
            attempt,
            target_error,
            images,
            threshold: bound.ok().map(|bound| bound.threshold),
            certify: bound.ok(),
            model: None,
            refused: photos.refused.clone(),
            can_tell_seen: photos.can_tell_seen,
            sentences,
            notes: notes(photos, images),
        }
    }

    pub(super) fn to_text(&self) -> String {
        let mut sentences = self.sentences.clone();
        sentences.extend(
            (self.model.iter()).map(|path| format!("The certified model is {}.", path.display())),
        );
        let heading = self.certify.map_or("Not certified", |_| "Certified");
        let sections = Section::of_list("Take note", self.notes.clone());
        let sections = sections
            .into_iter()
            .chain([Section::of_words(heading, &sentences)]);
        String::from_iter(sections.map(|section| section.to_text()))
    }

    /// A run's report, with a notice of the new threshold at its top.
    pub(super) fn added_to(&self, report: &str) -> String {
        let Some((head, rest)) = report.split_once("<main>") else {
            return report.to_owned();
        };
        let mut sentences = self.sentences.clone();
        sentences.push("The rest of this report describes the model as it was trained, before it had this threshold.".to_owned());
        let notice = Section::of_words("Certified on new photos", &sentences).to_html();
        let rest = rest.split_once(NOTICE[1]).map_or(rest, |(_, rest)| rest);
        [head, NOTICE[0], &notice.0, NOTICE[1], rest].concat()
    }
}

fn failure(shortfall: &Shortfall) -> Vec<String> {
    let cause = format!(
        "These {} photos cannot show that at most {} of its surest answers are wrong. They are recorded, and the next attempt will refuse them.",
        count(shortfall.found),
        percent(shortfall.target.get())
    );
    let mut step = match shortfall
        .needed
        .filter(|&needed| needed as u64 <= abstention::FAR_OFF * shortfall.found as u64)
    {
        Some(needed) => format!(
            "Another attempt would probably pass with about {} other new photos.",
            count(needed)
        ),
        None => "That target needs a better model.".to_owned(),
    };
    step.extend(shortfall.reachable.map(|target| {
        format!(
            " With --target-error {target}, {} other new photos would probably do.",
            count(shortfall.found)
        )
    }));
    let training = "These photos can still help to train a better model.".to_owned();
    vec![cause, step, training]
}

/// What becomes of the threshold that the model had, and how it did on these photos.
fn earlier_threshold(
    manifest: &Manifest,
    evidence: &Evidence,
    is_replaced: bool,
) -> Option<String> {
    let rule = manifest.acceptance().abstention?;
    let kind = match manifest.acceptance().basis {
        Basis::CrossValidation => "estimated",
        _ => "certified",
    };
    let earlier = format!(
        "the threshold that was {kind} for an error of {}",
        percent(rule.target_error.get())
    );
    let triage = Triage::new(
        &evidence.screened,
        &vec![true; evidence.screened.len()],
        Some(rule),
    );
    Some(match (is_replaced, triage.standing) {
        (true, _) => format!("This replaces {earlier}."),
        (false, Standing::Broken) => format!(
            "Do not rely on {earlier}, which the model still has. On these photos it errs more than chance can explain: {triage}."
        ),
        (false, _) => format!("The model keeps {earlier}. On these photos: {triage}."),
    })
}

fn notes(photos: &NewPhotos, tested: usize) -> Vec<String> {
    let unknown = &photos.folder.unknown_classes;
    let notes = [
        (!photos.can_tell_seen).then(|| format!("{CANNOT_TELL_SEEN} If the model has seen these, the bound is void.")),
        (!photos.refused.is_empty()).then(|| {
            format!(
                "Photos that are refused, because training or an earlier attempt has used them or their near-duplicates: {} ({}).",
                count(photos.refused.len()),
                some_of(&photos.refused)
            )
        }),
        (photos.repeats > 0).then(|| {
            format!("Photos that are left out as copies or near-duplicates of others here: {}.", count(photos.repeats))
        }),
        (tested < photos.positions.len()).then(|| {
            format!(
                "This model stores no held-out answers, so {} of the photos chose which thresholds to try.",
                count(photos.positions.len() - tested)
            )
        }),
        (!unknown.is_empty()).then(|| {
            format!("The model has no class {}, so each such photo that it accepts counts as a mistake. Train again with that class, or with such photos as --anything-else.", some_of(unknown))
        }),
    ];
    let of_the_folder = photos.folder.audit.notes.iter().cloned();
    notes.into_iter().flatten().chain(of_the_folder).collect()
}
