//! What training made of the reviewed photos, in words.

use candor_calibration::abstention::{Shortfall, SpotChecks};
use candor_calibration::text::{count, percent, some_of};
use candor_report::section::Section;

use crate::data::audit::Audit;
use crate::data::reviews::roles::ReviewAudit;

pub(super) fn sections(review: &ReviewAudit) -> Vec<Section> {
    let counts = [
        (review.doubtful, "Doubtful photos, which only train"),
        (
            review.none_of_these,
            "Photos of none of the classes, which teach it to refuse",
        ),
        (review.certifying, "New spot checks, which certify"),
        (
            review.certifying_without_class,
            "Those of them that were skipped or are of no class, and count as mistakes if it accepts them",
        ),
        (
            review.lost,
            "Spot checks that are missing, changed or unreadable, and count as accepted mistakes",
        ),
        (
            review.waiting,
            "New spot checks that are too few to certify, and wait unused for more",
        ),
        (
            review.already_doubtful,
            "Spot checks that count as skipped, because they were reviewed as doubtful photos too; review a folder of new photos",
        ),
        (
            review.used_before,
            "Spot checks that train, because a model was trained or certified on them or their near-duplicates",
        ),
        (
            review.former_certify,
            "Earlier certify images that now train, because they helped to choose the doubtful photos",
        ),
    ];
    let counts = counts.into_iter().filter(|&(photos, _)| photos > 0);
    let lines = counts.map(|(photos, what)| format!("{what}: {}.", count(photos)));
    let lists = review.faults.lists().into_iter().chain([
        ("Reviewed photos that are test or validation images, and keep that role and their labels", &review.held_out[..]),
        ("Photos in the class folders whose label a review overrules", &review.relabelled),
    ]);
    let lists = lists.map(|(what, files)| {
        Section::of_list(&format!("{what}: {}", count(files.len())), files.to_vec())
    });
    [Section::of_list("The reviewed photos", lines.collect())]
        .into_iter()
        .chain(lists)
        .flatten()
        .collect()
}

/// What else a bound from spot checks depends on.
pub(super) fn conditions(audit: &Audit) -> Vec<String> {
    let Some(review) = &audit.review else {
        return Vec::new();
    };
    let absent = audit
        .classes
        .iter()
        .filter(|class| class.images.certify == 0);
    let absent = Vec::from_iter(absent.map(|class| &class.class));
    let sentences = [
        (review.lost > 0).then(|| format!("Those counts include spot checks that are lost, each as an accepted mistake: {}.", count(review.lost))),
        (!absent.is_empty()).then(|| format!("No spot check shows {}, so the bound says nothing of folders where those are common. It does not hold if the reviewed photos were picked by hand.", some_of(&absent))),
        review.is_unchecked.then(|| "This folder held no earlier run, so Candor cannot tell whether another model has been trained or certified on these spot checks. The bound holds only if none has.".to_owned()),
    ];
    sentences.into_iter().flatten().collect()
}

/// About how many more spot checks would certify the next model, unless it must get better first.
pub(super) fn more_spot_checks(shortfall: &Shortfall, review: &ReviewAudit) -> Option<usize> {
    let SpotChecks { fewest, worthwhile } = SpotChecks::for_target(shortfall.target);
    let needed = shortfall
        .needed
        .filter(|&needed| needed <= 10 * worthwhile)?;
    Some((needed.max(fewest) - review.waiting).next_multiple_of(10))
}

/// What would give a model that learned from reviews a threshold.
pub(super) fn remedy(shortfall: &Shortfall, review: &ReviewAudit) -> String {
    let (target, fewest) = (
        percent(shortfall.target.get()),
        SpotChecks::for_target(shortfall.target).fewest,
    );
    let state = match (review.certifying, review.waiting) {
        (0, 0) => "Only spot checks that no other model has used can certify one that has learned from reviews, and there are none. A changed setting, label or photo makes another model.".to_owned(),
        (0, waiting) => format!("Its {} new spot checks are too few to try, and will count next time.", count(waiting)),
        (tried, _) => format!("Its {} spot checks are used up, and will train the next model.", count(tried)),
    };
    let step = match more_spot_checks(shortfall, review) {
        Some(more) => format!(
            "A target of {target} needs about {} more spot checks.",
            count(more)
        ),
        None => format!(
            "A target of {target} needs a better model, and then at least {} more spot checks.",
            count(fewest - review.waiting)
        ),
    };
    format!(
        "{state} {step} Review a folder of new photos in the page, and train again with every review."
    )
}
