//! What the figures mean, and what they leave open, in words.

use candor_bundle::method::Method;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::calibrators::FitWarning;
use candor_calibration::cascade::Cascade;
use candor_calibration::metrics::FEW_TO_JUDGE;
use candor_calibration::text::{count, some_of};
use candor_protocol::teaching::{Losses, Report, Tested};
use candor_report::abstention;
use candor_training::TrainedModel;

use crate::shots::Shots;

pub(crate) fn write(shots: &Shots, model: &TrainedModel, losses: Losses) -> Report {
    let tested = tested(&model.test_predictions);
    Report {
        abstention: acceptance(model, tested.labels.len()),
        caveats: caveats(shots, &tested),
        losses,
        tested,
    }
}

pub(crate) fn tested(predictions: &TestPredictions) -> Tested {
    // Neither of these methods is routed.
    let answers = |method| predictions.answers_of(method, &Cascade::usual(1));
    Tested {
        labels: predictions.labels().to_vec(),
        raw: answers(Method::Base),
        calibrated: answers(Method::ASSESSOR),
    }
}

fn acceptance(
    TrainedModel {
        manifest,
        bound,
        triage,
        ..
    }: &TrainedModel,
    shots: usize,
) -> String {
    match *bound {
        Ok(bound) => [
            abstention::threshold(triage.applied_to(bound), manifest.acceptance().basis),
            match triage.accepted {
                0 => {
                    "It is untested, too: the folds had fewer photos, and accepted none.".to_owned()
                }
                _ => format!("Held-out photos, by each fold's own threshold: {triage}."),
            },
        ],
        Err(shortfall) => [
            abstention::no_threshold(&shortfall),
            abstention::remedy(&shortfall, shots),
        ],
    }
    .join(" ")
}

fn caveats(data: &Shots, Tested { labels, raw, .. }: &Tested) -> Vec<String> {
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
