//! The first view: what it shows of a photo, and how it fails.

use std::fs;

use candor_calibration::text;
use candor_images::corruption::{Corruption, Distortion};
use candor_report::sentences;
use serde_json::json;

use crate::browser::{DROP, PASTE, Page, WebGpu, data};
use crate::candor::{
    DAMAGES, DEFAULT_RUN, TINY_RUN, binned, bundled_predictions, copy_of_bundle, edit_manifest,
    json_lines, predict, succeed,
};
use crate::parity::assert_matches_predict;
use crate::plain_words::assert_plain;

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn an_example_shows_each_methods_answer_its_record_and_its_route() {
    let page = Page::open(&DEFAULT_RUN, WebGpu::Missing, "");
    page.find("opening", "");
    page.run("document.querySelector('.examples li:nth-child(4) button').click()");
    let photo = DEFAULT_RUN.join("bundle/example-4.png");
    assert_matches_predict(&page, &DEFAULT_RUN, &photo);
    let by = |method: &str| {
        json_lines(&succeed(
            predict(&DEFAULT_RUN).args(["--method", method]).arg(&photo),
        ))
        .remove(0)
    };
    let base = by("base");
    assert_eq!(page.text("truth") == "✓ Right", base["label"] == "cat");
    assert_eq!(
        base["set"],
        json!(Vec::from_iter(
            data(&page.find("set", ""), "labels").lines()
        ))
    );
    page.assert_value("raw", base["confidence"].as_f64().unwrap(), 1e-3);
    let heads = (1..=5).filter(|head| by(&format!("head-{head}"))["label"] == base["label"]);
    assert_eq!(page.unfolded("agreeing"), format!("{} of 5", heads.count()));

    page.click("methods", " summary");
    for method in [
        "head-5",
        "vote",
        "dll",
        "cascade",
        "mc-dropout",
        "pts",
        "isotonic",
        "assessor",
    ] {
        page.set("method", method);
        let (line, record) = (
            by(method),
            binned(&bundled_predictions(&DEFAULT_RUN, method), 15),
        );
        page.assert_shows("record", &record, 1e-12);
        let confidence = line["confidence"].as_f64().unwrap().try_into().unwrap();
        let row = page.find("answers", " .chosen").get_inner_text().unwrap();
        let expected = format!(
            "{}\t{}",
            line["label"].as_str().unwrap(),
            text::confidence(confidence)
        );
        assert!(row.ends_with(&expected), "{row} for {expected}");
        assert_eq!(
            page.text("track-record"),
            sentences::track_record("CIFAR-10", &record, confidence)
        );
    }
    assert_eq!(page.count(".diagram .marker"), 1);
    page.click("route", " summary");
    page.find("route", " li.answers");
    assert_eq!(page.run("location.hash"), "#/?example=4&method=assessor");
    page.go("#/");
    page.find("opening", "");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_sliders_spoil_the_photo_and_an_unfamiliar_one_gets_no_track_record() {
    let page = Page::open(&DEFAULT_RUN, WebGpu::Missing, "#/?example=6");
    let clean = image::open(DEFAULT_RUN.join("bundle/example-6.png"))
        .unwrap()
        .into_rgb8();
    let folder = tempfile::tempdir().unwrap();
    let (spoiled, mut flags) = (folder.path().join("example-6.png"), Vec::new());
    for levels in [
        [0, 0, 0, 0],
        [20, 10, -15, 25],
        [100, 100, 0, 0],
        [100, 0, 100, 45],
    ] {
        let mut corruption = Corruption::default();
        for (distortion, level) in Distortion::ALL.into_iter().zip(levels) {
            corruption = corruption.with(distortion, level);
            page.set(
                &format!("{distortion:?}").to_lowercase(),
                &level.to_string(),
            );
        }
        corruption.apply(&clean, 0).save(&spoiled).unwrap();
        let answer = page.find("answer", "[aria-busy=false]");
        assert_matches_predict(&page, &DEFAULT_RUN, &spoiled);
        let is_flagged =
            json_lines(&succeed(predict(&DEFAULT_RUN).arg(&spoiled)))[0]["none_of_these"] == true;
        assert_eq!(data(&answer, "none-of-these"), is_flagged.to_string());
        assert_eq!(
            page.text("track-record")
                .contains("unlike its training images"),
            is_flagged
        );
        flags.push(is_flagged);
    }
    assert!(flags.contains(&true) && flags.contains(&false), "{flags:?}");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_visitors_photos_build_up_a_record_and_nothing_is_asked_of_another_host() {
    // A photo that is dropped on another view is answered too.
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/lab");
    page.find("a-ece", "");
    let mut rows = Vec::new();
    for (name, event, truth) in [
        ("example-1.png", DROP, "0"),
        ("example-2.png", PASTE, "none"),
    ] {
        let photo = TINY_RUN.join("bundle").join(name);
        page.hand_in(&photo, event);
        assert_matches_predict(&page, &TINY_RUN, &photo);
        // A second thought replaces the first.
        page.set("judge", "5");
        page.set("judge", truth);
        let (label, confidence) = page.answer(name);
        rows.push((
            0,
            usize::from(truth != "0" || label != "airplane"),
            confidence,
        ));
        page.assert_shows("own", &binned(&rows, 5), 1e-9);
    }
    let requests =
        page.run("performance.getEntriesByType('resource').map(entry => entry.name).join(' ')");
    let is_ours = |url: &str| url.trim_start_matches("blob:").starts_with(&page.address);
    assert!(
        requests.as_str().unwrap().split(' ').all(is_ours),
        "{requests}"
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_webcam_is_answered_live_and_is_switched_off() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    let is_live = "document.querySelector('video').srcObject?.active";
    page.click("webcam", "");
    // Chromium's fake camera shows a moving picture.
    let (_, first) = page.answer("the webcam");
    page.until(&format!(
        "document.querySelector('[data-testid=answer]').dataset.confidence != {first}"
    ));
    page.until(is_live);
    page.click("webcam", "");
    page.until(&format!("!{is_live}"));
    page.answer("the webcam");

    page.click("webcam", "");
    page.until("(window.stream = document.querySelector('video').srcObject).active");
    page.go("#/lab");
    page.until("!window.stream.active");

    page.go("#/");
    page.run("navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('Permission denied', 'NotAllowedError'))");
    page.click("webcam", "");
    assert!(page.text("error").contains("this page may not use it"));
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA, the page and Chromium"]
fn on_real_data_the_browser_reads_avif_and_heic_gets_advice() {
    let folder = candor_test_support::real("ordinary-images");
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    page.upload(&folder.join("avif/abc_color_irot_alpha_irot.avif"));
    page.answer("abc_color_irot_alpha_irot.avif");
    // Most of it is transparent, which must read as white.
    page.until("document.querySelector('.result canvas').getContext('2d').getImageData(0, 0, 1, 1).data[0] > 240");
    page.upload(&folder.join("heic/arrow.heic"));
    assert!(
        page.text("error")
            .contains("arrow.heic: Candor cannot read HEIC images; open it")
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
        let page = Page::open(run.path(), WebGpu::Missing, "");
        assert!(
            page.text("error")
                .starts_with("The model could not be loaded.")
        );
        assert_plain(&page);
        let message = page.unfolded("cause");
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
    for (hash, id) in [
        ("#/", "answer"),
        ("#/lab?show=mistakes", "gallery"),
        ("#/lessons/quiz", "question"),
    ] {
        page.go(hash);
        assert!(page.text(id).contains(name));
        assert_eq!(page.count("img[src=x]"), 0);
    }
}
