//! Fits the calibrators to compare, and chooses one of them.

use anyhow::{Context, Result};
use candor_calibration::calibration::{Calibration, Purpose};
use candor_calibration::calibrators::{
    AnyCalibrator, AnyFitted, Calibrator, Labelled, MethodError, mistakes,
};
use candor_calibration::prediction::Scores;
use candor_calibration::recommend;
use candor_calibration::text::{count, some_of};
use candor_training::Event;

use super::Calibrate;
use super::inputs::{Inputs, Source};
use crate::commands::scoring::Input;
use crate::io::training_log::TrainingLog;

pub(super) struct Choice {
    pub(super) calibration: Calibration,
    /// The calibrators to compare, in their usual order. The chosen one is among them.
    pub(super) compared: Vec<AnyFitted>,
    pub(super) is_recommended: bool,
}

pub(super) fn choose(flags: &Calibrate, inputs: &Inputs) -> Result<Choice> {
    let fit = match &inputs.source {
        Source::Fit(fit) => fit,
        Source::Saved(_, saved) => {
            return Ok(Choice {
                calibration: (**saved).clone(),
                compared: vec![saved.calibrator.clone()],
                is_recommended: false,
            });
        }
    };
    let rows = &fit.labelled()?;
    let (mut candidates, chosen) = candidates(flags.method, fit, inputs, rows)?;
    chosen.check_labels(rows).context(fit.name.clone())?;
    candidates.retain(|&candidate| inputs.scored().is_some() || candidate == chosen);
    warn_of_absent_classes(fit, inputs, chosen);
    if candidates.iter().any(|candidate| {
        candidate.needs_scores() && !matches!(candidate, AnyCalibrator::TwoClasses(_))
    }) {
        warn_of_zeros(&fit.name, rows);
    }
    let fits = AnyCalibrator::fit_all(&candidates, rows).context(fit.name.clone())?;
    if let Some(warning) = fits.warning {
        TrainingLog::default().show(Event::LittleToCalibrateOn {
            warning,
            answers: rows.len(),
            mistakes: mistakes(rows),
        });
    }
    let calibrator = fits
        .fitted
        .iter()
        .find(|fitted| fitted.calibrator() == chosen);
    let calibration = Calibration {
        classes: fit.file.classes.clone(),
        columns: fit.columns,
        positive: inputs.source.stated_positive().cloned(),
        purpose: if inputs.is_for_every_class {
            Purpose::EveryClass
        } else {
            Purpose::Answer(fits.temperature)
        },
        calibrator: calibrator.context("no method was chosen")?.clone(),
        sets: None,
        threshold: None,
    };
    Ok(Choice {
        calibration,
        compared: fits.fitted,
        is_recommended: flags.method.is_none(),
    })
}

/// The calibrators to compare, and the one to use.
fn candidates(
    named: Option<AnyCalibrator>,
    fit: &Input,
    inputs: &Inputs,
    rows: &[Labelled],
) -> Result<(Vec<AnyCalibrator>, AnyCalibrator)> {
    let bare = [fit]
        .into_iter()
        .chain(&inputs.apply)
        .find(|input| input.file.scored_classes().is_none());
    let (name, classes) = (
        &bare.unwrap_or(fit).name,
        bare.unwrap_or(fit).file.scored_classes(),
    );
    match (named, inputs.is_for_every_class, classes) {
        (Some(method), is_for_every_class, _) => {
            let method = if is_for_every_class && classes == Some(2) {
                method.for_two_classes()
            } else {
                method
            };
            method.check(classes).context(name.clone())?;
            Ok((vec![method], method))
        }
        (None, true, Some(classes)) => Ok((
            recommend::candidates(rows.len(), classes),
            recommend::for_every_class(rows)?,
        )),
        (None, true, None) => Err(MethodError::NeedsEveryScore).context(name.clone()),
        (None, false, _) => {
            let mut allowed = Calibrator::ALL.to_vec();
            allowed.retain(|calibrator| classes.is_some() || !calibrator.needs_scores());
            let chosen = recommend::calibrator(&allowed, rows)?;
            Ok((
                allowed.into_iter().map(AnyCalibrator::Answer).collect(),
                AnyCalibrator::Answer(chosen),
            ))
        }
    }
}

fn warn_of_absent_classes(fit: &Input, inputs: &Inputs, chosen: AnyCalibrator) {
    // Score columns list all of the model's classes. Without them, the other file may know more.
    let all = inputs
        .apply
        .as_ref()
        .filter(|_| fit.file.scored_classes().is_none())
        .unwrap_or(fit);
    let absent = all.file.classes_without_rows_in(&fit.file);
    let (level, effect) = match chosen.may_change_the_answer() {
        true => (
            "warning",
            format!(
                "{chosen} learns that it is rare, and lowers its probability. Fit on rows of every class"
            ),
        ),
        false => (
            "note",
            "the calibrators treat all classes alike, so they still work".to_owned(),
        ),
    };
    if !absent.is_empty() {
        eprintln!(
            "{level}: {} has no row of the class {}; {effect}",
            fit.name,
            some_of(&absent)
        );
    }
}

fn warn_of_zeros(name: &str, rows: &[Labelled]) {
    let is_zero = |&&(row, label): &&Labelled| matches!(&row.scores, Some(Scores::Probabilities(all)) if all.values()[label] == 0.0);
    if let zeros @ 1.. = rows.iter().filter(is_zero).count() {
        eprintln!(
            "warning: {name}: in {} of the rows the true class has a probability of exactly 0, which pulls a temperature up; \
             save logits if the model has any, or prefer platt or isotonic",
            count(zeros)
        );
    }
}
