//! The page answers from the first member at once, and ends on the answer that `predict` gives.

use std::fs;

use crate::browser::{Page, WebGpu, data};
use crate::candor::{
    binned, bundled_predictions, copy_of_bundle, edit_manifest, json_lines, predict, read_json,
    succeed,
};
use crate::cascade::TINY_DEMO;
use crate::host::{Host, SUB_PATH, publish};
use crate::parity::assert_matches_predict;

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_first_opinion_stays_while_the_second_cannot_be_had() {
    let site = tempfile::tempdir().unwrap();
    publish(&[&TINY_DEMO], site.path());
    let mut folders = fs::read_dir(site.path())
        .unwrap()
        .map(|folder| folder.unwrap().path());
    let strong = folders
        .find_map(|folder| Some(folder.join("member-2.safetensors")).filter(|file| file.exists()));
    let (strong, aside) = (strong.unwrap(), site.path().join("aside"));
    fs::rename(&strong, &aside).unwrap();
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "#/?example=2",
    );

    let photo = TINY_DEMO.join("bundle/example-2.png");
    let first = &json_lines(&succeed(
        predict(&TINY_DEMO).arg("--method=assessor").arg(&photo),
    ))[0];
    page.find("second-failed", "");
    page.find("provisional", "");
    assert!(
        page.text("answer")
            .contains(first["label"].as_str().unwrap())
    );
    let final_only = "[data-testid=answer]:is([data-label], [data-confidence]), [data-testid=promise], [data-testid=set]";
    assert_eq!(page.count(final_only), 0);

    // A method of the first member needs no second opinion.
    page.go("#/?example=2&method=assessor");
    assert_eq!(page.answer("example-2.png").0, first["label"]);
    page.go("#/?example=2");
    page.find("provisional", "");

    fs::rename(&aside, &strong).unwrap();
    page.click("second-retry", "");
    assert_matches_predict(&page, &TINY_DEMO, &photo);
    page.find("opinion-2", "[data-stands=true]");
    assert!(
        page.text("opinion-1")
            .contains(first["label"].as_str().unwrap())
    );
    assert_eq!(
        page.count("[data-testid=provisional], [data-testid=second-failed]"),
        0
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_recommended_cascade_matches_predict_on_both_back_ends() {
    let run = copy_of_bundle(&TINY_DEMO);
    edit_manifest(run.path(), |manifest| {
        manifest["recommended_method"] = "cascade".into()
    });
    let examples = Vec::from_iter(
        (1..=10).map(|number| run.path().join(format!("bundle/example-{number}.png"))),
    );
    let lines = json_lines(&succeed(predict(run.path()).args(&examples)));
    let passed_on = &examples[lines
        .iter()
        .position(|line| line["members_asked"] == 2)
        .unwrap()];
    for (webgpu, backend) in [(WebGpu::Missing, "cpu"), (WebGpu::Software, "webgpu")] {
        let page = Page::open(run.path(), webgpu, &format!("?backend={backend}"));
        let photos = examples
            .iter()
            .filter(|&photo| backend == "cpu" || photo == passed_on);
        for photo in photos {
            page.upload(photo);
            assert_matches_predict(&page, run.path(), photo);
        }
        assert_eq!(data(&page.find("backend", ""), "backend"), backend);
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_cascade_view_shows_the_runs_own_cost_and_shift_can_ask_the_strong_member() {
    let page = Page::open(&TINY_DEMO, WebGpu::Missing, "#/cascade");
    let cascade = &read_json(&TINY_DEMO.join("results.json"))["cascade"];
    page.assert_value("tradeoff", cascade["cost"].as_f64().unwrap(), 1e-9);
    page.assert_value(
        "cascade-accuracy",
        cascade["accuracy"].as_f64().unwrap(),
        1e-9,
    );
    assert_eq!(page.count("[data-testid=accuracy-cost] .dot"), 3);

    page.go("#/shift?noise=0&sample=6&method=member-2&bins=5");
    let clean = binned(&bundled_predictions(&TINY_DEMO, "member-2")[..6], 5);
    page.assert_value("shifted-ece", clean.ece(), 1e-3);
}
