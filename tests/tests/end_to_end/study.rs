use std::fs;
use std::path::Path;
use std::process::Command;

use candor_shared::metrics::BinCount;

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
