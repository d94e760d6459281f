//! `candor export`, with ONNX Runtime in Python and in the browser.

use std::fs;
use std::path::{Path, PathBuf};

use candor_bundle::manifest::Manifest;
use image::imageops::{FilterType, resize};
use tempfile::TempDir;

use crate::browser::{Page, WebGpu};
use crate::candor::{
    DEFAULT_RUN, DEMO_RUN, TINY_RUN, copy_of_bundle, copy_without_weights, edit_manifest, fail,
    json_lines, predict, succeed, test_pictures,
};
use crate::cascade::TINY_DEMO;
use crate::exported::{Comparison, examples, export, tool, write_runtime_page};
use crate::host::{Host, SUB_PATH};

/// Test pictures in these sizes, in turn. The last is noise, which is none of the classes.
fn photos(run: &Path, count: usize, sizes: &[(u32, u32)]) -> (TempDir, Vec<PathBuf>) {
    let folder = tempfile::tempdir().unwrap();
    let noise = image::RgbImage::from_fn(32, 32, |x, y| {
        image::Rgb([x * y * 97, x * 131, y * y * 53].map(|value| value as u8))
    });
    let pictures = test_pictures(run).take(count - 1).chain([noise]);
    let save = |(number, (picture, &(width, height)))| {
        let file = folder.path().join(format!("{number}.png"));
        resize(&picture, width, height, FilterType::CatmullRom)
            .save(&file)
            .unwrap();
        file
    };
    let files = pictures
        .zip(sizes.iter().cycle())
        .enumerate()
        .map(save)
        .collect();
    (folder, files)
}

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn every_method_answers_and_decides_as_predict_does() {
    let (_folder, photos) = photos(&DEFAULT_RUN, 24, &[(32, 32)]);
    let manifest =
        Manifest::from_json(&fs::read(DEFAULT_RUN.join("bundle/manifest.json")).unwrap());
    let methods = manifest
        .unwrap()
        .methods()
        .into_iter()
        .map(|method| method.to_string());
    for method in methods.filter(|method| !method.starts_with("head-") || method == "head-2") {
        let both = Comparison::new(&DEFAULT_RUN, &["--batch", "--method", &method], &photos);
        both.assert_same();
        assert!(
            both.has("decision", "accepted")
                && both.has("decision", "review")
                && both.has("none_of_these", true),
            "{method}"
        );
    }
}

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn a_photo_of_any_shape_is_cropped_and_resized_inside_a_file_as_small_as_its_weights() {
    let sizes = [
        (32, 32),
        (301, 200),
        (45, 97),
        (20, 13),
        (1, 1),
        (900, 1),
        (1203, 1600),
    ];
    let (_folder, photos) = photos(&DEFAULT_RUN, 14, &sizes);
    let both = Comparison::new(&DEFAULT_RUN, &[], &photos);
    both.assert_same();
    let stored = DEFAULT_RUN
        .join("bundle/backbone.safetensors")
        .metadata()
        .unwrap()
        .len();
    assert!(
        both.megabytes < 1.1 * stored as f64 / 1e6,
        "{}",
        both.megabytes
    );
    let says = |key: &str, words: &str| {
        assert!(
            both.about[key].as_str().unwrap().contains(words),
            "{}",
            both.about
        )
    };
    says(
        "promise",
        "at most 5.0% of accepted answers are wrong. A bound is only for images like",
    );
    says(
        "credit",
        "timm/resnet18.a1_in1k on the Hugging Face hub, under Apache-2.0",
    );
    says("credit", "Krizhevsky");
}

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn a_cascade_keeps_its_later_member_in_a_branch_and_routes_by_every_rule() {
    let (_folder, photos) = photos(&DEMO_RUN, 20, &[(32, 32)]);
    for (flag, score, consensus) in [
        (None, "one-minus-p", "last"),
        (Some("--batch"), "one-minus-p", "most-confident"),
        (Some("--batch"), "paper", "most-confident"),
    ] {
        let run = copy_of_bundle(&DEMO_RUN);
        edit_manifest(run.path(), |manifest| {
            manifest["decision"]["cascade"] = serde_json::json!({ "score": score, "consensus": consensus, "thresholds": [0.05, 0.05] });
        });
        let both = Comparison::new(
            run.path(),
            &Vec::from_iter(flag.into_iter().chain(["--method=cascade"])),
            &photos,
        );
        assert!(both.assert_same().has("members_asked", 1) && both.has("members_asked", 2));
        let has_attention = |part: &str| {
            both.about[part]
                .as_array()
                .unwrap()
                .contains(&"LayerNormalization".into())
        };
        assert!(has_attention("on_a_condition") && !has_attention("always"));
    }
    let alone = Comparison::new(&DEMO_RUN, &["--method=member-2"], &photos[17..]);
    let credit = alone.assert_same().about["credit"].as_str().unwrap();
    assert!(
        credit.contains("facebook/dinov2-small")
            && !credit.contains("timm")
            && alone.megabytes < 26.0,
        "{credit}"
    );
}

#[test]
fn a_refusal_leaves_no_file_and_harms_no_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    let [new, old] = ["new.onnx", "old.onnx"].map(|name| folder.path().join(name));
    fs::write(&old, "earlier").unwrap();
    fail(
        export(&TINY_RUN, &new).arg("--method=member-2"),
        &["no method `member-2`", "assessor"],
    );
    fail(
        &mut export(copy_without_weights(&TINY_RUN).path(), &old),
        &["backbone.safetensors"],
    );
    fail(
        &mut export(&TINY_RUN, &TINY_RUN.join("bundle/manifest.json")),
        &["part of a trained model's run"],
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(fs::read(old).unwrap(), b"earlier");
}

#[test]
#[ignore = "needs ONNX Runtime Web and Chromium: run `cargo xtask check`"]
fn onnx_runtime_web_runs_a_cascade_too() {
    let site = tempfile::tempdir().unwrap();
    succeed(export(&TINY_DEMO, &site.path().join("model.onnx")).arg("--method=cascade"));
    write_runtime_page(&tool("CANDOR_ORT_WEB"), site.path());
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "",
    );
    page.run(
        "ort.InferenceSession.create('model.onnx').then(session => { window.session = session })",
    );
    let photos = examples(&TINY_DEMO);
    let expected = json_lines(&succeed(
        predict(&TINY_DEMO).arg("--method=cascade").args(&photos),
    ));
    assert!(expected.iter().any(|line| line["members_asked"] == 2));
    for (photo, expected) in photos.iter().zip(expected) {
        let pixels = image::open(photo).unwrap().into_rgb8().into_raw();
        let confidence = page.run(&format!(
            "session.run({{ image: new ort.Tensor('uint8', new Uint8Array({pixels:?}), [32, 32, 3]) }}).then(({{ confidence }}) => confidence.data[0])"
        ));
        assert!(
            (confidence.as_f64().unwrap() - expected["confidence"].as_f64().unwrap()).abs() < 1e-3,
            "{confidence} for {expected}"
        );
    }
}
