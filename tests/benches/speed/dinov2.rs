//! DINOv2's features, beside PyTorch and ONNX Runtime, and one photo in the browser beside ONNX Runtime Web.

use std::fs;
use std::path::Path;
use std::time::Instant;

use candor_nets::{Device, Dinov2, Encoder, Random, Rows};

use crate::candor::{candor, succeed};
use crate::native::run_script;
use crate::{ROUNDS, median, report, web};

/// As in `dinov2.py`.
const BATCH: usize = 16;
const REPEATS: usize = 3;
/// Teach's input size, and the trainer's for a few hundred photos.
const TEACH_SIDE: usize = 154;
const TRAINER_SIDE: usize = 224;

pub(crate) fn compare_native(python: &Path, folder: &Path) {
    for side in [TEACH_SIDE, TRAINER_SIDE] {
        // The peers go first, since they write the weights.
        let round = |_| {
            (
                run_script(python, "dinov2.py", folder, side),
                speed(folder, side),
            )
        };
        let rounds = Vec::from_iter((0..ROUNDS).map(round));
        for (peer, key) in [
            ("PyTorch", "pytorch"),
            ("ONNX Runtime", "onnx_runtime"),
            ("ONNX Runtime in int8", "onnx_runtime_int8"),
        ] {
            let pairs = rounds
                .iter()
                .map(|(peers, ours)| [*ours, peers[key].as_f64().unwrap()]);
            report(&format!("DINOv2 at {side} px, to {peer}"), pairs);
        }
    }
}

fn speed(folder: &Path, side: usize) -> f64 {
    let weights = fs::read(folder.join("model.safetensors")).unwrap();
    let encoder = Dinov2::load(weights).unwrap().frozen(&Device::flex());
    let mut random = Random::new(0, "bench");
    let mut picture = |_| Vec::from_iter((0..3 * side * side).map(|_| random.uniform() as f32));
    let pictures = Rows::from_iter((0..BATCH).map(&mut picture));
    let time = |_| {
        let start = Instant::now();
        encoder.apply(pictures.clone());
        start.elapsed().as_secs_f64()
    };
    BATCH as f64 / median(Vec::from_iter((0..=REPEATS).map(time)).split_off(1))
}

pub(crate) fn compare_web(python: &Path, runtime: &Path, folder: &Path) {
    run_script(python, "dinov2.py", folder, TEACH_SIDE);
    let run = folder.join("run");
    let settings =
        format!("--recipe=dinov2 --set=data.share=0.02 --set=encoder.size={TEACH_SIDE} --out");
    succeed(candor().args(settings.split(' ')).arg(&run));
    for (file, peer) in [("", "ONNX Runtime Web"), ("-int8", "its int8")] {
        let onnx = folder.join(format!("dinov2-{TEACH_SIDE}{file}.onnx"));
        let what = format!("DINOv2 on the browser's CPU, to {peer}");
        web::compare(&what, &run, runtime, &onnx, TEACH_SIDE);
    }
}
