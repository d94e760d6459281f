//! `calibrate` for every class's probability, for two classes, and with a saved calibrator.

use std::fmt::Write;
use std::fs;

use candor_test_support::{assert_close, draw, logits, random};
use rand::RngExt;
use serde_json::Value;

use crate::browser::{Page, WebGpu};
use crate::candor::{TINY_RUN, fail, succeed};
use crate::prediction_files::Folder;

/// A tenth of the rows are spam, and the model's probability of that is too high.
fn spam(rows: usize, seed: u64) -> String {
    let (random, mut text) = (&mut random(seed), "y_true,y_prob\n".to_owned());
    for _ in 0..rows {
        let truth = random.random_range(0.0..0.95_f64).powi(6);
        writeln!(
            text,
            "{},{}",
            ["ham", "spam"][usize::from(random.random_bool(truth))],
            truth.powf(0.6)
        )
        .unwrap();
    }
    text
}

/// A model that is too fond of cats, with its columns in this order.
fn pets(rows: usize, seed: u64, order: [usize; 3]) -> String {
    const NAMES: [&str; 3] = ["cat", "dog", "eel"];
    let (random, mut text) = (
        &mut random(seed),
        format!(
            "label,{}\n",
            order
                .map(|class| format!("logit_{}", NAMES[class]))
                .join(",")
        ),
    );
    for _ in 0..rows {
        let mut values = [(); 3].map(|()| random.random_range(0.0..8.0));
        let label = draw(logits(&values).softmax().values(), random);
        values[0] += 1.5;
        writeln!(
            text,
            "{},{}",
            NAMES[label],
            order.map(|class| values[class].to_string()).join(",")
        )
        .unwrap();
    }
    text
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn one_column_is_asked_about_then_judged_corrected_and_written_for_both_classes() {
    let folder = Folder::with(&[
        ("fit.csv", &spam(8000, 0)),
        ("test.csv", &spam(2000, 1)),
        ("new.csv", "id,y_prob\na,0.55\n"),
    ]);
    fail(
        &mut folder.command("score test.csv"),
        &["test.csv", "--positive"],
    );
    assert!(
        succeed(&mut folder.command("score test.csv --positive spam"))
            .contains("The probability of “spam” is too high")
    );
    let json =
        folder.json("calibrate --fit fit.csv --apply test.csv --positive spam --save fit.json");
    let [before, after] = [&json["methods"][0]["positive"], &json["positive"]];
    assert!(
        number(&after["ece"]) < number(&before["ece"]) / 3.0
            && number(&after["brier"]) < number(&before["brier"])
    );
    assert_close(
        number(&after["mean_probability"]),
        number(&after["share"]),
        0.015,
    );
    assert_eq!(
        folder.json("calibrate --fit fit.csv --apply test.csv --positive spam --method isotonic")["method"],
        "binary-isotonic"
    );

    succeed(&mut folder.command("calibrate --load fit.json --apply new.csv --out out.csv"));
    let written = fs::read_to_string(folder.path("out.csv")).unwrap();
    assert!(
        written.starts_with("id,pred_label,confidence,prob_ham,prob_spam\na,ham,"),
        "{written}"
    );
}

#[test]
fn the_flag_corrects_a_class_whatever_the_columns_order_and_the_released_recommendation_stays() {
    let [fit, test, turned] = [
        pets(3000, 0, [0, 1, 2]),
        pets(3000, 1, [0, 1, 2]),
        pets(3000, 1, [2, 0, 1]),
    ];
    let folder = Folder::with(&[
        ("fit.csv", &fit),
        ("test.csv", &test),
        ("turned.csv", &turned),
    ]);
    let released = folder.json("calibrate --fit fit.csv --apply test.csv");
    assert_eq!(
        (&released["method"], &released["changed_answers"]),
        (&"assessor".into(), &0.into())
    );
    assert_eq!(released["miscalibrated_classes"][0]["class"], "cat");
    assert!(
        succeed(&mut folder.command("calibrate --fit fit.csv --apply test.csv"))
            .contains("--every-class")
    );

    let json = folder.json("calibrate --fit fit.csv --apply test.csv --every-class");
    assert!(
        json["miscalibrated_classes"].as_array().unwrap().is_empty()
            && number(&json["nll"]) < number(&released["nll"])
    );
    let line = "calibrate --fit fit.csv --apply turned.csv --every-class";
    assert_close(
        number(&folder.json(line)["nll"]),
        number(&json["nll"]),
        1e-12,
    );
    assert!(
        succeed(&mut folder.command(line))
            .contains("may change the predicted class, and did so in")
    );
    fail(
        &mut folder.command("calibrate --fit fit.csv --apply test.csv --method beta"),
        &["fit.csv", "is for two classes"],
    );
}

#[test]
fn a_saved_calibrator_keeps_its_sets_and_threshold_and_refuses_other_classes() {
    let [fit, certify, test] = [0, 1, 2].map(|seed| pets(2000, seed, [0, 1, 2]));
    let folder = Folder::with(&[
        ("fit.csv", &fit),
        ("certify.csv", &certify),
        ("test.csv", &test),
        ("other.csv", &test.replace("eel", "fox")),
    ]);
    let line = "calibrate --fit fit.csv --certify certify.csv --sets by-class --target-error 0.1";
    let direct = folder.json(&format!("{line} --apply test.csv --out direct.csv"));
    assert!(
        succeed(&mut folder.command(&format!("{line} --save fit.json")))
            .contains("at most 10.0% of them are wrong")
    );
    let loaded = folder.json("calibrate --load fit.json --apply test.csv --out loaded.csv");
    for field in ["method", "ece", "conformal", "threshold"] {
        assert!(
            direct[field] == loaded[field] && !loaded[field].is_null(),
            "{field}"
        );
    }
    assert!(number(&loaded["conformal"]["by_class"][0]["covered"]) > 0.85);
    let [direct, loaded] =
        ["direct.csv", "loaded.csv"].map(|name| fs::read_to_string(folder.path(name)).unwrap());
    assert!(direct == loaded && loaded.starts_with("conformal_set,decision,"));

    fail(
        &mut folder.command("calibrate --load fit.json --apply other.csv"),
        &["other.csv", "fit.json", "fox"],
    );
    fail(
        &mut folder.command("calibrate --load test.csv --apply other.csv"),
        &["test.csv", "not a calibrator"],
    );
    fail(
        &mut folder
            .command("calibrate --fit fit.csv --certify fit.csv --target-error 0.1 --save no.json"),
        &["nothing was fitted on"],
    );
    let saved = fs::read(folder.path("fit.json")).unwrap();
    fs::write(folder.path("fit.json"), &saved[..saved.len() / 2]).unwrap();
    fail(
        &mut folder.command("calibrate --load fit.json --apply test.csv"),
        &["fit.json", "damaged"],
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_page_asks_which_class_a_column_is_for_and_judges_its_probability() {
    let folder = Folder::with(&[("mail.csv", &spam(3000, 0))]);
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/yours");
    page.choose("results-files", &[folder.path("mail.csv")]);
    assert!(!page.text("notice").contains("--") && page.text("notice").contains("“spam”"));
    page.click("positive-choice", ":last-child");
    let given = page.text("positive-given");
    assert!(
        succeed(&mut folder.command("score mail.csv --positive spam")).contains(&given)
            && given.contains("is too high")
    );
    assert!(
        page.text("positive-corrected")
            .contains("no more than chance can explain")
    );
    let (_, chart) = page.download("positive-given-svg");
    assert!(
        String::from_utf8(chart)
            .unwrap()
            .contains("Probability too high")
    );
}
