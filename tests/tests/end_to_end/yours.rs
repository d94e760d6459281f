//! A visitor's own predictions and bundles.

use std::fmt::Write;
use std::fs;

use crate::browser::{DROP, Page, WebGpu};
use crate::candor::{
    DEFAULT_RUN, TINY_RUN, binned, bundled_predictions, candor, json_lines, predictions, succeed,
};
use crate::parity::assert_matches_predict;

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn prediction_files_and_a_bundle_open_in_the_same_views() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/lessons");
    let files = ["base", "sl"].map(|method| DEFAULT_RUN.join(format!("predictions/{method}.csv")));
    page.until("document.querySelector('.lessons')");
    page.hand_in(&files[1], DROP);
    page.assert_shows("a", &binned(&predictions(&DEFAULT_RUN, "sl"), 15), 1e-12);

    page.go("#/yours");
    page.choose(
        "results-files",
        &[&files[0], &TINY_RUN.join("predictions/sl.csv")],
    );
    assert!(page.text("error").contains(".csv does not line up with "));
    page.choose("results-files", &files);
    // The less accurate one comes first.
    let right = |method| {
        predictions(&DEFAULT_RUN, method)
            .iter()
            .filter(|row| row.0 == row.1)
            .count()
    };
    let mut methods = ["base", "sl"];
    methods.sort_by_key(|&method| right(method));
    let files = methods.map(|method| DEFAULT_RUN.join(format!("predictions/{method}.csv")));
    page.assert_shows(
        "a",
        &binned(&predictions(&DEFAULT_RUN, methods[0]), 15),
        1e-12,
    );
    page.go("#/cascade?run=yours.2");
    let native = &json_lines(&succeed(
        candor()
            .args(["cascade", "--json", "--threshold=0.2"])
            .args(&files),
    ))[0];
    page.assert_value("cascade-ece", native["ece"].as_f64().unwrap(), 1e-12);
    page.go("#/shift?run=yours.2");
    page.find("lacking", "");

    page.go("#/yours");
    let bundle = fs::read_dir(DEFAULT_RUN.join("bundle")).unwrap();
    page.choose(
        "results-files",
        &Vec::from_iter(bundle.map(|file| file.unwrap().path())),
    );
    page.assert_shows(
        "b",
        &binned(&bundled_predictions(&DEFAULT_RUN, "assessor"), 15),
        1e-12,
    );
    page.go("#/?run=yours.3&example=2");
    assert_matches_predict(
        &page,
        &DEFAULT_RUN,
        &DEFAULT_RUN.join("bundle/example-2.png"),
    );

    page.reload();
    assert!(page.text("error").contains("does not store your files"));
    assert!(!page.text("error").contains("Reload"));
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn two_files_make_one_cascade_together_or_in_turn_and_its_order_can_change() {
    const STOPS: &str = "document.querySelector('[data-testid=flow]')?.textContent";
    let (page, folder) = (
        Page::open(&TINY_RUN, WebGpu::Missing, "#/yours"),
        tempfile::tempdir().unwrap(),
    );
    let [large, small] = [("large", "dog,dog,0.9"), ("small", "dog,cat,0.6")].map(|(size, row)| {
        let file = folder
            .path()
            .join(format!("experiment-2026-validation-predictions-{size}.csv"));
        fs::write(
            &file,
            format!("true_label,pred_label,confidence\ncat,cat,0.9\n{row}"),
        )
        .unwrap();
        file
    });
    page.choose("results-files", &[&large, &small]);
    page.find("a-ece", "");
    page.use_menu("Cascade");
    page.until(&format!("/small… answers.*large… answers/.test({STOPS})"));

    page.use_menu("Import");
    page.click("start-again", "");
    // A file of other rows comes between them.
    for (file, run) in [
        (&large, 2),
        (&TINY_RUN.join("predictions/sl.csv"), 3),
        (&small, 4),
    ] {
        page.hand_in(file, DROP);
        page.until(&format!("location.hash.includes('run=yours.{run}')"));
    }
    page.use_menu("Cascade");
    page.assert_value("cost", 1.5, 0.0);
    assert_eq!(page.count("[data-testid=run] [value='yours.2']"), 0);
    page.click("earlier-2", "");
    page.until(&format!("/large… answers.*small… answers/.test({STOPS})"));
    page.assert_value("cost", 1.0, 0.0);
    // Those files cannot answer a photo, so the site's own model does.
    page.use_menu("Try");
    page.find("backend", "");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn twenty_thousand_rows_of_a_hundred_logits_get_temperature_scaling() {
    let (page, folder) = (
        Page::open(&TINY_RUN, WebGpu::Missing, "#/yours"),
        tempfile::tempdir().unwrap(),
    );
    let mut table = (0..100).fold("true_label".to_owned(), |header, class| {
        format!("{header},logit_{class}")
    });
    // Each answer is 99.9% sure, and three in four are right.
    for row in 0..20_000 {
        let answer = row % 100;
        let label = (answer + usize::from(row / 100 % 4 == 0)) % 100;
        write!(
            table,
            "\n{label}{},12{}",
            ",0".repeat(answer),
            ",0".repeat(99 - answer)
        )
        .unwrap();
    }
    fs::write(folder.path().join("logits.csv"), table).unwrap();
    page.choose("results-files", &[folder.path().join("logits.csv")]);
    page.assert_value("a-ece", 0.25, 1e-3);
    page.find("b", " [value=temperature]:checked");
    page.assert_value("b-ece", 0.0, 0.01);
}
