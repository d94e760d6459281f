//! From a folder of photos to answers that are accepted or sent to review.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::browser::{Page, WebGpu};
use crate::candor::{
    candor, copy_of_bundle, edit_manifest, fail, json_lines, predict, read_json, succeed,
};
use crate::parity::assert_matches_predict;

/// Windows allows no `<` in a name.
const MARKUP: &str = if cfg!(windows) {
    "&lt"
} else {
    "<img src=x onerror=alert(1)>"
};
pub(crate) const CLASSES: [&str; 3] = ["=1+1", MARKUP, "crème brûlée"];
const QUICK: [&str; 6] = [
    "--set=target_error=0.1",
    "--set=base.input_size=32",
    "--set=base.stored_views=800",
    "--set=base.min_steps=0",
    "--set=heads.count=1",
    "--set=metamodels.min_steps=0",
];

/// Random blotches, mostly in the class's own colour.
pub(crate) fn photo(class: usize, number: u64) -> RgbImage {
    let mut random = StdRng::seed_from_u64(number * 3 + class as u64);
    let mut value = |channel| random.random_range(0..128) + 127 * u8::from(channel == class);
    let blotches = RgbImage::from_fn(12, 12, |_, _| Rgb([0, 1, 2].map(&mut value)));
    imageops::resize(&blotches, 40, 32, FilterType::Triangle)
}

/// Photos that look like `class`, in the folder `label`.
pub(crate) fn add(folder: &Path, label: &str, class: usize, numbers: std::ops::Range<u64>) {
    fs::create_dir_all(folder.join(label)).unwrap();
    for number in numbers {
        let file = folder.join(label).join(format!("{number}.png"));
        photo(class, number).save(file).unwrap();
    }
}

pub(crate) fn train(folder: &Path) -> Command {
    let mut command = candor();
    command
        .args(["train", "--data", "photos"])
        .args(QUICK)
        .current_dir(folder);
    command
}

/// The photos, the run, and what training said on standard error.
pub(crate) static TRAINED: LazyLock<(PathBuf, PathBuf, String)> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("photos");
    let photos = folder.join("photos");
    fs::remove_dir_all(&folder).ok();
    for (class, (name, size)) in CLASSES.into_iter().zip([250, 250, 60]).enumerate() {
        add(&photos, name, class, 0..size);
    }
    add(&photos, CLASSES[0], 1, 900..904);
    fs::write(photos.join(CLASSES[0]).join("broken.jpg"), "").unwrap();
    let output = train(&folder).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    (photos, folder.join("runs/default"), said)
});

pub(crate) fn evaluate(run: &Path, folder: &Path) -> Value {
    let mut command = candor();
    command
        .args(["evaluate", "--json", "--model"])
        .arg(run)
        .arg("--data")
        .arg(folder);
    json_lines(&succeed(&mut command)).remove(0)
}

pub(crate) fn files_of(run: &Path, split: &str) -> Vec<(PathBuf, String)> {
    let rows = csv::Reader::from_path(run.join("splits.csv"))
        .unwrap()
        .into_deserialize();
    let rows = rows
        .map(Result::<[String; 4], _>::unwrap)
        .filter(|row| row[2] == split);
    let file =
        |[file, label, ..]: [String; 4]| (run.join("../..").join(file), label.replace("'=", "="));
    rows.map(file).collect()
}

#[test]
fn training_says_what_it_chose_and_audits_as_the_command_does() {
    let (photos, run, said) = &*TRAINED;
    for words in [
        "recipe photos",
        "broken.jpg: the file is empty",
        "at 32 px",
        "will take roughly",
        "too small to judge",
        "bundle.pictures=false",
    ] {
        assert!(said.contains(words), "{words} is not in {said}");
    }
    let audit = succeed(
        candor()
            .args(["audit", "--json", "--recipe=photos", "photos"])
            .current_dir(photos.join("..")),
    );
    assert_eq!(
        json_lines(&audit)[0],
        read_json(&run.join("results.json"))["audit"]
    );
}

#[test]
fn the_report_shows_the_planted_wrong_labels_and_names_stay_text() {
    let (_, run, _) = &*TRAINED;
    let results = read_json(&run.join("results.json"));
    let suspects = results["suspect_labels"].as_array().unwrap();
    let certify = files_of(run, "certify");
    for file in (900..904).map(|planted| format!("{planted}.png")) {
        let is_it = |suspect: &&Value| suspect["file"].as_str().unwrap().ends_with(&file);
        let is_shown = !certify.iter().any(|(path, _)| path.ends_with(&file));
        let suggested = suspects
            .iter()
            .find(is_it)
            .map(|suspect| &suspect["suggested"]);
        assert_eq!(suggested, is_shown.then_some(&CLASSES[1].into()));
    }
    let report = fs::read_to_string(run.join("report.html")).unwrap();
    assert!(report.contains("Confusion matrix") && !report.contains(MARKUP));
    assert_eq!(
        report.matches("src=\"data:image/jpeg").count(),
        suspects.len()
    );
}

