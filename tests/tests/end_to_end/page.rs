//! What the page shows, and how it fails.

use std::fs;

use candor_shared::metrics::{BinCount, NoiseFloor};
use candor_shared::text;

use crate::browser::{Page, WebGpu, data};
use crate::candor::{
    DAMAGES, DEFAULT_RUN, TINY_RUN, copy_of_bundle, edit_manifest, json_lines, predict, succeed,
};
use crate::parity::assert_matches_predict;
use crate::train::score;

fn assert_shows_figures_of(page: &Page, method: &str, bins: usize) {
    let expected = score(&DEFAULT_RUN, method, BinCount::try_from(bins).unwrap());
    for (id, value) in [
        ("accuracy", expected.accuracy()),
        ("ece", expected.ece()),
        ("mce", expected.mce()),
        ("noise-floor", NoiseFloor::of(&expected).median),
    ] {
        let shown: f64 = data(&page.find(id, ""), "value").parse().unwrap();
        assert!(
            (shown - value).abs() < 1e-12,
            "{id} of {method} with {bins} bins: {shown} for {value}"
        );
    }
    assert_eq!(
        page.run("document.querySelectorAll('.diagram .bin').length"),
        expected.bins().count()
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_controls_recompute_the_figures() {
    let page = Page::open(&DEFAULT_RUN, WebGpu::Missing, "");
    page.set("method", "dll");
    assert_shows_figures_of(&page, "dll", 15);
    page.set("bins", "7");
    assert_shows_figures_of(&page, "dll", 7);
    page.set("threshold", "0.2");
    assert_shows_figures_of(&page, "cascade", 7);
    // At a threshold of 1 the first member answers everything.
    page.set("threshold", "1");
    assert_shows_figures_of(&page, "base", 7);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn an_example_shows_each_methods_answer_its_record_and_its_route() {
    let page = Page::open(&DEFAULT_RUN, WebGpu::Missing, "");
    page.tab
        .wait_for_element(".examples li:nth-child(4) button")
        .unwrap()
        .click()
        .unwrap();
    let photo = DEFAULT_RUN.join("bundle/example-4.png");
    assert_matches_predict(&page, &DEFAULT_RUN, &photo);
    let is_right = page.answer("example-4.png").0 == "cat";
    let truth = if is_right {
        "✓ Right"
    } else {
        "✗ Wrong. The answer is cat."
    };
    assert_eq!(page.text("truth"), truth);
    let set = Vec::from_iter(
        data(&page.find("set", ""), "labels")
            .lines()
            .map(str::to_owned),
    );
    assert_eq!(
        json_lines(&succeed(predict(&DEFAULT_RUN).arg(&photo)))[0]["set"],
        serde_json::json!(set)
    );

    for method in [
        "head-1",
        "head-5",
        "average",
        "vote",
        "sl",
        "dl",
        "dll",
        "slpc",
        "mc-dropout",
        "ets",
        "pts",
        "platt",
        "histogram",
        "isotonic",
        "assessor",
    ] {
        let line = &json_lines(&succeed(
            predict(&DEFAULT_RUN).args(["--method", method]).arg(&photo),
        ))[0];
        let confidence = line["confidence"].as_f64().unwrap().try_into().unwrap();
        let row = page.run(&format!(
            "document.querySelector('tr[data-method={method}]').textContent"
        ));
        let expected = format!(
            "{}{}",
            line["label"].as_str().unwrap(),
            text::confidence(confidence)
        );
        assert!(
            row.as_str().unwrap().ends_with(&expected),
            "{row} for {expected}"
        );

        page.set("method", method);
        let record = score(&DEFAULT_RUN, method, BinCount::default());
        assert_eq!(
            page.text("track-record"),
            text::track_record("CIFAR-10", &record, confidence)
        );
    }
    assert_eq!(
        page.run("document.querySelectorAll('.diagram .marker').length"),
        1
    );
    for (threshold, unasked) in [("1", 2), ("0", 0)] {
        page.set("threshold", threshold);
        assert_eq!(page.text("route").matches("Not asked").count(), unasked);
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn dropped_and_pasted_photos_are_classified_and_nothing_is_asked_of_another_host() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    page.find("upload", "");
    for (name, event) in [
        (
            "example-1.png",
            "DragEvent('drop', { dataTransfer: files, bubbles: true })",
        ),
        (
            "example-2.png",
            "ClipboardEvent('paste', { clipboardData: files, bubbles: true })",
        ),
    ] {
        page.run(&format!(
            "fetch('bundle/{name}').then(response => response.blob()).then(blob => {{
                 const files = new DataTransfer(); files.items.add(new File([blob], '{name}'));
                 document.body.dispatchEvent(new {event}) }})"
        ));
        assert_matches_predict(&page, &TINY_RUN, &TINY_RUN.join("bundle").join(name));
    }
    let requests =
        page.run("performance.getEntriesByType('resource').map(entry => entry.name).join(' ')");
    assert!(
        requests
            .as_str()
            .unwrap()
            .split(' ')
            .all(|url| url.starts_with(&page.address)),
        "{requests}"
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_file_that_is_no_image_gets_a_message_and_the_next_one_an_answer() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("eggs &amp; milk.jpg");
    fs::write(&file, "eggs, milk").unwrap();
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    page.upload(&file);
    assert!(
        page.text("error")
            .starts_with("eggs &amp; milk.jpg: this is not a JPEG")
    );

    page.upload(&TINY_RUN.join("bundle/example-1.png"));
    page.answer("example-1.png");
    assert_eq!(
        page.run("document.querySelectorAll('[data-testid=error]').length"),
        0
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_missing_or_damaged_bundle_gets_a_message() {
    for (damage, cause) in DAMAGES {
        let run = copy_of_bundle(&TINY_RUN);
        damage(run.path());
        let message = Page::open(run.path(), WebGpu::Missing, "").text("error");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn class_names_stay_text() {
    let run = copy_of_bundle(&TINY_RUN);
    let name = "<img src=x onerror=alert(1)>";
    edit_manifest(run.path(), |manifest| {
        manifest["classes"] = vec![name; 10].into();
        manifest["examples"][0]["label"] = name.into();
    });
    let page = Page::open(run.path(), WebGpu::Missing, "");
    page.upload(&run.path().join("bundle/example-1.png"));
    assert!(page.text("answer").contains(name));
    assert_eq!(
        page.run("document.querySelectorAll('img[src=x]').length"),
        0
    );
}
