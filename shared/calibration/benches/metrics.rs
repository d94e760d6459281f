//! Times our metrics on the predictions that `peer.py` has just timed torchmetrics on. Run `cargo xtask bench`.

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::time::Instant;

use candor_calibration::files::PredictionFile;
use candor_calibration::metrics::{BinCount, Headline, Reliability, Scorecard};
use candor_calibration::text::count;
use serde::Deserialize;

#[derive(Deserialize)]
struct Peer {
    file: String,
    repeats: usize,
    ece: f64,
    ece_seconds: f64,
    every_figure_seconds: f64,
}

fn median_seconds<T>(repeats: usize, work: impl Fn() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    let mut times = Vec::from_iter((0..repeats).map(time));
    *times.select_nth_unstable_by(repeats / 2, f64::total_cmp).1
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some(folder) = candor_test_support::folder("CANDOR_PEER_DATA") else {
        return Ok(());
    };
    let peers: Vec<Peer> = serde_json::from_slice(&fs::read(folder.join("peer.json"))?)?;
    for peer in peers {
        let file = PredictionFile::read(&fs::read(folder.join(&peer.file))?, None)?;
        let (labels, bins) = (file.true_labels()?, BinCount::default());
        let mut matrix = Vec::new();
        for scores in file.rows.iter().flat_map(|row| &row.scores) {
            matrix.extend(scores.probabilities().values().iter().map(|&p| p as f32));
        }
        let binned = || Reliability::of_probabilities(black_box(&matrix), labels, bins);
        println!(
            "\n{} × {}: our ECE is {:.6}, and torchmetrics' {:.6}",
            count(labels.len()),
            file.classes.len(),
            binned()?.ece(),
            peer.ece
        );
        let report = |task: &str, ours: f64, theirs: f64| {
            println!(
                "{task:44} {:8.2} ms against {:8.2} ms: {:.2} times its speed",
                ours * 1e3,
                theirs * 1e3,
                theirs / ours
            );
        };
        let ece = median_seconds(peer.repeats, || binned().map(|bins| bins.ece()));
        report("ECE", ece, peer.ece_seconds);
        let headline = median_seconds(peer.repeats, || binned().map(Headline::from));
        report(
            "With intervals and the noise floor",
            headline,
            peer.ece_seconds,
        );
        let scorecard = median_seconds(peer.repeats, || Scorecard::new(&file.rows, labels, bins));
        report(
            "Every figure, against the seven that it has",
            scorecard,
            peer.every_figure_seconds,
        );
    }
    Ok(())
}