#[test]
fn predicts_decisions_give_the_published_bound_coverage_and_confusion() {
    let (_, run, _) = &*TRAINED;
    let results = read_json(&run.join("results.json"));
    let abstention = &results["abstention"];
    let threshold = abstention["threshold"].as_f64().unwrap();
    assert!(abstention["certify"]["bound"].as_f64().unwrap() <= 0.1);
    for (split, published) in [("certify", &abstention["certify"]), ("test", abstention)] {
        let files = files_of(run, split);
        let lines = json_lines(&succeed(
            predict(run).args(files.iter().map(|(file, _)| file)),
        ));
        let (mut accepted, mut mistakes) = (0, 0);
        for (line, (_, label)) in lines.iter().zip(&files) {
            let is_sure =
                line["confidence"].as_f64().unwrap() >= threshold && line["none_of_these"] == false;
            assert_eq!(
                line["decision"],
                if is_sure { "accepted" } else { "review" }
            );
            accepted += u64::from(is_sure);
            mistakes += u64::from(is_sure && line["label"] != **label);
        }
        assert_eq!(
            [&published["accepted"], &published["mistakes"]],
            [accepted, mistakes]
        );
        if split == "test" {
            assert_eq!(abstention["coverage"], accepted as f64 / files.len() as f64);
            for class in results["per_class"].as_array().unwrap() {
                for (answer, images) in class["answered_as"].as_object().unwrap() {
                    let is_counted = |(line, (_, label)): &(&Value, &(_, String))| {
                        line["label"] == **answer && class["class"] == **label
                    };
                    assert_eq!(*images, lines.iter().zip(&files).filter(is_counted).count());
                }
            }
        }
    }
}

#[test]
fn none_of_these_and_a_model_with_no_threshold_go_to_review() {
    let (photos, run, _) = &*TRAINED;
    let decisions = |edit: fn(&mut Value)| {
        let copy = copy_of_bundle(run);
        edit_manifest(copy.path(), edit);
        let lines = json_lines(&succeed(predict(copy.path()).arg(photos.join(CLASSES[2]))));
        lines
            .iter()
            .filter(|line| line["decision"] == "accepted")
            .count()
    };
    assert!(decisions(|_| ()) > 0);
    assert_eq!(
        decisions(|manifest| manifest["members"][0]["calibration"]["novelty_threshold"] = 0.into()),
        0
    );
    assert_eq!(
        decisions(|manifest| manifest["decision"]["abstention"] = Value::Null),
        0
    );
}

#[test]
fn csv_has_the_same_answers_as_json_and_no_formula() {
    let (photos, run, _) = &*TRAINED;
    let table = |format: &[&str]| {
        let mut command = candor();
        command
            .args(["predict", "--model"])
            .arg(run)
            .args(format)
            .arg("=1+1/7.png");
        succeed(command.current_dir(photos))
    };
    let json = &json_lines(&table(&["--json"]))[0];
    let decision = json["decision"].as_str().unwrap();
    let expected = format!(
        "file,label,confidence,decision,none_of_these\n'=1+1/7.png,'=1+1,{},{decision},{}\n",
        json["confidence"], json["none_of_these"]
    );
    assert_eq!(table(&["--csv"]), expected);
    let mut with_a_bad_file = candor();
    with_a_bad_file
        .args(["predict", "--csv", "gone.png", "--model"])
        .arg(run);
    assert!(fail(&mut with_a_bad_file, &["gone.png"]).ends_with("\ngone.png,,,unreadable,\n"));
    assert!(table(&["--csv", "--coverage=0.5"]).contains("none_of_these,set\n"));
    assert!(table(&[]).lines().nth(1).unwrap().contains(decision));
}

