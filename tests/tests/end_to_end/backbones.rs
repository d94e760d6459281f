//! Each backbone trains from scratch, exports, predicts, and runs in the page.

use std::path::PathBuf;
use std::sync::LazyLock;

use candor_bundle::architecture::Backbone;

use crate::browser::{Page, WebGpu, data};
use crate::candor::{json_lines, predict, predictions, read_json, shared_run, succeed};
use crate::exported::Comparison;
use crate::parity::assert_matches_predict;

static RUNS: LazyLock<[(Backbone, PathBuf); Backbone::ALL.len()]> =
    LazyLock::new(|| Backbone::ALL.map(|backbone| (backbone, train(backbone))));

fn train(backbone: Backbone) -> PathBuf {
    let name = format!("{backbone:?}").to_lowercase();
    let stem = if backbone == Backbone::Resnet18 {
        "small"
    } else {
        "imagenet"
    };
    let settings = [
        &format!("base.backbone={name}"),
        &format!("base.stem={stem}"),
        "base.weights=scratch",
        "base.frozen_stages=0",
        "base.input_size=32",
        "base.epochs=4",
        "base.learning_rate=0.0001",
        "data.share=0.005",
        "heads.count=1",
        "heads.epochs=2",
        "metamodels.epochs=2",
    ];
    shared_run(&name, &settings.map(|setting| format!("--set={setting}")))
}

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn each_backbone_exports() {
    for (_, run) in &*RUNS {
        Comparison::new(run, &["--method=base"], &[run.join("bundle/example-1.png")]).assert_same();
    }
}

#[test]
fn each_backbone_lowers_its_loss_and_repeats_its_predictions() {
    for (backbone, run) in &*RUNS {
        let results = read_json(&run.join("results.json"));
        let [first, last] = [0, 3].map(|epoch| results["base_losses"][epoch].as_f64().unwrap());
        println!("{backbone}: loss {first:.3} → {last:.3}");
        assert!(last < 0.99 * first, "{backbone}");

        let line = &json_lines(&succeed(
            predict(run)
                .arg("--method=base")
                .arg(run.join("bundle/example-1.png")),
        ))[0];
        let (_, class, confidence) = predictions(run, "base")[0];
        assert_eq!(line["label"], results["classes"][class], "{backbone}");
        assert!(
            (line["confidence"].as_f64().unwrap() - confidence).abs() < 1e-4,
            "{backbone}"
        );
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn each_backbone_runs_in_the_page() {
    for (backbone, run) in &*RUNS {
        // Software WebGPU is slow, and these three have every kind of layer that the default run lacks.
        let is_new = matches!(
            backbone,
            Backbone::Resnext50 | Backbone::Densenet121 | Backbone::Googlenet
        );
        let on_gpu = is_new.then_some((WebGpu::Software, "webgpu"));
        for (webgpu, backend) in on_gpu.into_iter().chain([(WebGpu::Missing, "cpu")]) {
            let (page, photo) = (
                Page::open(run, webgpu, &format!("?backend={backend}")),
                run.join("bundle/example-1.png"),
            );
            page.upload(&photo);
            assert_matches_predict(&page, run, &photo);
            assert_eq!(
                data(&page.find("backend", ""), "backend"),
                backend,
                "{backbone}: {}",
                page.text("backend")
            );
        }
    }
}
