//! A bound is stated, or confirmed, only for images that it covers.

use std::fs;
use std::path::Path;

use image::{ImageBuffer, Luma};
use serde_json::json;

use crate::browser::{Page, WebGpu};
use crate::candor::{
    DEFAULT_RUN, candor, copy_of_bundle, edit_manifest, fail, json_lines, predict, read_json,
    succeed,
};
use crate::parity::assert_matches_predict;
use crate::photos::{CLASSES, TRAINED, add, evaluate, files_of, photo, train};

#[test]
fn seen_photos_confirm_nothing_even_when_they_are_saved_again() {
    let (_, run, _) = &*TRAINED;
    let again = tempfile::tempdir().unwrap();
    let seen = files_of(run, "train");
    for (number, (file, label)) in seen.iter().enumerate() {
        fs::create_dir_all(again.path().join(label)).unwrap();
        let copy = again.path().join(label).join(format!("{number}.jpg"));
        image::open(file).unwrap().save(copy).unwrap();
    }
    let found = evaluate(run, again.path());
    assert_eq!(
        [&found["seen_images"], &found["abstention"]["independent"]],
        [seen.len(), 0]
    );
    assert_eq!(found["abstention"]["standing"], "undecided");

    let found = evaluate(copy_of_bundle(run).path(), again.path());
    assert_eq!(
        [&found["can_tell_seen"], &found["abstention"]["standing"]],
        [&json!(false), &json!("undecided")]
    );
    assert!(
        found["abstention"]["message"]
            .as_str()
            .unwrap()
            .contains("cannot tell")
    );
}

#[test]
fn an_accepted_photo_of_an_unknown_class_is_a_mistake() {
    let ((_, run, _), folder) = (&*TRAINED, tempfile::tempdir().unwrap());
    add(folder.path(), CLASSES[1], 1, 1000..1080);
    assert_eq!(
        evaluate(run, folder.path())["abstention"]["standing"],
        "confirmed"
    );
    add(folder.path(), "look-alike", 0, 1000..1040);
    let found = evaluate(run, folder.path());
    assert!(found["unknown_accepted"].as_u64() > Some(20));
    assert_eq!(found["abstention"]["mistakes"], found["unknown_accepted"]);
    assert_eq!(found["abstention"]["standing"], "broken");
}

#[test]
fn a_report_never_replaces_a_model_or_a_photo() {
    let (photos, run, _) = &*TRAINED;
    let model = copy_of_bundle(run);
    for (report, cause) in [
        (
            model.path().join("bundle/manifest.json"),
            "part of a trained model",
        ),
        (photos.join(CLASSES[0]).join("0.png"), "is an image"),
    ] {
        let before = fs::read(&report).unwrap();
        let mut command = candor();
        command
            .args(["evaluate", "--model"])
            .arg(model.path())
            .arg("--data")
            .arg(photos);
        fail(command.arg("--report").arg(&report), &[cause]);
        assert_eq!(fs::read(report).unwrap(), before);
    }
}

/// As format 1 could fit one: its confidence falls as an answer gets clearer.
fn give_a_falling_assessor(run: &Path) {
    edit_manifest(run, |manifest| {
        let weights = [6.0, -0.25, 0.0, 0.0, 0.0, 0.0];
        manifest["members"][0]["calibration"]["calibrators"][6] =
            json!({ "assessor": { "temperature": 1.0, "weights": weights } });
    });
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn predict_and_the_page_warn_of_a_stored_assessor_that_reverses_the_order() {
    let run = copy_of_bundle(&TRAINED.1);
    let warns = || {
        let output = predict(run.path())
            .arg(run.path().join("bundle/example-1.png"))
            .output();
        String::from_utf8(output.unwrap().stderr)
            .unwrap()
            .contains("Train the model again")
    };
    assert!(!warns());
    give_a_falling_assessor(run.path());
    assert!(warns());
    let page = Page::open(run.path(), WebGpu::Missing, "");
    assert!(
        page.text("assessor-warning")
            .contains("Train the model again")
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_page_states_its_bound_only_for_an_unspoiled_test_image() {
    let page = Page::open(&DEFAULT_RUN, WebGpu::Missing, "#/?example=3");
    assert!(page.text("promise").contains("at most 5 in 100"));
    assert_eq!(
        page.count("[data-testid=condition], [data-testid=assessor-warning]"),
        0
    );

    page.go("#/?example=3&noise=50");
    page.find("answer", "[aria-busy=false]");
    assert_eq!(page.text("decision"), "Spoiled");
    assert!(!page.text("promise").contains("in 100"));

    let folder = tempfile::tempdir().unwrap();
    let own = folder.path().join("own.png");
    fs::copy(DEFAULT_RUN.join("bundle/example-3.png"), &own).unwrap();
    page.go("#/");
    page.upload(&own);
    page.answer("own.png");
    let condition = page.text("condition");
    assert!(
        condition.contains("only if")
            && condition.contains("airplane, automobile")
            && condition.contains("or truck")
    );
    assert!(!page.text("promise").contains("in 100"));
    page.find("condition", ":has(~ [data-testid=answer])");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn predict_and_the_page_read_16_bit_images_by_the_models_own_scale() {
    let folder = tempfile::tempdir().unwrap();
    // The classes differ only in brightness, which a scale for each image would take away.
    let save = |file: &Path, level: u16, number| {
        let shades = photo(0, number);
        let pixel = |x, y| Luma([level + u16::from(shades[(x, y)][1]) / 4]);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        ImageBuffer::from_fn(40, 32, pixel).save(file).unwrap();
    };
    let classes = [("dark", 1030), ("light", 1110)];
    for ((class, level), number) in classes.into_iter().cycle().zip(0..120) {
        save(
            &folder.path().join(format!("photos/{class}/{number}.png")),
            level,
            number,
        );
    }
    succeed(&mut train(folder.path()));
    let run = folder.path().join("runs/default");
    assert_eq!(
        read_json(&run.join("bundle/manifest.json"))["levels"]["fixed"],
        json!({ "black": 1028, "white": 1143 })
    );

    let page = Page::open(&run, WebGpu::Missing, "");
    for (class, level) in classes {
        let file = folder.path().join(format!("{class}.tiff"));
        save(&file, level, 1000);
        assert_eq!(
            json_lines(&succeed(predict(&run).arg(&file)))[0]["label"],
            class
        );
        page.upload(&file);
        assert_matches_predict(&page, &run, &file);
    }
}
