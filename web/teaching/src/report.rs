//! What the figures mean, and what they leave open, in words.

use candor_calibration::abstention::Shortfall;
use candor_calibration::calibrators::FitWarning;
use candor_calibration::metrics::FEW_TO_JUDGE;
use candor_calibration::text::{self, count, percent, some_of};
use candor_protocol::teaching::{FOLDS, Report, Tested};
use candor_report::sentences;

use crate::shots::Data;
use crate::validation::{CHOOSING, Validated, answers};

/// With fewer certifying photos, a guess at how many it would take is worthless.
const FEW_TO_FORETELL: usize = 50;

pub(crate) fn write(data: &Data, validated: Validated) -> Report {
    let tested = answers(&validated.evidence);
    Report {
        abstention: abstention(&validated),
        caveats: caveats(data, &tested),
        losses: validated.losses,
        tested,
    }
}

fn abstention(
    Validated {
        rules,
        bound,
        triage,
        ..
    }: &Validated,
) -> String {
    match (rules.abstention, bound) {
        (_, Err(shortfall)) => no_threshold(shortfall),
        (Some(rule), _) if !rule.broken_on_test => format!(
            "It accepts answers from a confidence of {}, and leaves the rest for review, with any photo that seems to be none of these classes. {} {}",
            text::confidence(rule.threshold),
            sentences::error_bound(rule, Some(FOLDS)),
            match triage.accepted {
                0 =>
                    "It is untested, too: the folds had fewer photos, and accepted none.".to_owned(),
                _ => format!("Held-out photos, by each fold's own threshold: {triage}."),
            },
        ),
        _ => format!(
            "Do not rely on what it accepts: the held-out photos broke the bound, with {triage}."
        ),
    }
}

fn no_threshold(
    &Shortfall {
        target,
        needed,
        found,
        ..
    }: &Shortfall,
) -> String {
    let remedy = match needed.filter(|_| found >= FEW_TO_FORETELL) {
        Some(needed) => format!(
            "That would take about {} photos",
            count((needed.saturating_mul(CHOOSING) / (CHOOSING - 1)).next_multiple_of(10))
        ),
        None => "Add more photos, and mend any that are in the wrong class".to_owned(),
    };
    format!(
        "It leaves every answer for review, since it cannot show that at most {} of its surest are wrong. {remedy}.",
        percent(target.get())
    )
}

fn caveats(data: &Data, Tested { labels, raw, .. }: &Tested) -> Vec<String> {
    let (photos, tested) = (data.photos.len(), labels.len());
    let wrong = raw
        .iter()
        .zip(labels)
        .filter(|&(answer, &label)| answer.class != label);
    let warning = FitWarning::of_counts(tested, wrong.count());
    let caveats = [
        (tested < FEW_TO_JUDGE).then(|| {
            format!("Too little data to judge its calibration: that takes about {FEW_TO_JUDGE} separate photos or bursts, and there are {tested}. Calibrating on so few can even do harm.")
        }),
        (tested < photos).then(|| {
            format!(
                "It learned from {} photos, and {} were tested: a burst, or a photo with its near-copies, counts once.",
                count(photos),
                count(tested)
            )
        }),
        data.has_bursts.then(|| "Bursts from one sitting share a room and its light, so expect it to do worse elsewhere.".to_owned()),
        (warning == Some(FitWarning::NoMistakes)).then(|| "No held-out answer was wrong, so the calibrators had little to learn from. Add harder photos.".to_owned()),
        (warning == Some(FitWarning::FewMistakes)).then(|| "Few held-out answers were wrong, so the calibrators had little to learn from. Add harder photos.".to_owned()),
        (data.conflicts > 0).then(|| format!("Pairs of photos that show the same picture in two classes: {}.", count(data.conflicts))),
        (!data.crowded.is_empty()).then(|| {
            format!("Many photos of {} look alike. If they show one object, the figures flatter.", some_of(&data.crowded))
        }),
    ];
    caveats.into_iter().flatten().collect()
}
