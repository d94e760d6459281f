//! Scores each calibrator on the labelled rows of `--apply`, and says what the chosen one did.

use anyhow::{Context, Result};
use candor_calibration::abstention::{ErrorBound, Triage};
use candor_calibration::calibration::Calibration;
use candor_calibration::calibrators::Temperature;
use candor_calibration::conformal::SetReport;
use candor_calibration::metrics::Outcome;
use candor_calibration::text::count;
use candor_report::section::Section;
use candor_report::{abstention, classes};
use serde::Serialize;

use super::fitting::Choice;
use super::inputs::{Inputs, Source};
use crate::commands::presentation::Presentation;
use crate::commands::scoring::{Input, Scoring};
use crate::report::findings::{self, Findings};
use crate::report::measures::{FURTHER, HEADLINE, side_by_side};
use crate::run::figures::{Figures, Scorer};

#[derive(Serialize)]
struct Json<'a> {
    /// The chosen method's figures.
    #[serde(flatten)]
    figures: &'a Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<Temperature>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conformal: Option<SetReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    threshold: Option<Threshold>,
    changed_answers: usize,
    methods: &'a [Figures],
}

#[derive(Serialize)]
struct Threshold {
    certify: ErrorBound,
    test: Triage,
}

/// Where there is nothing to score.
pub(super) fn summarise(
    presentation: &Presentation,
    apply: Option<&Input>,
    calibration: &Calibration,
) -> Result<()> {
    let mut json = serde_json::json!({ "method": calibration.calibrator.calibrator().to_string(), "rows": apply.map_or(0, |apply| apply.file.rows.len()) });
    if let Some(bound) = calibration.threshold {
        json["threshold"] = serde_json::json!({ "certify": bound });
    }
    let promise = calibration
        .threshold
        .map(|bound| abstention::of_predictions(bound) + "\n");
    presentation.print(&promise.unwrap_or_default(), &json)
}

pub(super) fn present(
    scoring: &Scoring,
    inputs: &Inputs,
    apply: &Input,
    choice: &Choice,
) -> Result<()> {
    let (calibration, labels) = (&choice.calibration, apply.labels()?);
    let methods = compare(scoring, apply, choice)?;
    let (all, name) = (
        Vec::from_iter(&methods),
        calibration.calibrator.calibrator().to_string(),
    );
    let figures = methods
        .iter()
        .find(|figures| figures.method == name)
        .context("no method was chosen")?;
    let changed_answers = figures
        .answers
        .iter()
        .zip(&methods[0].answers)
        .filter(|(ours, theirs)| ours.class != theirs.class)
        .count();
    let mark = choice.is_recommended.then_some(name.as_str());
    let mut sections = vec![Section::new(
        "Before and after",
        side_by_side("Method", &HEADLINE, &all, mark),
        &words(inputs, choice, figures, changed_answers),
    )];
    if let Some(positive) = findings::positive_class(&all, figures, mark) {
        sections.insert(usize::from(!inputs.is_for_every_class), positive);
    }
    sections.extend([
        findings::differences("the uncalibrated model", "Method", &all),
        Section::new(
            "More figures",
            side_by_side("Method", &FURTHER, &all, None),
            &[],
        ),
        findings::risk_coverage(figures),
    ]);
    let sets = calibration
        .sets_of(&apply.file.rows)
        .context(apply.name.clone())?;
    let conformal = calibration
        .sets
        .as_ref()
        .zip(sets)
        .map(|(rule, sets)| rule.score(&sets, labels, &apply.file.classes));
    sections.extend(conformal.iter().map(|sets| {
        Section::new(
            "Conformal sets",
            classes::coverage_table(sets),
            &classes::sets(sets),
        )
    }));
    let threshold = calibration
        .threshold
        .map(|bound| Threshold::new(bound, figures, apply, labels));
    sections.extend(threshold.iter().map(|threshold| {
        Section::of_words(
            "The certified threshold",
            &[
                abstention::of_predictions(threshold.certify),
                format!("On {}: {}.", apply.name, threshold.test),
            ],
        )
    }));
    let source = match &inputs.source {
        Source::Fit(fit) => format!(
            "Fitted on {} rows of {}, and scored on {} of",
            count(fit.file.rows.len()),
            fit.name,
            count(labels.len())
        ),
        Source::Saved(name, _) => format!(
            "Loaded from {name}, and scored on {} rows of",
            count(labels.len())
        ),
    };
    let basis = format!(
        "{source} {}, with {} bins. Ranges are 95% intervals.",
        apply.name,
        scoring.bins.get()
    );
    let json = Json {
        figures,
        temperature: calibration.calibrator.temperature(),
        conformal,
        threshold,
        changed_answers,
        methods: &methods,
    };
    scoring.presentation.present(
        &Findings {
            title: "Candor calibration",
            basis,
            sections,
            figures: all,
        },
        &json,
    )
}

/// The uncalibrated model's figures, and then each calibrator's.
fn compare(scoring: &Scoring, apply: &Input, choice: &Choice) -> Result<Vec<Figures>> {
    let scorer = Scorer {
        labels: apply.labels()?,
        bins: scoring.bins,
        baseline: None,
    };
    let base = apply.figures(scorer, ["base", "Uncalibrated"], &apply.file.rows)?;
    let scorer = Scorer {
        baseline: Some(&base.answers),
        ..scorer
    };
    let (mut calibration, mut methods) = (choice.calibration.clone(), Vec::new());
    for fitted in &choice.compared {
        let method = fitted.calibrator();
        calibration.calibrator = fitted.clone();
        let rows = calibration
            .apply(&apply.file.rows)
            .context(apply.name.clone())?;
        methods.push(apply.figures(scorer, [&method.to_string(), method.title()], &rows)?);
    }
    methods.insert(0, base);
    Ok(methods)
}

fn words(
    inputs: &Inputs,
    choice: &Choice,
    figures: &Figures,
    changed_answers: usize,
) -> Vec<String> {
    let (fitted, source) = (&choice.calibration.calibrator, inputs.source.name());
    let method = fitted.calibrator();
    let mut words = classes::verdict(figures.headline(), &figures.classes);
    words[0] = format!("{}: {}", figures.title, words[0]);
    words.extend(
        fitted
            .temperature()
            .map(|t| format!("The temperature is {:.3}.", t.get())),
    );
    if method.may_change_the_answer() {
        words.push(format!(
            "This method may change the predicted class, and did so in {} of {} rows.",
            count(changed_answers),
            count(figures.answers.len())
        ));
    }
    if choice.is_recommended && inputs.is_for_every_class {
        words.push(format!("It is recommended by its cross-validated log loss on {source}, or is the simplest method if that has few rows or few mistakes."));
    } else if choice.is_recommended && !method.needs_scores() {
        words.push(format!("It is recommended by cross-validation on {source}, or is Platt scaling if that has few mistakes. The other methods need a score for every class."));
    }
    if !inputs.is_for_every_class && classes::are_off(&figures.classes) {
        words.push("This method corrects only the answer's confidence. For the classes' own probabilities, fit with --every-class.".to_owned());
    }
    words
}

impl Threshold {
    fn new(certify: ErrorBound, figures: &Figures, apply: &Input, labels: &[usize]) -> Self {
        let outcomes = Vec::from_iter(
            Outcome::of_answers(&figures.answers, labels)
                .into_iter()
                .map(Some),
        );
        let firsts = apply
            .file
            .firsts()
            .map_or_else(|| vec![true; labels.len()], |(_, firsts)| firsts);
        Self {
            certify,
            test: Triage::new(&outcomes, &firsts, Some(certify.into())),
        }
    }
}
