//! Nested cross-validation. No network, calibrator or threshold is tested on a shot that had any part in it.

use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::rules::{HeldOut, Rules};
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{Abstention, ErrorBound, Shortfall, Standing, Triage};
use candor_calibration::calibrators::{Calibrator, Labelled};
use candor_calibration::probability::Fraction;
use candor_nets::{Model, Net};
use candor_protocol::teaching::{FOLDS, Losses, Progress, Tested};
use futures::executor::block_on;

use crate::Result;
use crate::networks::{Workshop, architecture, cascade};

const COVERAGE: f64 = 0.9;
/// One in so many held-out photos chooses the thresholds, and the others certify them.
pub(crate) const CHOOSING: usize = 3;

pub(crate) struct Validated {
    /// The positions of the tested photos, in the order of the two below.
    pub(crate) photos: Vec<usize>,
    pub(crate) outputs: Vec<Outputs>,
    pub(crate) evidence: TestPredictions,
    pub(crate) losses: Losses,
    /// For the model that learns from every photo.
    pub(crate) rules: Rules,
    pub(crate) bound: std::result::Result<ErrorBound, Shortfall>,
    /// Of each fold's own threshold.
    pub(crate) triage: Triage,
}

pub(crate) fn cross_validate(workshop: &Workshop, target_error: Fraction) -> Result<Validated> {
    let data = workshop.data;
    let methods = Method::all(architecture(data.classes.len()).heads);
    let mut inner: [Vec<HeldOut>; FOLDS] = Default::default();
    let mut evidence = TestPredictions::default();
    let (mut photos, mut outputs, mut outer, mut accepted) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for fold in 0..FOLDS {
        for other in fold + 1..FOLDS {
            let [of_fold, of_other] = without_both(workshop, [fold, other])?;
            inner[other].extend(of_fold);
            inner[fold].extend(of_other);
        }
        let tested = data.select(|photo| photo.fold == fold && photo.is_tested);
        let (base, ensemble) =
            workshop.train(&data.select(|photo| photo.fold != fold), Some(&tested))?;
        let (rows, labels) = data.rows(&tested);
        let own = block_on(Model::new(base, 0, ensemble, &workshop.device).outputs(rows))?;

        let (rules, _) = fit_rules(&inner[fold], target_error)?;
        evidence.append(TestPredictions::new(&own, &labels, &methods, &rules)?);
        for (image, label) in own.iter().zip(labels) {
            let held_out = image.held_out(label);
            let is_accepted = image.accepts(image.answer(Method::ASSESSOR, &rules).class, &rules);
            accepted.push(rules.screen(&held_out).filter(|_| is_accepted));
            outer.push(held_out);
        }
        photos.extend(tested);
        outputs.extend(own);
        (workshop.on_progress)(Progress::Tested(answers(&evidence)));
    }

    let any_accepted = Abstention {
        threshold: Fraction::try_from(0.0)?,
        target_error,
        broken_on_test: false,
    };
    let triage = Triage::new(&accepted, &vec![true; accepted.len()], Some(any_accepted));
    let (mut rules, bound) = fit_rules(&outer, target_error)?;
    if let Some(rule) = &mut rules.abstention {
        rule.broken_on_test = triage.standing == Standing::Broken;
    }
    Ok(Validated {
        photos,
        outputs,
        evidence,
        losses: workshop.losses(),
        rules,
        bound,
        triage,
    })
}

pub(crate) fn answers(evidence: &TestPredictions) -> Tested {
    Tested {
        labels: evidence.labels().to_vec(),
        raw: evidence.answers(Method::Base, &cascade()),
        calibrated: evidence.answers(Method::ASSESSOR, &cascade()),
    }
}

/// What a base model that saw neither fold makes of each. Either fold can then calibrate for the other.
fn without_both(workshop: &Workshop, folds: [usize; 2]) -> Result<[Vec<HeldOut>; 2]> {
    let (data, device) = (workshop.data, &workshop.device);
    let (base, novelty) =
        workshop.train_base(&data.select(|photo| !folds.contains(&photo.fold)))?;
    let [first, second] = folds.map(|fold| -> Result<_> {
        let (rows, labels) = data.rows(&data.select(|photo| photo.fold == fold && photo.is_tested));
        let (logits, novelties) = (
            base.apply(rows.clone(), device).to_logits()?,
            novelty.apply(rows, device),
        );
        let all = logits.into_iter().zip(novelties.iter()).zip(labels);
        Ok(Vec::from_iter(all.map(|((base, novelty), label)| {
            HeldOut {
                base,
                novelty: novelty[0],
                label,
            }
        })))
    });
    Ok([first?, second?])
}

fn fit_rules(
    held_out: &[HeldOut],
    target_error: Fraction,
) -> Result<(Rules, std::result::Result<ErrorBound, Shortfall>)> {
    let fit = |rows: &[Labelled]| -> Result<Vec<_>> {
        Calibrator::ALL
            .into_iter()
            .map(|calibrator| Ok(calibrator.fit(rows)?.0))
            .collect()
    };
    let mut rules = Rules::fit(held_out, cascade(), COVERAGE.try_into()?, fit)?;
    let [choosing, certifying] = [true, false].map(|chooses| {
        let part = (0..)
            .zip(held_out)
            .filter(|(position, _)| (position % CHOOSING == 0) == chooses);
        Vec::from_iter(part.map(|(_, image)| image.clone()))
    });
    let bound = rules.certify([&choosing, &certifying], target_error);
    Ok((rules, bound))
}
