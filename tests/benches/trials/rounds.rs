//! Three rounds of review, with the true labels as the reviewer, beside as many labels that are spent at random.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candor_bundle::format::{HELD_OUT_FILE, MANIFEST_FILE};
use candor_bundle::held_out::HeldOutSummary;
use candor_bundle::integrity::Checksum;
use candor_bundle::manifest::Manifest;
use candor_calibration::abstention::{SpotChecks, certify};
use candor_calibration::metrics::Outcome;
use candor_calibration::probability::Fraction;
use candor_calibration::text::percent;
use candor_review::file::{self, Label, Reason, Row};
use candor_review::sorted::Sorted;
use rand::seq::IndexedRandom;
use serde_json::Value;

use crate::candor::{candor, json_lines, predict, read_json, succeed};
use crate::{Photo, copy, photos, workplace};

pub(crate) const REPEATS: u64 = 3;
const AT_FIRST: usize = 30;
const ROUNDS: usize = 3;
const INBOX: usize = 500;
/// The reviewer does every spot check, and has time for so many doubtful photos.
const DOUBTFUL: usize = 100;
const TARGET: f64 = 0.1;
const REDRAWS: u64 = 2000;

pub(crate) fn compare(trashnet: &Path, seed: u64) {
    let (folder, mut rest, mut sizes) = (
        workplace(&format!("rounds-{seed}")),
        photos(trashnet, seed),
        HashMap::new(),
    );
    let has_room = |(_, class): &mut Photo| {
        *sizes
            .entry(class.clone())
            .and_modify(|size| *size += 1)
            .or_insert(1)
            <= AT_FIRST
    };
    copy(
        &Vec::from_iter(rest.extract_if(.., has_room)),
        &folder.join("photos"),
    );
    let (inboxes, unseen) = rest.split_at(ROUNDS * INBOX);
    copy(unseen, &folder.join("unseen"));
    println!(
        "Draw {seed}, judged on {} photos that no round has",
        unseen.len()
    );
    let reviewed = &folder.join("reviewed");
    train(&folder, "photos", reviewed, &[]);
    report(&folder, reviewed, "At first");
    let random = &folder.join("random");
    copy(
        &photos(&folder.join("photos"), 0),
        &folder.join("more-photos"),
    );
    for file in walkdir::WalkDir::new(reviewed.join("cache"))
        .into_iter()
        .flatten()
        .filter(|file| file.file_type().is_file())
    {
        let copy = random.join(file.path().strip_prefix(reviewed).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file.path(), copy).unwrap();
    }

    let mut reviews = Vec::new();
    for (round, inbox) in (1..).zip(inboxes.chunks(INBOX)) {
        let (contents, labels) = review(reviewed, inbox);
        reviews.push(format!("review-{round}.csv"));
        fs::write(folder.join(&reviews[round - 1]), contents).unwrap();
        train(&folder, "photos", reviewed, &reviews);
        report(
            &folder,
            reviewed,
            &format!("Round {round}, {labels} labels by review"),
        );
        certify_again(reviewed, unseen);
        copy(&inbox[..labels], &folder.join("more-photos"));
        train(&folder, "more-photos", random, &[]);
        report(
            &folder,
            random,
            &format!("Round {round}, {labels} labels at random"),
        );
    }
}

/// As the page chooses them: spot checks from a folder that is in a random order, and then the least sure of those that are not accepted.
fn review(run: &Path, inbox: &[Photo]) -> (Vec<u8>, usize) {
    let classes: Vec<String> =
        serde_json::from_value(read_json(&run.join("results.json"))["classes"].take()).unwrap();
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

fn train(folder: &Path, data: &str, run: &Path, reviews: &[String]) {
    let mut command = candor();
    command
        .args([
            "train",
            "--data",
            data,
            &format!("--set=target_error={TARGET}"),
            "--set=bundle.parts=[]",
            "--set=encoder.size=224",
            "--out",
        ])
        .arg(run);
    succeed(
        command
            .args(reviews.iter().flat_map(|file| ["--reviewed", file]))
            .current_dir(folder),
    );
}

fn report(folder: &Path, run: &Path, title: &str) {
    let said = succeed(
        candor()
            .args(["evaluate", "--json", "--data=unseen", "--model"])
            .arg(run)
            .current_dir(folder),
    );
    let figures = json_lines(&said).remove(0);
    let share = |value: &Value| value.as_f64().map_or("none".to_owned(), percent);
    println!(
        "  {title}: {} right; accepted {}, and wrong among those {}",
        share(&figures["accuracy"]),
        share(&figures["abstention"]["coverage"]),
        share(&figures["abstention"]["error"])
    );
}

/// Certifies a round's model many times, on spot checks that are drawn from `world`, where each threshold's true error is known.
fn certify_again(run: &Path, world: &[Photo]) {
    let read = |file| fs::read(run.join("bundle").join(file)).unwrap();
    let manifest = Manifest::from_json(&read(MANIFEST_FILE)).unwrap();
    let validation =
        HeldOutSummary::from_file(HELD_OUT_FILE, &read(HELD_OUT_FILE), manifest.classes.len());
    let validation = validation
        .unwrap()
        .answered_as(manifest.postprocessor().judge(Sorted::method(&manifest)));
    let validation = Vec::from_iter(validation.into_iter().map(|image| Some(image?.1)));
    let answers = json_lines(&succeed(
        predict(run).args(world.iter().map(|(file, _)| file)),
    ));
    let outcome = |(answer, (_, class)): (&Value, &Photo)| {
        (answer["none_of_these"] == false).then(|| Outcome {
            confidence: Fraction::clamped(answer["confidence"].as_f64().unwrap()),
            correct: answer["label"] == **class,
        })
    };
    let (world, target) = (
        Vec::from_iter(answers.iter().zip(world).map(outcome)),
        Fraction::clamped(TARGET),
    );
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
