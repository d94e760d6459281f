//! Says which answers a model accepts by itself, what is promised of them, and what to do if it accepts none.

use candor_calibration::abstention::{
    Abstention, Basis, ClassTargets, ErrorBound, Shortfall, Triage,
};
use candor_calibration::text::{self, count, percent};

/// With fewer photos, a guess at how many it would take is worthless.
const FEW_TO_FORETELL: usize = 75;
/// A model that would need more than so many times its photos is better improved than certified as it is.
pub const FAR_OFF: u64 = 10;

/// What is said of a model that accepts nothing, where its reason is not at hand.
pub const NO_THRESHOLD: &str =
    "This model has no certified threshold, so every answer goes to review.";

/// What a threshold promises.
pub fn error_bound(rule: Abstention, basis: Basis) -> String {
    let target = percent(rule.target_error.get());
    match (rule.broken_on_test, basis) {
        (false, Basis::CertifySplit) => {
            format!("With 95% confidence, at most {target} of accepted answers are wrong.")
        }
        (false, Basis::CrossValidation) => format!(
            "By cross-validation, it aims at an error of {target} among accepted answers. That is an estimate, not a guarantee."
        ),
        (false, Basis::UncheckedImages) => format!(
            "With 95% confidence, at most {target} of accepted answers are wrong, if the photos that certified it were new to it. Candor could not check that."
        ),
        (true, Basis::CertifySplit | Basis::UncheckedImages) => format!(
            "Do not rely on that: it was certified for an error of at most {target}, but its own test images broke that bound. They differ from its certify images."
        ),
        (true, Basis::CrossValidation) => format!(
            "Do not rely on that: it aims at an error of at most {target}, but its own held-out photos broke that bound."
        ),
    }
}

/// Which answers a threshold accepts, and what it promises.
pub fn threshold(rule: Abstention, basis: Basis) -> String {
    format!(
        "It accepts answers from a confidence of {}. The rest go to review, as does any photo that seems to be none of these classes. {}",
        text::confidence(rule.threshold),
        error_bound(rule, basis)
    )
}

/// What the classes that have targets of their own are promised, beside [`threshold`].
pub fn class_targets(targets: &ClassTargets, classes: &[String]) -> Vec<String> {
    let mut sentences = Vec::from_iter(targets.own.iter().map(|own| {
        let (class, target) = (&classes[own.class], percent(own.target_error.get()));
        match own.threshold {
            Some(threshold) => format!("It accepts “{class}” from a confidence of {}, and at most {target} of those answers are wrong.", text::confidence(threshold)),
            None => format!(
                "Every answer “{class}” goes to review, since it cannot show that at most {target} of them are wrong. That takes at least {} such certify answers, all right.",
                count(targets.fewest_answers(own.target_error, classes.len()) as u64)
            ),
        }
    }));
    sentences.extend(
        (targets.own.len() < classes.len()).then(|| match targets.other_threshold {
            Some(threshold) => format!(
                "It accepts the other classes from a confidence of {}.",
                text::confidence(threshold)
            ),
            None => "Every answer of another class goes to review.".to_owned(),
        }),
    );
    sentences.push("The 95% confidence is for all of these bounds together.".to_owned());
    sentences
}

/// The same for a calibrator of any model's predictions, whose rows Candor cannot tell from those that the model was trained on.
pub fn of_predictions(bound: ErrorBound) -> String {
    format!(
        "It accepts answers from a calibrated confidence of {}. With 95% confidence, at most {} of them are wrong, taken together: of a rare class, it may miss most. \
         That holds for rows that are drawn as the certify rows were, each on its own, if the model was neither trained nor calibrated on those.",
        text::threshold(bound.threshold),
        percent(bound.target_error.get())
    )
}

/// Why a model has no threshold.
pub fn no_threshold(shortfall: &Shortfall) -> String {
    format!(
        "It leaves every answer for review, since it cannot show that at most {} of its surest are wrong.",
        percent(shortfall.target.get())
    )
}

/// What an estimated threshold would do, if the user chose to accept answers on it.
pub fn offer(rule: Abstention, triage: &Triage) -> String {
    let trial = match triage.error {
        Some(error) => format!(
            "On held-out photos, such a threshold accepted {}, and {} of those were wrong.",
            percent(triage.coverage),
            percent(error)
        ),
        None => "It is untested: with fewer photos, the folds accepted none.".to_owned(),
    };
    format!(
        "As an estimate, with no guarantee, it could accept answers from a confidence of {}. {trial}",
        text::confidence(rule.threshold)
    )
}

/// About how many new labelled photos would certify the model as it is, if that is within reach.
pub fn new_photos_to_certify(shortfall: &Shortfall, photos: usize) -> Option<usize> {
    let is_near = |&needed: &usize| needed as u64 <= FAR_OFF * photos as u64 / 2;
    shortfall
        .needed
        .filter(is_near)
        .filter(|_| can_foretell(shortfall, photos))
}

/// The higher target that [`remedy`] suggests, if it suggests one.
pub fn reachable_target(shortfall: &Shortfall, photos: usize) -> Option<f64> {
    shortfall
        .reachable
        .filter(|_| can_foretell(shortfall, photos))
}

fn can_foretell(shortfall: &Shortfall, photos: usize) -> bool {
    photos >= FEW_TO_FORETELL && shortfall.found > 0
}

/// What would give a model a threshold. `photos` counts all of its photos, of which the certify images are a fixed share.
pub fn remedy(shortfall: &Shortfall, photos: usize) -> String {
    let whole = |share: f64| format!("{}%", (share * 1000.0).round() / 10.0);
    let (target, photos_now) = (whole(shortfall.target.get()), photos as u64);
    let in_all =
        |needed: usize| (needed as u64).saturating_mul(photos_now) / shortfall.found as u64;
    let more = match shortfall
        .needed
        .filter(|_| can_foretell(shortfall, photos))
        .map(in_all)
    {
        Some(in_all) if in_all <= FAR_OFF * photos_now => {
            let more = in_all.saturating_sub(photos_now).max(1);
            let step = if more < 200 { 10 } else { 100 };
            format!(
                "For a target of {target}, label about {} more photos.",
                count(more.next_multiple_of(step))
            )
        }
        _ if can_foretell(shortfall, photos) => {
            format!(
                "A target of {target} needs a better model. Add more photos, and mend any that are in the wrong class."
            )
        }
        _ => "Add more photos, and mend any that are in the wrong class.".to_owned(),
    };
    match reachable_target(shortfall, photos) {
        Some(target) => format!(
            "These photos are probably enough for a target of {}. {more}",
            whole(target)
        ),
        None => more,
    }
}
