//! What the figures mean, and what they leave open, in words.

use candor_bundle::method::Method;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{Abstention, Triage};
use candor_calibration::calibrators::FitWarning;
use candor_calibration::cascade::Cascade;
use candor_calibration::metrics::FEW_TO_JUDGE;
use candor_calibration::text::{count, percent};
use candor_protocol::teaching::{Losses, Report, Suspect, Tested};
use candor_report::abstention;
use candor_training::{TrainedModel, margin_against};

use crate::shots::Shots;

pub(crate) fn write(shots: &Shots, model: &TrainedModel, losses: Losses) -> Report {
    let tested = tested(&model.test_predictions);
    Report {
        abstention: acceptance(model, tested.labels.len()),
        caveats: caveats(shots, &tested),
        crowded: shots.crowded.clone(),
        suspects: suspects(shots, model),
        losses,
        tested,
    }
}

fn suspects(shots: &Shots, model: &TrainedModel) -> Vec<Suspect> {
    let mut suspects = Vec::from_iter(model.test.images().filter_map(|image| {
        let opinion = image.scaled(Method::ASSESSOR);
        margin_against(&opinion, image.label).map(|_| Suspect {
            hash: shots.photos[image.position].hash,
            looks_like: shots.classes[opinion.top().class].clone(),
            confidence: opinion.top().confidence,
        })
    }));
    suspects.sort_by(|a, b| b.confidence.get().total_cmp(&a.confidence.get()));
    suspects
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

fn acceptance(TrainedModel { bound, triage, .. }: &TrainedModel, shots: usize) -> String {
    match *bound {
        Ok(bound) => threshold(triage.applied_to(bound), triage),
        Err(shortfall) => format!(
            "It leaves every answer for review by a person, because it cannot yet promise to get at most {} wrong. {}",
            percent(shortfall.target.get()),
            abstention::remedy(&shortfall, shots)
        ),
    }
}

fn threshold(rule: Abstention, triage: &Triage) -> String {
    let trial = match triage.accepted {
        0 => "It is untested too, since the tests had fewer photos and accepted none.".to_owned(),
        _ => format!("In the tests it had {triage}."),
    };
    let target = percent(rule.target_error.get());
    let promise = match rule.broken_on_test {
        true => {
            format!("Do not rely on that: more than {target} of them were wrong in its own tests.")
        }
        false => format!(
            "It aims to get at most {target} of those wrong. That is an estimate, not a guarantee."
        ),
    };
    format!(
        "It accepts the answers that it is at least {} sure of, and leaves the rest for a person to review. {promise} {trial}",
        candor_calibration::text::confidence(rule.threshold)
    )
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
            format!("Too little data to judge small gaps between how sure it is and how often it is right. That takes about {FEW_TO_JUDGE} separate photos or clips, and there are {tested}. A correction from so few can even do harm.")
        }),
        (tested < photos).then(|| {
            format!(
                "It learned from {} photos, and {} were tested: a clip, or a photo with its near-copies, counts once.",
                count(photos),
                count(tested)
            )
        }),
        data.has_bursts.then(|| "Clips from one sitting share a room and its light, so expect it to do worse elsewhere.".to_owned()),
        (warning == Some(FitWarning::NoMistakes)).then(|| "It made no mistake in the tests, so it could hardly learn when to doubt. Add harder photos.".to_owned()),
        (warning == Some(FitWarning::FewMistakes)).then(|| "It learns when to doubt from its mistakes, and these photos gave it only a few. Add more, and harder ones.".to_owned()),
        (data.conflicts > 0).then(|| format!("Pairs of photos that show the same picture in two classes: {}.", count(data.conflicts))),
    ];
    caveats.into_iter().flatten().collect()
}
