//! Shift, against `candor predict` on the same corrupted images.

use candor_calibration::metrics::{Headline, Verdict};
use candor_images::corruption::{Corruption, Distortion};

use crate::browser::{Page, WebGpu, data};
use crate::candor::{
    DEFAULT_RUN, binned, bundled_predictions, json_lines, predict, read_json, succeed,
    test_pictures,
};

const SAMPLE: usize = 20;

/// The first test images with as much noise as the view starts with, as `predict` answers them.
fn spoiled(sample: usize) -> Vec<(usize, usize, f64)> {
    let results = read_json(&DEFAULT_RUN.join("results.json"));
    let classes = results["classes"].as_array().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let corruption = Corruption::default().with(Distortion::Noise, 30);
    for (seed, square) in (0..).zip(test_pictures(&DEFAULT_RUN).take(sample)) {
        let file = folder.path().join(format!("{seed:03}.png"));
        corruption.apply(&square, seed).save(file).unwrap();
    }
    let lines = json_lines(&succeed(predict(&DEFAULT_RUN).arg(folder.path())));
    let clean = bundled_predictions(&DEFAULT_RUN, "assessor");
    Vec::from_iter(lines.iter().zip(clean).map(|(line, (truth, ..))| {
        let class = classes.iter().position(|name| line["label"] == *name);
        (truth, class.unwrap(), line["confidence"].as_f64().unwrap())
    }))
}

#[test]
fn the_lessons_noise_makes_the_default_model_overconfident() {
    let clean = binned(&bundled_predictions(&DEFAULT_RUN, "assessor")[..200], 5);
    let spoiled = Headline::from(binned(&spoiled(200), 5));
    assert_eq!(spoiled.verdict, Verdict::Overconfident);
    assert!(spoiled.reliability.ece() > 2.0 * clean.ece());
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn corrupted_images_get_predicts_figures_and_a_run_can_be_cancelled() {
    let (clean, spoiled) = (
        bundled_predictions(&DEFAULT_RUN, "assessor"),
        spoiled(SAMPLE),
    );
    let page = Page::open(
        &DEFAULT_RUN,
        WebGpu::Missing,
        &format!("#/shift?sample={SAMPLE}"),
    );
    page.click("shift-run", "");
    page.assert_shows("shifted", &binned(&spoiled, 5), 1e-4);
    page.assert_shows("clean", &binned(&clean[..SAMPLE], 5), 1e-12);

    // Unspoiled, the bundle's pictures must give the recorded answers.
    page.set("noise", "0");
    page.find("shift-progress", "[data-done='6'][data-running=false]");
    page.click("shift-run", "");
    page.assert_shows("shifted", &binned(&clean[..SAMPLE], 5), 1e-4);

    page.go("#/shift?noise=0&sample=2000");
    page.click("shift-run", "");
    page.until("document.querySelector('[data-testid=shift-progress]').dataset.done > 100");
    page.click("shift-run", "");
    let done = || data(&page.find("shift-progress", "[data-running=false]"), "done");
    let stopped_at: usize = done().parse().unwrap();
    page.assert_shows("shifted", &binned(&clean[..stopped_at], 5), 1e-4);
    // The worker answers in turn, so after this photo nothing of the run can be left.
    page.go("#/?example=1");
    page.answer("example-1.png");
    page.go("#/shift?noise=0&sample=2000");
    assert!(done() == stopped_at.to_string() && stopped_at < 2000);
}