#[test]
fn evaluate_tells_a_bound_that_holds_from_one_that_is_broken() {
    let (photos, run, _) = &*TRAINED;
    let [alike, swapped] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    // One class is missing and one is new, so positions would mislead.
    add(alike.path(), CLASSES[1], 1, 1000..1080);
    add(alike.path(), "CRÈME BRÛLÉE", 2, 1000..1020);
    add(alike.path(), "0 new", 0, 1000..1002);
    fs::write(alike.path().join(CLASSES[1]).join("zero.png"), "").unwrap();
    let found = evaluate(run, alike.path());
    assert_eq!(
        [
            &found["rows"],
            &found["unknown_images"],
            &found["seen_images"]
        ],
        [100, 2, 0]
    );
    assert!(
        found["accuracy"].as_f64() > Some(0.95)
            && found["unreadable"][0]["cause"] == "the file is empty"
    );
    assert_eq!(found["abstention"]["standing"], "confirmed");

    add(swapped.path(), CLASSES[0], 1, 1000..1040);
    let found = evaluate(run, swapped.path());
    assert_eq!(
        [&found["abstention"]["standing"], &found["verdict"]],
        ["broken", "overconfident"]
    );

    let found = evaluate(run, photos);
    let unseen = files_of(run, "test").len();
    assert_eq!(found["seen_images"], 564 - unseen);
    assert!(found["abstention"]["independent"].as_u64().unwrap() <= unseen as u64);
}

#[test]
fn a_few_photos_train_with_no_threshold_but_not_with_many_unreadable() {
    let folder = tempfile::tempdir().unwrap();
    let photos = folder.path().join("photos");
    for class in [0, 2] {
        add(&photos, CLASSES[class], class, 0..12);
    }
    // Six epochs of so few photos would be six steps.
    let said = succeed(train(folder.path()).arg("--set=base.min_steps=48"));
    assert!(
        said.contains("every answer for review") && said.contains("Add more photos"),
        "{said}"
    );
    let run = folder.path().join("runs/default");
    assert_eq!(
        read_json(&run.join("results.json"))["abstention"]["threshold"],
        Value::Null
    );

    for number in 0..4 {
        fs::write(photos.join(format!("{}/{number}x.heic", CLASSES[0])), "?").unwrap();
    }
    fail(
        &mut train(folder.path()),
        &["photos: 4 of its 28 image files", "*.heic"],
    );
}

#[test]
fn a_bound_that_the_test_images_break_is_never_stated_as_if_it_held() {
    let folder = tempfile::tempdir().unwrap();
    for (class, name) in CLASSES[..2].iter().enumerate() {
        add(&folder.path().join("photos/train"), name, class, 0..200);
        add(
            &folder.path().join("photos/test"),
            name,
            1 - class,
            200..220,
        );
    }
    assert!(succeed(&mut train(folder.path())).contains("its own test images broke that bound"));
    let run = folder.path().join("runs/default");
    let output = predict(&run)
        .arg(run.join("bundle/example-1.png"))
        .output()
        .unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("Do not rely on that")
    );
}

#[test]
fn the_photos_can_be_left_out_of_the_bundle_and_the_report() {
    let run = tempfile::tempdir().unwrap();
    let mut command = train(&TRAINED.0.join(".."));
    succeed(
        command
            .args(["--set=bundle.pictures=false", "--out"])
            .arg(run.path()),
    );
    let mut files = fs::read_dir(run.path().join("bundle")).unwrap();
    assert!(files.all(|file| image::ImageFormat::from_path(file.unwrap().path()).is_err()));
    let report = fs::read_to_string(run.path().join("report.html")).unwrap();
    assert!(report.contains("900.png") && !report.contains("data:image"));
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_page_answers_and_decides_as_predict_does() {
    let (photos, run, _) = &*TRAINED;
    let output = predict(run).arg(photos).output().unwrap();
    let lines = json_lines(&String::from_utf8(output.stdout).unwrap());
    let page = Page::open(run, WebGpu::Missing, "");
    for (decision, words) in [("accepted", "Accepted"), ("review", "For review")] {
        let line = lines
            .iter()
            .find(|line| line["decision"] == decision && line["none_of_these"] == false)
            .unwrap();
        let photo = Path::new(line["file"].as_str().unwrap());
        page.upload(photo);
        assert_matches_predict(&page, run, photo);
        assert_eq!(page.text("decision"), words);
    }
}

#[cfg(unix)]
#[test]
fn a_name_cannot_send_escape_codes_to_the_terminal() {
    let ((_, run, _), folder) = (&*TRAINED, tempfile::tempdir().unwrap());
    for name in ["\x1b[31mred", "bell\x07", CLASSES[0]] {
        add(folder.path(), name, 0, 0..2);
        fs::write(folder.path().join(name).join("empty.png"), "").unwrap();
    }
    let model = run.to_str().unwrap();
    for arguments in [
        &["audit"][..],
        &["predict", "--model", model],
        &["evaluate", "--model", model, "--data"],
    ] {
        // It makes standard error pass codes on, as it does to a terminal.
        let output = candor()
            .env("CLICOLOR_FORCE", "1")
            .args(arguments)
            .arg(folder.path())
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("[31mred") && !text.contains(['\x1b', '\x07']),
            "{text:?}"
        );
    }
}
