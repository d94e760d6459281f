//! A visitor's own predictions and bundles.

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
    assert!(
        page.text("error")
            .starts_with("sl.csv does not line up with base.csv")
    );
    page.choose("results-files", &files);
    page.assert_shows("a", &binned(&predictions(&DEFAULT_RUN, "base"), 15), 1e-12);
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
