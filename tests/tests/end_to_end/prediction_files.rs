//! `score`, `calibrate` and `cascade`, on files from any model.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::candor::{candor, fail, succeed};

const HEADER: &str = "true_label,pred_label,confidence\n";

/// Files for commands to run beside.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = candor();
        command.args(line.split(' ')).current_dir(&self.0);
        command
    }

    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&succeed(self.command(line).arg("--json"))).unwrap()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn warnings(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[track_caller]
fn assert_close(found: &Value, expected: f64) {
    assert!(
        (found.as_f64().unwrap() - expected).abs() < 1e-6,
        "{found} for {expected}"
    );
}

#[test]
fn score_gives_figures_a_verdict_a_report_and_diagrams() {
    let sure = HEADER.to_owned() + &"0,0,0.9\n1,0,0.9\n".repeat(50);
    let honest = sure.replace("0.9", "0.5");
    let folder = Folder::with(&[("<i>.csv", &sure), ("honest.csv", &honest)]);
    let found = folder.json("score <i>.csv --against honest.csv --accept 0.8 --target-error 0.1");
    assert_eq!(
        (&found["rows"], &found["verdict"]),
        (&100.into(), &"overconfident".into())
    );
    for figure in [&found["ece"], &found["mce"], &found["difference"]["ece"]] {
        assert_close(figure, 0.4);
    }
    assert_eq!(found["error_bound"]["is_met"], false);
    assert_eq!(
        folder.json("score honest.csv --bins 3")["verdict"],
        "not-distinguishable"
    );

    let text = succeed(&mut folder.command("score <i>.csv --report report.html --svg charts"));
    assert!(
        text.contains("Overconfident. Its ECE is 40.0%") && text.contains("Noise floor"),
        "{text}"
    );
    let report = folder.read("report.html");
    assert!(report.contains("&lt;i&gt;.csv") && !report.contains("<i>"));
    for chart in ["reliability", "risk-coverage"] {
        let svg = folder.read(&format!("charts/{chart}.svg"));
        assert!(svg.starts_with("<svg") && svg.contains("<style>") && !svg.contains("var("));
    }
}

/// Logits 2 and 0, which are right three times in four.
fn with_logits(repeats: usize) -> String {
    "label,logit_cat,logit_dog,logit_eel\n".to_owned()
        + &"cat,2,0,-99\ncat,2,0,-99\ndog,0,2,-99\ncat,0,2,-99\n".repeat(repeats)
}

#[test]
fn calibrate_compares_what_the_files_allow_and_writes_what_it_scored() {
    let bare = HEADER.to_owned() + &"cat,cat,0.9\ndog,cat,0.8\n".repeat(20);
    let folder = Folder::with(&[
        ("a.csv", &with_logits(25)),
        ("b.csv", &with_logits(10)),
        ("c.csv", &with_logits(5)),
        ("bare.csv", &bare),
    ]);
    let methods = |found: &Value| {
        Vec::from_iter(
            found["methods"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["method"].as_str().unwrap().to_owned()),
        )
        .join(" ")
    };
    let all = folder
        .json("calibrate --fit a.csv --apply b.csv --out out.csv --certify c.csv --coverage 0.5");
    assert_eq!(
        methods(&all),
        "base temperature ets pts platt histogram isotonic assessor"
    );
    assert_eq!(all["method"], "assessor");
    assert_close(&all["conformal"]["covered"], 0.75);
    assert!(folder.read("out.csv").starts_with(
        "conformal_set,true_label,pred_label,confidence,prob_cat,prob_dog,prob_eel\ncat,cat,cat,0.7"
    ));
    assert_eq!(folder.json("score out.csv")["ece"], all["ece"]);

    let one = folder.json("calibrate --fit a.csv --apply b.csv --method temperature");
    assert_close(&one["temperature"], 2.0 / 3_f64.ln());
    assert_close(&one["ece"], 0.0);
    assert_eq!((&one["rows"], &one["accuracy"]), (&40.into(), &0.75.into()));
    assert_eq!(
        methods(&folder.json("calibrate --fit bare.csv --apply b.csv")),
        "base platt histogram isotonic"
    );

    fs::write(folder.path("zero.csv"), "label,prob_0,prob_1\n0,0,1").unwrap();
    let warnings = folder.warnings("calibrate --fit zero.csv --apply zero.csv");
    assert!(
        warnings.contains("exactly 0") && warnings.contains("may do harm"),
        "{warnings}"
    );
    let warnings = folder.warnings("calibrate --fit a.csv --apply b.csv");
    assert!(
        warnings.contains("no row of the class eel") && !warnings.contains("same rows"),
        "{warnings}"
    );
    assert!(
        folder
            .warnings("calibrate --fit a.csv --apply ./a.csv")
            .contains("hold the same rows")
    );
}

#[test]
fn calibrate_writes_predictions_for_rows_without_labels() {
    let folder = Folder::with(&[
        ("a.csv", &with_logits(5)),
        (
            "new.csv",
            "file,logit_cat,logit_dog,logit_eel\nx.png,0,2,-99",
        ),
    ]);
    succeed(
        &mut folder
            .command("calibrate --fit a.csv --apply new.csv --method isotonic --out out.csv"),
    );
    assert_eq!(
        folder.read("out.csv"),
        "file,pred_label,confidence\nx.png,dog,0.75\n"
    );
    fail(
        &mut folder.command("calibrate --fit a.csv --apply new.csv"),
        &["new.csv has no true labels"],
    );
}

#[test]
fn calibrate_writes_every_row_and_scores_those_that_have_a_label() {
    let some = "label,logit_cat,logit_dog,logit_eel\ncat,2,0,-99\n-1,0,2,-99\ncat,0,2,-99";
    let folder = Folder::with(&[("a.csv", &with_logits(5)), ("some.csv", some)]);
    let found =
        folder.json("calibrate --fit a.csv --apply some.csv --method isotonic --out out.csv");
    assert_eq!(
        (&found["rows"], &found["accuracy"]),
        (&2.into(), &0.5.into())
    );
    assert_eq!(
        folder.read("out.csv"),
        "true_label,pred_label,confidence\ncat,cat,0.75\n,dog,0.75\ncat,dog,0.75\n"
    );
}

#[test]
fn score_takes_no_bound_from_copies_and_says_when_it_cannot_tell() {
    let rows = String::from_iter((0..300).map(|row| format!("{}.png,0,0,0.99\n", row % 30)));
    let [named, unnamed] = ["file", "remark"].map(|heading| format!("{heading},{HEADER}{rows}"));
    let folder = Folder::with(&[("named.csv", &named), ("unnamed.csv", &unnamed)]);
    let line = |file| format!("score {file} --accept 0.9 --target-error 0.01");
    let bound = &folder.json(&line("named.csv"))["error_bound"];
    assert_eq!([&bound["accepted"], &bound["repeated_rows"]], [30, 270]);
    assert_eq!(bound["is_met"], false);
    assert!(
        folder
            .warnings(&line("named.csv"))
            .contains("270 of its rows repeat")
    );
    assert!(succeed(&mut folder.command(&line("unnamed.csv"))).contains("cannot tell"));
}

#[test]
fn flags_name_the_columns() {
    let folder = Folder::with(&[("a.csv", "Art;Antwort;Wert;x;y\n0;0;0,9;0,2;0,8")]);
    let accuracy =
        |flags| folder.json(&format!("score a.csv --label-column Art {flags}"))["accuracy"].clone();
    assert_eq!(
        accuracy("--prediction-column Antwort --confidence-column Wert"),
        1.0
    );
    assert_eq!(
        [
            accuracy("--score-columns x,y"),
            accuracy("--score-columns y,x")
        ],
        [0.0, 1.0]
    );
}

#[test]
fn cascade_routes_at_a_threshold_and_recommends_one_from_costs() {
    // The small model knows when it is wrong, and the large one never is.
    let small = HEADER.to_owned() + &"0,0,0.9\n0,0,0.9\n0,0,0.9\n1,0,0.6\n".repeat(50);
    let large = small.replace("1,0,0.6", "1,1,0.8");
    let folder = Folder::with(&[("small.csv", &small), ("large.csv", &large)]);
    let fixed = folder
        .json("cascade --threshold 0.3 --uncertainty paper --consensus last small.csv large.csv");
    assert_eq!(
        ["rows", "correct", "deferred_by_first"].map(|name| fixed[name].clone()),
        [200, 200, 50]
    );
    assert_close(&fixed["ece"], 0.125);

    let chosen = folder.json("cascade --costs 1,10 small.csv large.csv --svg .");
    assert_eq!(
        (&chosen["rows"], &chosen["accuracy"]),
        (&100.into(), &1.0.into())
    );
    let deferred = chosen["deferred_by_first"].as_f64().unwrap();
    assert!((15.0..35.0).contains(&deferred));
    assert_close(&chosen["cost"], 1.0 + deferred / 10.0);
    assert!(folder.read("accuracy-cost.svg").contains("Recommended"));
    let text = succeed(&mut folder.command("cascade --costs 10,10 small.csv large.csv"));
    assert!(
        text.contains("No cascade is cheaper than asking large.csv alone"),
        "{text}"
    );
}

#[test]
fn bad_input_gets_one_error_and_no_input_is_overwritten() {
    let [good, other, bad] =
        ["0,0,0.9", "1,0,0.9", "0,0,1.2"].map(|row| format!("{HEADER}1,1,0.7\n{row}"));
    let folder = Folder::with(&[
        ("good.csv", &good),
        ("plain", &good),
        ("other.csv", &other),
        ("bad.csv", &bad),
        ("three.csv", &with_logits(1)),
        ("two.csv", "label,logit_0,logit_1\n0,1,2"),
    ]);
    for (line, cause) in [
        (
            "score bad.csv",
            "bad.csv: row 2 (line 3): the confidence 1.2",
        ),
        ("score gone.csv", "gone.csv: No such file"),
        ("score plain --report ./plain", "plain is an input"),
        (
            "calibrate --fit good.csv --apply other.csv --out other.csv",
            "other.csv is an input",
        ),
        (
            "calibrate --fit gone.csv --apply gone.csv --out x --report ./x",
            "named for two outputs",
        ),
        (
            "calibrate --fit gone.csv --apply gone.csv --out plain/x.csv",
            "plain is a file, not a folder",
        ),
        ("score gone.csv --svg plain", "cannot write to plain"),
        (
            "calibrate --fit good.csv --apply other.csv --method assessor",
            "good.csv: assessor needs a logit",
        ),
        (
            "calibrate --fit three.csv --apply two.csv",
            "three.csv has 3 classes and two.csv has 2",
        ),
        (
            "calibrate --fit two.csv --apply two.csv --certify two.csv",
            "takes 9 certify",
        ),
        (
            "cascade --threshold 0.2 good.csv other.csv",
            "other.csv does not line up with good.csv: row 2",
        ),
        (
            "cascade --costs 0,22,4,26 good.csv good.csv",
            "one cost for each of the 2 files",
        ),
    ] {
        assert_eq!(fail(&mut folder.command(line), &[cause]), "");
    }
    for line in [
        "score good.csv --report other.csv",
        "calibrate --fit good.csv --apply other.csv --out gone/../good.csv",
    ] {
        assert_eq!(
            folder.command(line).output().unwrap().status.code(),
            Some(2)
        );
    }
    assert_eq!(
        [folder.read("good.csv"), folder.read("other.csv")],
        [good, other]
    );
}
