//! Three rounds of review, with the true labels as the reviewer, beside as many labels that are spent at random.

use std::fs;
use std::path::{Path, PathBuf};

use candor_bundle::format::{HELD_OUT_FILE, MANIFEST_FILE, TEST_ANSWERS_FILE};
use candor_bundle::held_out::HeldOutSummary;
use candor_bundle::integrity::Checksum;
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{SpotChecks, certify};
use candor_calibration::cascade::Opinion;
use candor_calibration::metrics::Outcome;
use candor_calibration::probability::Fraction;
use candor_calibration::text::percent;
use candor_review::file::{self, Label, Reason, Row};
use candor_review::sorted::Sorted;
use rand::seq::IndexedRandom;
use serde_json::Value;

use crate::candor::{copy_cache, json_lines, predict, succeed};
use crate::folders::{Photo, copy, photos, take_of_each, trashnet, workplace};
use crate::results::{accepted, accuracy, results};
use crate::runs::{self, TRASHNET_RUN};

pub(crate) const REPEATS: u64 = 3;
const AT_FIRST: usize = 30;
const ROUNDS: usize = 3;
const INBOX: usize = 500;
/// The reviewer does every spot check, and has time for so many doubtful photos.
const DOUBTFUL: usize = 100;
const TARGET: f64 = 0.1;
const REDRAWS: u64 = 2000;

pub(crate) fn compare(seed: u64) {
    let (folder, mut rest) = (
        workplace(&format!("rounds-{seed}")),
        photos(&trashnet(), seed),
    );
    let first = take_of_each(&mut rest, AT_FIRST);
    let (inboxes, unseen) = rest.split_at(ROUNDS * INBOX);
    let [reviewed, random] = ["reviewed", "random"].map(|name| {
        let data = folder.join(format!("{name}-photos"));
        copy(&first, &data.join("train"));
        copy(unseen, &data.join("test"));
        Side {
            data,
            run: folder.join(name),
        }
    });
    println!(
        "Draw {seed}, judged on {} photos that no round has",
        unseen.len()
    );
    reviewed.train("At first", &[]);

    let mut reviews = Vec::new();
    for (round, inbox) in (1..).zip(inboxes.chunks(INBOX)) {
        let (contents, labels) = review(&reviewed.run, inbox);
        reviews.push(folder.join(format!("review-{round}.csv")));
        fs::write(&reviews[round - 1], contents).unwrap();
        // Given its weights, training would compare the old model with the new one, which would take most of the time.
        fs::remove_file(reviewed.run.join("bundle/backbone.safetensors")).unwrap();
        reviewed.train(
            &format!("Round {round}, {labels} labels by review"),
            &reviews,
        );
        certify_again(&reviewed.run);
        copy(&inbox[..labels], &random.data.join("train"));
        random.train(&format!("Round {round}, {labels} labels at random"), &[]);
    }
}

/// One way to spend the labels.
struct Side {
    data: PathBuf,
    run: PathBuf,
}

impl Side {
    fn train(&self, title: &str, reviews: &[PathBuf]) {
        copy_cache(&TRASHNET_RUN, &self.run);
        // Left to choose, the later rounds would recommend the cascade.
        let settings = [
            &format!("target_error={TARGET}"),
            "calibration.recommend=member-2",
        ];
        let mut command = runs::train(&self.data, &self.run, &settings);
        for file in reviews {
            command.arg("--reviewed").arg(file);
        }
        succeed(&mut command);
        let results = results(&self.run);
        let accepted =
            accepted(&results).map_or("no threshold is certified".to_owned(), |[share, error]| {
                format!(
                    "accepted {}, and wrong among those {}",
                    percent(share),
                    percent(error)
                )
            });
        println!(
            "  {title}: {} right; {accepted}",
            percent(accuracy(&results))
        );
    }
}

/// As the page chooses them: spot checks from a folder that is in a random order, and then the least sure of those that are not accepted.
fn review(run: &Path, inbox: &[Photo]) -> (Vec<u8>, usize) {
    let classes: Vec<String> = serde_json::from_value(results(run)["classes"].take()).unwrap();
    let (spot_checks, others) =
        inbox.split_at(SpotChecks::for_target(Fraction::clamped(TARGET)).worthwhile);
    let answers = json_lines(&succeed(
        predict(run).args(others.iter().map(|(file, _)| file)),
    ));
    let mut doubtful = Vec::from_iter(
        others
            .iter()
            .zip(&answers)
            .filter(|(_, answer)| answer["decision"] == "review"),
    );
    let confidence = |answer: &Value| answer["confidence"].as_f64().unwrap();
    doubtful.sort_by(|a, b| confidence(a.1).total_cmp(&confidence(b.1)));
    let row = |(file, class): &Photo, reason| Row {
        file: file.display().to_string(),
        fingerprint: Checksum::of(&fs::read(file).unwrap()).sha256,
        label: Label::Class(classes.iter().position(|own| own == class).unwrap()),
        reason,
        recorded: None,
    };
    let doubtful = doubtful
        .iter()
        .take(DOUBTFUL)
        .map(|(photo, _)| row(photo, Reason::Doubtful));
    let rows = Vec::from_iter(
        spot_checks
            .iter()
            .map(|photo| row(photo, Reason::SpotCheck))
            .chain(doubtful),
    );
    (file::write(&rows, &classes), rows.len())
}

/// Certifies a round's model many times, on spot checks that are drawn from its test images, where each threshold's true error is known.
fn certify_again(run: &Path) {
    let read = |file| fs::read(run.join("bundle").join(file)).unwrap();
    let manifest = Manifest::from_json(&read(MANIFEST_FILE)).unwrap();
    let validation =
        HeldOutSummary::from_file(HELD_OUT_FILE, &read(HELD_OUT_FILE), manifest.classes.len());
    let validation = validation
        .unwrap()
        .answered_as(manifest.postprocessor().judge(Sorted::method(&manifest)));
    let validation = Vec::from_iter(validation.into_iter().map(|image| Some(image?.1)));
    let tested = TestPredictions::from_file(&read(TEST_ANSWERS_FILE), &manifest).unwrap();
    let outcome = |(members, &label): (Vec<Opinion>, &usize)| {
        let Opinion { answer, is_strange } = members[1];
        (!is_strange).then_some(Outcome {
            confidence: answer.confidence,
            correct: answer.class == label,
        })
    };
    let world = Vec::from_iter(
        tested
            .opinions()
            .into_iter()
            .zip(tested.labels())
            .map(outcome),
    );
    let target = Fraction::clamped(TARGET);
    let true_error = |seed| {
        let random = &mut candor_test_support::random(seed);
        let checks =
            (0..SpotChecks::for_target(target).worthwhile).map(|_| *world.choose(random).unwrap());
        let threshold = certify(&validation, &Vec::from_iter(checks), target)
            .ok()?
            .threshold;
        let accepted = Vec::from_iter(
            world
                .iter()
                .flatten()
                .filter(|one| one.confidence >= threshold),
        );
        Some(accepted.iter().filter(|one| !one.correct).count() as f64 / accepted.len() as f64)
    };
    let errors = Vec::from_iter((0..REDRAWS).filter_map(true_error));
    let failed = errors.iter().filter(|&&error| error > TARGET).count();
    println!(
        "    Of {REDRAWS} other draws of its spot checks, {} certify, and {failed} give a bound that fails",
        errors.len()
    );
}
