//! Fits all that turns logits into answers: the calibrators, the thresholds for "none of these", and a cascade's rules.

use anyhow::Result;
use candor_bundle::architecture::{Architecture, Member};
use candor_bundle::method::Method;
use candor_bundle::outputs::{LabelledOutputs, Outputs};
use candor_bundle::postprocessing::{
    Bounds, Calibration, DecisionRule, Postprocessor, ThresholdData,
};
use candor_calibration::abstention::{self, Basis, ClassTargets};
use candor_calibration::calibrators::{Calibrator, Fitted, Labelled, mistakes};
use candor_calibration::probability::Fraction;

use crate::hooks::{Event, Hooks};
use crate::settings::Settings;

/// A model's calibrated members, and its decision rule.
#[derive(Clone)]
pub(crate) struct Rules {
    pub(crate) members: Vec<Member>,
    pub(crate) decision: DecisionRule,
}

/// Fits each of `calibrators` on the same rows, and warns once if those are too few.
fn fit_calibrators(
    hooks: Hooks,
    calibrators: &[Calibrator],
    rows: &[Labelled],
) -> Result<Vec<Fitted>> {
    hooks.start("Fitting the calibrators", calibrators.len());
    let (mut all, mut first_warning) = (Vec::new(), None);
    for calibrator in calibrators {
        let (fitted, warning) = calibrator.fit(rows)?;
        all.push(fitted);
        first_warning = first_warning.or(warning);
        hooks.tell(Event::Advanced(1));
    }
    hooks.tell(Event::Finished);
    if let Some(warning) = first_warning {
        hooks.tell(Event::LittleToCalibrateOn {
            warning,
            answers: rows.len(),
            mistakes: mistakes(rows),
        });
    }
    Ok(all)
}

impl Rules {
    /// Rules that accept nothing yet, from images that the networks never trained on.
    pub(crate) fn fit(
        hooks: Hooks,
        settings: &Settings,
        architecture: &Architecture,
        validation: &[LabelledOutputs],
        basis: Basis,
    ) -> Result<Self> {
        let (mut members, routing) = (
            architecture.members.clone(),
            &settings.ensemble.cascade.routing,
        );
        let of_first = Vec::from_iter(
            validation
                .iter()
                .map(|&(image, label)| image.held_out(label)),
        );
        members[0].calibration = Some(Calibration::fit(&of_first, |rows| {
            fit_calibrators(hooks, &Calibrator::ALL, rows)
        })?);
        let mut decision = DecisionRule::new(routing.clone(), settings.coverage, basis);
        decision.first.class_targets = ClassTargets::new(&settings.class_targets);
        if architecture.has_independent_members() {
            decision.fit_cascade(&mut members, validation, settings.independent.goal)?;
        }
        Ok(Self { members, decision })
    }

    pub(crate) fn postprocessor(&self) -> Postprocessor<'_> {
        Postprocessor::new(&self.members, &self.decision)
    }

    pub(crate) fn certify(
        &mut self,
        images: &ThresholdData<LabelledOutputs>,
        target_error: Fraction,
    ) -> Bounds {
        self.decision.certify(&self.members, images, target_error)
    }

    /// Gives `method` an estimated threshold, if one keeps to `target_error` on these images. None is offered beside classes' own targets, which it would ignore.
    pub(crate) fn estimate(
        &mut self,
        method: Method,
        images: &[LabelledOutputs],
        target_error: Fraction,
    ) {
        if self.decision.of(method).class_targets.is_some() {
            return;
        }
        let outcomes = self.postprocessor().screen(images, method);
        self.decision.of_mut(method).estimate = abstention::estimate(&outcomes, target_error);
    }
}

pub(crate) fn labelled<'a>(images: &'a [Outputs], labels: &[usize]) -> Vec<LabelledOutputs<'a>> {
    images.iter().zip(labels.iter().copied()).collect()
}
