use std::fs;
use std::path::Path;
use std::process::Command;

use candor_calibration::metrics::BinCount;

use crate::candor::{TINY, candor, fail, succeed};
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
    assert_eq!(
        succeed(&mut study(folder, &["--list"])).lines().nth(2),
        Some("2\tdefault, seed 3")
    );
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
        &["learning rate", "these cells failed: 0"],
    );
    assert!(table.contains("heads.learning_rate=0.05: one seed"));
    let report = fs::read_to_string(folder.path().join("runs/heads/report.html")).unwrap();
    assert!(report.contains("data.share = 0.05"));
}
