//! Training with reviews, and monitoring the model.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use candor_bundle::integrity::Checksum;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::candor::{candor, copy_of_bundle, fail, json_lines, predict, read_json, said, succeed};
use crate::dinov2;
use crate::exported::Comparison;
use crate::photos::{add, evaluate, files_of, photo};

pub(crate) const COLOURS: [&str; 3] = ["red", "green", "blue"];

/// A model of red and green photos, in `runs/default` of a folder of its own.
pub(crate) struct Project(pub(crate) TempDir);

impl Project {
    pub(crate) fn new(settings: &[&str]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (class, name) in COLOURS[..2].iter().enumerate() {
            add(&project.at("photos"), name, class, 0..60);
        }
        succeed(project.train().args(settings));
        project
    }

    pub(crate) fn at(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn run(&self) -> PathBuf {
        self.at("runs/default")
    }

    pub(crate) fn train(&self) -> Command {
        let mut command = dinov2::train(self.0.path());
        command.args(["--set=target_error=0.1", "--set=bundle.parts=[]"]);
        // Some of these photos would pass for views of one object, and so change the counts.
        command.arg("--set=data.group_near_duplicates=false");
        command
    }

    pub(crate) fn results(&self) -> Value {
        read_json(&self.run().join("results.json"))
    }

    /// Puts so many photos of each colour into a folder, and numbers them from `first`.
    pub(crate) fn inbox(&self, name: &str, first: u64, sizes: [u64; 3]) -> PathBuf {
        for (class, size) in sizes.into_iter().enumerate() {
            add(&self.at(name), COLOURS[class], class, first..first + size);
        }
        self.at(name)
    }

    /// A review's rows for these photos of a folder.
    fn rows(
        &self,
        folder: &str,
        numbers: std::ops::Range<u64>,
        label: &str,
        reason: &str,
    ) -> String {
        let row = |number| {
            let file = format!("{folder}/{number}.png");
            let fingerprint = Checksum::of(&fs::read(self.at(&file)).unwrap()).sha256;
            format!("{file},{fingerprint},{label},{reason}\n")
        };
        numbers.map(row).collect()
    }

    fn review(&self, name: &str, rows: &[String]) {
        let text = format!("file,fingerprint,label,reason\n{}", rows.concat());
        fs::write(self.at(name), text).unwrap();
    }

    fn names(&self, split: &str) -> HashSet<String> {
        let files = files_of(&self.run(), split).into_iter();
        let name = |file: &Path| {
            file.strip_prefix(self.run().join("../.."))
                .unwrap()
                .display()
                .to_string()
        };
        files
            .map(|(file, _)| name(&file).replace('\\', "/"))
            .collect()
    }

    /// Its exit status with `--fail-on-alarm`, and its JSON.
    fn monitor(&self, arguments: &[&str]) -> (i32, Value) {
        let mut command = candor();
        command
            .args(["monitor", "--json", "--fail-on-alarm"])
            .args(arguments);
        let output = command.current_dir(&self.0).output().unwrap();
        let found = json_lines(&String::from_utf8(output.stdout).unwrap()).pop();
        let found = found.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
        (output.status.code().unwrap(), found)
    }
}

#[test]
fn doubtful_photos_only_train_and_each_model_is_certified_on_new_spot_checks() {
    let project = Project::new(&[]);
    let certified_first = project.names("certify");
    project.inbox("may", 100, [25, 70, 30]);
    project.review(
        "may.csv",
        &[
            project.rows("may/red", 100..122, "red", "spot check"),
            project.rows("may/green", 100..122, "green", "spot check"),
            project.rows("may/blue", 100..101, "(skipped)", "spot check"),
            project.rows("may/blue", 101..102, "(none of these)", "doubtful"),
            project.rows("may/green", 130..170, "green", "spot check"),
            project.rows("may/red", 122..125, "red", "doubtful"),
            project.rows("may/red", 124..125, "green", "doubtful"),
            project.rows("may/green", 122..125, "green", "doubtful"),
        ],
    );
    fs::copy(
        project.at("may/green/122.png"),
        project.at("photos/red/copy.png"),
    )
    .unwrap();
    for file in ["may/green/169.png", "may/red/122.png"] {
        fs::remove_file(project.at(file)).unwrap();
    }
    fs::copy(
        project.at("may/blue/129.png"),
        project.at("may/red/123.png"),
    )
    .unwrap();

    let told = said(project.train().args(["--reviewed", "may.csv"])).concat();
    let results = project.results();
    for (field, expected) in [
        ("doubtful", json!(3)),
        ("certifying", json!(84)),
        ("lost", json!(1)),
        ("certifying_without_class", json!(1)),
        ("none_of_these", json!(1)),
        ("missing", json!(["may/green/169.png", "may/red/122.png"])),
        ("changed", json!(["may/red/123.png"])),
        ("labelled_differently", json!(["may/red/124.png"])),
    ] {
        assert_eq!(results["audit"]["review"][field], expected, "{field}");
    }
    for words in [
        "may/red/122.png",
        "copy.png",
        "Beside the earlier model",
        "With 95% confidence",
    ] {
        assert!(told.contains(words), "{words} is not in: {told}");
    }
    assert_eq!(results["abstention"]["certify"]["mistakes"], 1);
    let spot_checks = project.names("certify");
    assert!(spot_checks.len() == 84 && spot_checks.iter().all(|file| file.starts_with("may/")));
    assert!(project.names("train").is_superset(&certified_first));

    // The same model again is no second attempt, but any other is.
    succeed(project.train().args(["--reviewed", "may.csv"]));
    assert_eq!(project.names("certify"), spot_checks);
    project.inbox("june", 200, [10, 10, 0]);
    let rows = ["red", "green"]
        .map(|name| project.rows(&format!("june/{name}"), 200..210, name, "spot check"));
    project.review("june.csv", &rows);
    let told = succeed(project.train().args(["--reviewed", "may.csv", "june.csv"]));
    let results = project.results();
    assert!(told.contains("20 new spot checks are too few"), "{told}");
    assert!(
        results["abstention"]["threshold"].is_null()
            && results["abstention"]["more_spot_checks"].as_u64() >= Some(13)
    );
    assert!(
        project.names("train").contains("may/red/100.png")
            && !project.names("train").contains("june/red/200.png")
    );

    let kept = project.run().join("certify-attempts/last-certified.zip");
    assert!(dinov2::accepted(predict(&kept).arg(project.at("june"))) > 10);

    // A doubtful photo's copy stays out of every other split when its review is not given.
    let [_, notes] = said(&mut project.train());
    assert!(notes.contains("learned from may.csv"), "{notes}");
    assert!(project.names("train").contains("photos/red/copy.png"));
    assert_eq!(project.results()["audit"]["review"]["certifying"], 0);
    succeed(project.train().args(["--reviewed", "may.csv"]));
    assert_eq!(
        project.names("certify"),
        spot_checks,
        "the certified model can be had again"
    );
}

#[test]
fn wrong_labels_give_a_model_that_is_called_worse() {
    let project = Project::new(&[]);
    project.inbox("may", 100, [260, 20, 0]);
    project.review(
        "may.csv",
        &[
            project.rows("may/red", 100..120, "red", "spot check"),
            project.rows("may/green", 100..120, "green", "spot check"),
            project.rows("may/red", 120..360, "green", "doubtful"),
        ],
    );
    let said = succeed(project.train().args(["--reviewed", "may.csv"]));
    let comparison = &project.results()["comparison"];
    assert!(
        said.contains("The new model is worse") && comparison["verdict"] == "worse",
        "{said}"
    );
    assert!(
        comparison["images"] == 40 && comparison["accuracy"]["before"] == 1.0,
        "{comparison}"
    );
}

#[test]
fn monitoring_tells_an_unchanged_inbox_from_new_shares_strange_photos_and_a_broken_bound() {
    let project = Project::new(&[]);
    project.inbox("all/2026-05-01", 100, [60, 60, 0]);
    project.inbox("all/2026-06-01", 200, [20, 20, 40]);
    project.inbox("skewed/2026-05", 300, [95, 5, 0]);
    let (status, found) = project.monitor(&["all/2026-05-01"]);
    assert!(
        status == 0 && found["drift"] == false && found["bound"].is_null(),
        "{found}"
    );

    let (status, found) = project.monitor(&["--correct-shares=corrected.csv", "skewed"]);
    assert!(
        status == 3 && found["only_shares_changed"] == true,
        "{found}"
    );
    assert!(
        found["notes"]
            .to_string()
            .contains("needs certifying again")
    );
    assert_eq!(
        fs::read_to_string(project.at("corrected.csv"))
            .unwrap()
            .lines()
            .count(),
        101
    );
    fs::create_dir(project.at("dark")).unwrap();
    for number in 0..30 {
        let mut pixels = photo(number % 2, 400 + number as u64);
        pixels.iter_mut().for_each(|value| *value /= 2);
        pixels
            .save(project.at(&format!("dark/{number}.png")))
            .unwrap();
    }
    assert!(
        project.monitor(&["dark"]).1["reasons"]
            .to_string()
            .contains(r#""kind":"brightness""#)
    );
    project.inbox("skewed/2026-06", 300, [0, 0, 6]);
    assert_eq!(project.monitor(&["skewed"]).1["only_shares_changed"], false);

    let (status, found) =
        project.monitor(&["--report=all.html", "--correct-shares=none.csv", "all"]);
    assert!(
        status == 3 && found["dates"][0]["drift"] == false && found["dates"][1]["drift"] == true,
        "{found}"
    );
    let strangest = found["strangest"].as_array().unwrap();
    assert!(
        strangest
            .iter()
            .all(|photo| photo["file"].as_str().unwrap().contains("blue"))
    );
    let report = fs::read_to_string(project.at("all.html")).unwrap();
    assert!(
        report.contains("Over time") && report.contains("<svg") && !project.at("none.csv").exists()
    );

    let checks = |colour: &str, numbers, label| {
        project.rows(
            &format!("all/2026-05-01/{colour}"),
            numbers,
            label,
            "spot check",
        )
    };
    project.review("1.csv", &[checks("red", 100..110, "red")]);
    project.review(
        "2.csv",
        &[
            checks("red", 110..140, "red"),
            checks("green", 100..140, "green"),
        ],
    );
    project.review("3.csv", &[checks("red", 140..160, "(skipped)")]);
    // Without the run's folder it cannot tell which photos the model has seen.
    let bare = copy_of_bundle(&project.run());
    let (_, found) = project.monitor(&[
        "--model",
        bare.path().to_str().unwrap(),
        "--reviewed=2.csv",
        "all/2026-05-01",
    ]);
    assert_eq!(found["bound"]["standing"], "undecided");
    let mut arguments = vec!["all/2026-05-01"];
    for (review, expected) in [
        ("1.csv", "undecided"),
        ("2.csv", "confirmed"),
        ("3.csv", "broken"),
    ] {
        arguments.extend(["--reviewed", review]);
        let (status, found) = project.monitor(&arguments);
        assert_eq!(found["bound"]["standing"], expected, "{found}");
        assert_eq!(
            [status == 3, found["bound"]["more_spot_checks"].is_u64()],
            [expected == "broken", expected == "undecided"]
        );
    }
}

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn a_class_whose_own_target_cannot_be_certified_goes_to_review_until_it_is() {
    let project = Project::new(&["--set=class_targets.red=0.03"]);
    let inbox = project.inbox("inbox", 100, [3, 3, 0]);
    let photos = [
        "red/100.png",
        "red/101.png",
        "green/100.png",
        "green/101.png",
    ]
    .map(|file| inbox.join(file));
    let accepted = || {
        let comparison = Comparison::new(&project.run(), &[], &photos);
        let lines = comparison.assert_same().expected.iter();
        let lines = lines.filter(|line| line["decision"] == "accepted");
        HashSet::<String>::from_iter(lines.map(|line| line["label"].as_str().unwrap().to_owned()))
    };
    assert!(!accepted().contains("red"));
    project.inbox("new", 200, [150, 60, 0]);
    succeed(
        candor()
            .args(["certify", "--data=new"])
            .current_dir(&project.0),
    );
    assert_eq!(accepted().len(), 2);
    assert_eq!(
        project.monitor(&["inbox"]).1["reference"]["images"]
            .as_u64()
            .map(|images| images > 150),
        Some(true)
    );

    // Of the answers that say red 12% are wrong, and of all answers 4%.
    project.inbox("checked", 500, [66, 150, 0]);
    add(&project.at("checked"), "green", 0, 900..909);
    assert_eq!(
        evaluate(&project.run(), &project.at("checked"))["abstention"]["standing"],
        "broken"
    );
    assert_eq!(
        read_json(&project.run().join("bundle/manifest.json"))["format_version"],
        3
    );
    fail(
        project.train().arg("--set=class_targets.rde=0.03"),
        &["rde", "red"],
    );
}
