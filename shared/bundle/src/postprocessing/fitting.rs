//! Fits a decision rule on held-out images.

use std::collections::BTreeMap;

use candor_calibration::abstention::{ErrorBound, Shortfall};
use candor_calibration::calibrators::{CalibrationError, Fitted, Labelled};
use candor_calibration::cascade::{Cascade, Goal, Members, Opinion, choose};
use candor_calibration::probability::Fraction;

use super::{DecisionRule, Postprocessor};
use crate::architecture::Member;
use crate::judge::{Calibration, ThresholdData};
use crate::method::Method;
use crate::outputs::{HeldOut, LabelledOutputs};

/// For each method that decides, its threshold with its bound, or why it has none.
pub type Bounds = BTreeMap<Method, Result<ErrorBound, Shortfall>>;

impl DecisionRule {
    /// Calibrates the independent members, chooses their cascade's rules, and calibrates that cascade.
    ///
    /// The first member must have been calibrated. None of the new methods accepts anything until it is certified.
    pub fn fit_cascade(
        &mut self,
        members: &mut [Member],
        validation: &[LabelledOutputs],
        goal: Goal,
    ) -> Result<(), CalibrationError> {
        for (position, member) in members.iter_mut().enumerate().skip(1) {
            let held_out = |&(image, label): &LabelledOutputs| {
                let (logits, novelty) = image.member(position).expect("every member was run");
                HeldOut {
                    base: logits.clone(),
                    novelty,
                    label,
                }
            };
            let images = Vec::from_iter(validation.iter().map(held_out));
            member.calibration = Some(Calibration::fit(&images, required)?);
            self.others
                .insert(Method::of_member(position), self.first.clone());
        }
        self.others.insert(Method::Cascade, self.first.clone());

        self.cascade = Cascade::usual(members.len());
        let postprocessor = Postprocessor::new(members, self);
        let answers =
            |(image, _): &LabelledOutputs| Opinion::for_routing(&postprocessor.opinions(image));
        let rows = Members {
            answers: validation.iter().map(answers).collect(),
            labels: validation.iter().map(|&(_, label)| label).collect(),
            costs: members.iter().map(Member::cost).collect(),
        };
        self.cascade = choose(&rows, goal);

        let postprocessor = Postprocessor::new(members, self);
        let mut calibration = Calibration::fit(
            &postprocessor.held_out(validation, Method::Cascade),
            required,
        )?;
        calibration.novelty_threshold =
            postprocessor.of_member(members.len() - 1).novelty_threshold;
        self.cascade_calibration = Some(calibration);
        Ok(())
    }

    /// Gives each method that decides its conformal sets, and a threshold if one keeps to `target_error`.
    pub fn certify(
        &mut self,
        members: &[Member],
        images: &ThresholdData<LabelledOutputs>,
        target_error: Fraction,
    ) -> Bounds {
        let mut bounds = Bounds::new();
        let all = images.validation.iter().chain(images.certify);
        let classes = all
            .map(|(image, _)| image.base.values().len())
            .next()
            .unwrap_or_default();
        for method in self.deciders() {
            let postprocessor = Postprocessor::new(members, self);
            let answers = ThresholdData {
                validation: &postprocessor.answered_as(images.validation, method),
                certify: &postprocessor.answered_as(images.certify, method),
                lost: images.lost,
            };
            let sets = postprocessor.sets(images.certify, method);
            let own = self.of_mut(method);
            own.certified = sets;
            bounds.insert(method, own.certify(&answers, target_error, classes));
        }
        bounds
    }
}

fn required(rows: &[Labelled]) -> Result<Vec<Fitted>, CalibrationError> {
    let fitted = Calibration::REQUIRED
        .iter()
        .map(|calibrator| calibrator.fit(rows));
    fitted.map(|result| Ok(result?.0)).collect()
}
