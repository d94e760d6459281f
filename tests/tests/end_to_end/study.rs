use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use candor_calibration::metrics::BinCount;

use crate::candor::{TINY, candor, fail, predictions, said, succeed, tiny};
use crate::train::score;

const STUDY: &str =
    "title = '<b>Heads'\nrecipes = ['=1+1.toml', 'default']\nseeds = [3, 4]\nset.heads.count = 1";

fn study(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = candor();
    command
        .args(["study", "heads.toml"])
        .args(TINY)
        .args(arguments)
        .current_dir(folder);
    command
}

#[test]
fn cells_run_one_at_a_time_and_the_last_gathers_means_and_spreads() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, out) = (folder.path(), folder.path().join("runs/heads"));
    fs::write(folder.join("heads.toml"), STUDY).unwrap();
    fs::write(folder.join("=1+1.toml"), "heads.dropout = 0.5").unwrap();
    let [list, total] = said(&mut study(folder, &["--list"]));
    let columns = Vec::from_iter(list.lines().nth(2).unwrap().split('\t'));
    assert_eq!(
        (list.lines().count(), &columns[..2]),
        (4, &["2", "default, seed 3"][..])
    );
    assert!(
        columns[3].ends_with("B of memory") && columns[4].ends_with("B of disk"),
        "{list}"
    );
    assert!(total.contains("base models (2)"), "{total}");
    fail(
        &mut study(folder, &["--index=4"]),
        &["only the cells 0 to 3"],
    );
    fail(&mut study(folder, &["--out=."]), &["not a Candor study"]);

    assert_eq!(succeed(&mut study(folder, &["--index=2"])), "");
    assert!(!out.join("table.csv").exists());
    assert!(succeed(&mut study(folder, &["--gather"])).contains("default: one seed"));
    fail(
        &mut study(folder, &["--gather", "--set=heads.epochs=3"]),
        &["no finished cell"],
    );
    assert!(succeed(&mut study(folder, &[])).contains("of 2 seeds"));

    let mut table = csv::Reader::from_path(out.join("table.csv")).unwrap();
    let rows = Vec::from_iter(table.records().map(Result::unwrap));
    assert_eq!(
        (&rows[0][0], &table.headers().unwrap()[7]),
        ("'=1+1", "ece_sd")
    );
    let row = rows
        .iter()
        .find(|row| (&row[0], &row[1]) == ("default", "sl"))
        .unwrap();
    let [a, b] = [3, 4].map(|seed| {
        score(
            &out.join(format!("cells/default-seed-{seed}")),
            "sl",
            BinCount::default(),
        )
        .ece()
    });
    for (column, expected) in [(6, (a + b) / 2.0), (7, (a - b).abs() / 2_f64.sqrt())] {
        assert!((row[column].parse::<f64>().unwrap() - expected).abs() < 1e-12);
    }
    let report = fs::read_to_string(out.join("report.html")).unwrap();
    assert!(report.contains("&lt;b&gt;Heads") && report.matches("<svg").count() == 2);
}

#[test]
fn missing_data_or_weights_are_found_before_any_cell_is_trained() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let grid = "grid.base.backbone = ['resnet18', 'resnet34']";
    fs::write(folder.join("heads.toml"), grid).unwrap();
    for (arguments, cause) in [
        (&[][..], "For ResNet-34"),
        (&["--list", "--data=nowhere"], "no folder nowhere"),
        (
            &["--list", "--weights=none.safetensors"],
            "none.safetensors",
        ),
        (&["--set=seed=7"], "its list `seeds`"),
        (
            &["--list", "--weights=scratch", "--device=gpu"],
            "no GPU back end",
        ),
    ] {
        fail(&mut study(folder, arguments), &[cause]);
    }
    assert!(!folder.join("runs").exists());
}

#[test]
fn a_cell_that_diverges_does_not_stop_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let grid = "set.heads.count = 1\ngrid.heads.learning_rate = [1e30, 0.05]";
    fs::write(folder.path().join("heads.toml"), grid).unwrap();
    let table = fail(
        &mut study(folder.path(), &[]),
        &[
            "learning rate",
            "base.learning_rate",
            "these cells failed: 0",
        ],
    );
    assert!(table.contains("heads.learning_rate=0.05: one seed"));
    let report = fs::read_to_string(folder.path().join("runs/heads/report.html")).unwrap();
    assert!(report.contains("data.share = 0.05"));
}

#[test]
fn cells_in_several_processes_train_their_base_model_once() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(
        folder.join("heads.toml"),
        "head_seeds = [0, 1, 2]\nset.heads.count = 1",
    )
    .unwrap();
    let start = |index| {
        let mut cell = study(folder, &[&format!("--index={index}")]);
        cell.stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let logs = [0, 1, 2].map(start).map(|cell| {
        let output = cell.wait_with_output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{log}");
        log
    });
    let reuses = |task: &str| {
        let is_reuse = |line: &str| line.starts_with(task) && line.ends_with("reused");
        logs.iter().filter(|log| log.lines().any(is_reuse)).count()
    };
    assert_eq!(
        ["Training the base model", "Training head 1"].map(reuses),
        [2, 0],
        "{logs:?}"
    );

    assert!(succeed(&mut study(folder, &["--gather"])).contains("on one base model"));
    let table = fs::read_to_string(folder.join("runs/heads/table.csv")).unwrap();
    assert!(
        table.contains(",base,1,") && table.contains(",dll,3,"),
        "{table}"
    );
    fail(
        &mut study(folder, &["--list", "--set=heads.seed=7"]),
        &["head_seeds"],
    );

    // A run with a cache of its own gives the same answers.
    let alone = folder.join("alone");
    succeed(&mut tiny(&alone, &["heads.count=1", "heads.seed=2"]));
    let cell = |name: &str| folder.join("runs/heads/cells").join(name);
    let [first, last] = ["default-seed-0", "default-seed-0-head-seed-2"].map(cell);
    assert_eq!(predictions(&last, "dll"), predictions(&alone, "dll"));
    assert_eq!(predictions(&last, "base"), predictions(&first, "base"));
    assert_ne!(predictions(&last, "head-1"), predictions(&first, "head-1"));
}

#[test]
fn a_list_needs_no_download_and_its_disk_is_near_what_a_cell_takes() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let megabytes = |arguments: &[&str]| {
        let mut list = study(folder, &[&["--list"], arguments].concat());
        let list = succeed(list.env("CANDOR_CACHE_DIR", folder.join("downloads")));
        let disk = list.trim().rsplit('\t').next().unwrap();
        disk.strip_suffix(" MB of disk")
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    fs::write(folder.join("heads.toml"), "seeds = [0]").unwrap();
    let expected = megabytes(&[]);
    assert!(megabytes(&["--data=tiny-imagenet"]) > expected);
    assert!(!folder.join("downloads").exists());

    succeed(&mut study(folder, &[]));
    let found = bytes_in(&folder.join("runs")) as f64 / 1e6;
    assert!(
        (0.5..2.0).contains(&(expected / found)),
        "{expected} for {found}"
    );
}

fn bytes_in(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| bytes_in(&entry.unwrap().path())).sum(),
        Err(_) => fs::metadata(path).unwrap().len(),
    }
}
