//! The errors among accepted answers, by the class that they name, beside any target of that class's own.

use candor_bundle::manifest::Manifest;
use candor_calibration::interval::Interval;
use candor_calibration::probability::Fraction;
use candor_calibration::text::{self, count, percent};
use candor_report::section::Section;
use candor_report::table::{Cell, Row, Table};
use serde::Serialize;

use super::classes::Marked;
use super::measures::share;

#[derive(Serialize)]
struct AnsweredClass {
    class: String,
    accepted: u64,
    mistakes: u64,
    threshold: Option<Fraction>,
    /// Set if the class has a target of its own.
    target_error: Option<Fraction>,
}

#[derive(Serialize)]
pub(crate) struct AnsweredClasses(Vec<AnsweredClass>);

impl AnsweredClasses {
    pub(crate) fn new(manifest: &Manifest, images: &[Marked]) -> Self {
        let acceptance = manifest.acceptance();
        let blank = |(position, class): (usize, &String)| AnsweredClass {
            class: class.clone(),
            accepted: 0,
            mistakes: 0,
            threshold: acceptance.threshold(position),
            target_error: acceptance
                .class_targets
                .as_ref()
                .and_then(|all| Some(all.of(position)?.target_error)),
        };
        let mut classes = Vec::from_iter(manifest.classes.iter().enumerate().map(blank));
        for image in images.iter().filter(|image| image.is_accepted) {
            classes[image.answer].accepted += 1;
            classes[image.answer].mistakes += u64::from(image.answer != image.label);
        }
        Self(classes)
    }

    /// There is none where nothing was accepted.
    pub(crate) fn section(&self) -> Option<Section> {
        let has_targets = self.0.iter().any(|class| class.target_error.is_some());
        let row = |class: &AnsweredClass| {
            let error = (class.accepted > 0).then(|| {
                share(
                    class.mistakes as f64 / class.accepted as f64,
                    Interval::of_share(class.mistakes, class.accepted),
                )
            });
            let counts = [
                count(class.accepted).into(),
                count(class.mistakes).into(),
                error.unwrap_or_default(),
            ];
            let rules = [
                class.target_error.map(|target| percent(target.get())),
                class.threshold.map(text::confidence),
            ];
            let rules = rules.map(|rule| Cell::from(rule.unwrap_or("none".to_owned())));
            Row::new(
                &class.class,
                counts
                    .into_iter()
                    .chain(rules.into_iter().filter(|_| has_targets)),
            )
        };
        let mut headings = vec!["It said", "Accepted", "Wrong", "Error"];
        headings.extend(
            ["Own target", "Threshold"]
                .into_iter()
                .filter(|_| has_targets),
        );
        let table = Table {
            headings,
            rows: self.0.iter().map(row).collect(),
        };
        let meaning = match has_targets {
            true => "Of the accepted answers that name a class, this share is wrong.",
            false => {
                "Of the accepted answers that name a class, this share is wrong. The bound is for all classes together. To hold one to a target of its own, train with --set class_targets.CLASS=0.02."
            }
        };
        (self.0.iter().any(|class| class.accepted > 0))
            .then(|| Section::new("Errors by answered class", table, &[meaning.to_owned()]))
    }
}
