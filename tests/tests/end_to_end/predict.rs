use std::fs;
use std::path::Path;

use crate::candor::{
    DAMAGES, TINY_RUN, copy_of_bundle, edit_manifest, fail, json_lines, predict, predictions,
    read_json, succeed,
};

#[test]
fn repeats_the_published_test_predictions_by_every_method() {
    let manifest = read_json(&TINY_RUN.join("bundle/manifest.json"));
    // The examples are the first ten test images.
    let examples = (1..=10).map(|number| TINY_RUN.join(format!("bundle/example-{number}.png")));
    for method in [
        "base",
        "head-5",
        "average",
        "vote",
        "sl",
        "dl",
        "dll",
        "slpc",
        "cascade",
        "mc-dropout",
        "temperature",
        "ets",
        "pts",
        "platt",
        "isotonic",
        "assessor",
    ] {
        let lines = json_lines(&succeed(
            predict(&TINY_RUN)
                .args(["--method", method])
                .args(examples.clone()),
        ));
        assert_eq!(lines.len(), 10);
        for (line, (_, class, confidence)) in lines.iter().zip(predictions(&TINY_RUN, method)) {
            assert_eq!(line["label"], manifest["classes"][class], "{method}");
            assert!(
                (line["confidence"].as_f64().unwrap() - confidence).abs() < 1e-4,
                "{method}"
            );
        }
    }
}

#[test]
fn a_higher_coverage_only_adds_classes_to_a_set() {
    let at = |coverage| {
        let mut command = predict(&TINY_RUN);
        command
            .args(["--coverage", coverage])
            .args((1..=10).map(|number| TINY_RUN.join(format!("bundle/example-{number}.png"))));
        command
    };
    let [narrow, wide] = ["0.5", "0.95"].map(|coverage| json_lines(&succeed(&mut at(coverage))));
    assert_ne!(narrow, wide);
    for (narrow, wide) in narrow.iter().zip(&wide) {
        let [few, many] = [narrow, wide].map(|line| line["set"].as_array().unwrap());
        assert!(many.starts_with(few) && many[0] == wide["label"]);
    }
    fail(&mut at("0.99"), &["lower --coverage", "takes 99"]);
}

#[test]
fn goes_on_past_bad_files_and_fails_at_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let photo = fs::read(TINY_RUN.join("bundle/example-1.png")).unwrap();
    fs::create_dir_all(folder.path().join("crème brûlée")).unwrap();
    for (name, contents) in [
        ("a-half.png", &photo[..photo.len() / 2]),
        ("b-empty.jpg", &[]),
        ("crème brûlée/IMG_1.JPG", &photo),
        ("notes.txt", b"no image"),
        ("._IMG_1.JPG", b"no image"),
    ] {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    let causes = [
        "a-half.png",
        "b-empty.jpg: the file is empty",
        "gone.png",
        "3 of the inputs",
    ];
    let lines = json_lines(&fail(
        predict(&TINY_RUN).arg(folder.path()).arg("gone.png"),
        &causes,
    ));
    assert_eq!(lines.len(), 1);
    assert!(lines[0]["file"].as_str().unwrap().ends_with("IMG_1.JPG"));
}

#[test]
fn a_raw_photo_is_named_even_where_its_tags_do_not_tell() {
    let folder = tempfile::tempdir().unwrap();
    let raw = folder.path().join("DSC_1.NEF");
    image::RgbImage::new(16, 12)
        .save_with_format(&raw, image::ImageFormat::Tiff)
        .unwrap();
    fail(predict(&TINY_RUN).arg(raw), &["DSC_1.NEF", "raw photo"]);
}

#[test]
fn an_unknown_method_is_answered_with_the_known_ones() {
    fail(
        predict(&TINY_RUN).args(["--method", "head-6", "photo.jpg"]),
        &["no method `head-6`", "head-5, average"],
    );
}

#[test]
fn a_manifest_cannot_ask_for_networks_larger_than_its_weights() {
    let run = copy_of_bundle(&TINY_RUN);
    edit_manifest(run.path(), |manifest| {
        manifest["heads"]["hidden"] = vec![20_000; 8].into()
    });
    fail(
        predict(run.path()).args(["--method=average", "a.png"]),
        &["ensemble.safetensors", "too few"],
    );
}

#[test]
fn a_damaged_bundle_is_refused_before_any_answer() {
    for (damage, cause) in DAMAGES {
        let run = copy_of_bundle(&TINY_RUN);
        damage(run.path());
        let answers = fail(
            predict(run.path()).arg(TINY_RUN.join("bundle/example-1.png")),
            &[cause],
        );
        assert_eq!(answers, "");
    }
}

#[test]
fn only_the_parts_that_a_method_needs_are_read() {
    let run = copy_of_bundle(&TINY_RUN);
    for name in ["ensemble.safetensors", "member-2.safetensors"] {
        let file = run.path().join("bundle").join(name);
        fs::write(&file, vec![0; fs::read(&file).unwrap().len()]).unwrap();
    }
    let by = |run: &Path, method: &str| {
        let mut command = predict(run);
        command
            .args(["--method", method])
            .arg(TINY_RUN.join("bundle/example-1.png"));
        command
    };
    assert_eq!(
        succeed(&mut by(run.path(), "assessor")),
        succeed(&mut by(&TINY_RUN, "assessor"))
    );
    fail(
        &mut by(run.path(), "dll"),
        &["ensemble.safetensors is damaged"],
    );
    fail(
        &mut by(run.path(), "cascade"),
        &["member-2.safetensors is damaged"],
    );
}
