//! "None of these", on people whom the default model has never seen.

use serde_json::Value;

use crate::candor::{DEFAULT_RUN, json_lines, predict, read_json, succeed, test_pictures};

const PEOPLE: [&str; 5] = ["baby", "boy", "girl", "man", "woman"];

fn flagged(lines: &[Value]) -> f64 {
    let flagged = lines.iter().filter(|line| line["none_of_these"] == true);
    flagged.count() as f64 / lines.len() as f64
}

/// The share of pairs in which the stranger has the higher score.
fn auroc(strangers: &[Value], familiar: &[Value], score: fn(&Value) -> f64) -> f64 {
    let [strangers, familiar] =
        [strangers, familiar].map(|all| Vec::from_iter(all.iter().map(score)));
    let beaten = |high: &f64| familiar.iter().filter(|low| *low < high).count();
    strangers.iter().map(beaten).sum::<usize>() as f64 / (strangers.len() * familiar.len()) as f64
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_novelty_tells_cifar_100s_people_from_cifar_10s_test_images() {
    let cifar_100 = candor_test_support::real("cifar100/test");
    let folder = tempfile::tempdir().unwrap();
    for (number, picture) in test_pictures(&DEFAULT_RUN).enumerate() {
        picture
            .save(folder.path().join(format!("{number}.png")))
            .unwrap();
    }
    let familiar = json_lines(&succeed(predict(&DEFAULT_RUN).arg(folder.path())));
    let people = PEOPLE.map(|class| cifar_100.join(class));
    let people = json_lines(&succeed(predict(&DEFAULT_RUN).args(people)));
    assert_eq!((familiar.len(), people.len()), (2000, 500));

    let by_novelty = auroc(&people, &familiar, |line| line["novelty"].as_f64().unwrap());
    let by_doubt = auroc(&people, &familiar, |line| {
        -line["confidence"].as_f64().unwrap()
    });
    let [found, false_alarms] = [&people, &familiar].map(|lines| flagged(lines));
    println!(
        "AUROC {by_novelty:.3}, and {by_doubt:.3} by low confidence. Flagged: {found} of people, {false_alarms} of the others"
    );
    assert!(by_novelty > 0.85 && found > 0.5);
    // Three standard errors, from 800 validation and 2,000 test images.
    assert!((false_alarms - 0.05).abs() < 0.028);
    let reported = &read_json(&DEFAULT_RUN.join("results.json"))["none_of_these"];
    assert!((reported.as_f64().unwrap() - false_alarms).abs() < 0.002);
}
