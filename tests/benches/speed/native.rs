//! `candor predict` and a training step, beside PyTorch and ONNX Runtime.

use std::path::Path;
use std::process::Command;
use std::thread::available_parallelism;
use std::time::Instant;

use candor_bundle::architecture::{Backbone, Stem};
use candor_nets::{
    Device, Fit, FitData, FitSettings, LabelledExamples, Loss, Network, Optimiser, Random, Rows,
    Schedule,
};
use serde_json::Value;

use crate::candor::{DEFAULT_RUN, predict, succeed, test_pictures};
use crate::{ROUNDS, SIDE, median, report};

const FILES: usize = 4000;
const BATCH: usize = 128;

/// It also writes the ONNX model.
pub(crate) fn peers(python: &Path, onnx: &Path) -> Value {
    run_script(python, "peers.py", onnx, SIDE)
}

/// Gives the speeds that a script in this folder prints. It writes its models to `output`.
pub(crate) fn run_script(python: &Path, script: &str, output: &Path, side: usize) -> Value {
    let mut command = Command::new(python);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/speed");
    command.arg("-B").arg(folder.join(script)).arg(output);
    command.args([available_parallelism().unwrap().get(), side].map(|number| number.to_string()));
    serde_json::from_str(&succeed(&mut command)).unwrap()
}

pub(crate) fn compare(python: &Path, onnx: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let pictures = Vec::from_iter(test_pictures(&DEFAULT_RUN));
    for (number, picture) in (0..FILES).zip(pictures.iter().cycle()) {
        picture
            .save(folder.path().join(format!("{number}.png")))
            .unwrap();
    }
    let round = |_| {
        let start = Instant::now();
        assert_eq!(
            succeed(predict(&DEFAULT_RUN).arg(folder.path()))
                .lines()
                .count(),
            FILES
        );
        let predicting = FILES as f64 / start.elapsed().as_secs_f64();
        let training = [
            training(3, 256 * (SIDE / 16).pow(2), 7),
            training(0, 3 * SIDE * SIDE, 3),
        ];
        ([predicting, training[0], training[1]], peers(python, onnx))
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(round));

    println!(
        "Our speed as a multiple of the peer's: the median of {ROUNDS} rounds, and their range."
    );
    let against = |what: &str, ours: usize, theirs: &str| {
        let pair = |(own, peers): &([f64; 3], Value)| {
            [own[ours], peers.pointer(theirs).unwrap().as_f64().unwrap()]
        };
        report(what, rounds.iter().map(pair));
    };
    against(
        "predict, to ONNX Runtime's forward pass",
        0,
        "/onnx_runtime",
    );
    let tasks = [
        ("predict", "forward"),
        ("training the last stage", "last_stage"),
        ("training the whole network", "whole"),
    ];
    for (ours, (task, key)) in tasks.into_iter().enumerate() {
        against(
            &format!("{task}, to PyTorch"),
            ours,
            &format!("/pytorch/{key}"),
        );
        against(
            &format!("{task}, to PyTorch with channels last"),
            ours,
            &format!("/channels_last/{key}"),
        );
    }
}

/// Images a second, through the trainer's own loop, for all but the first stages.
fn training(frozen_stages: usize, width: usize, steps: usize) -> f64 {
    let (device, mut random) = (&Device::flex(), Random::new(0, "bench"));
    let network = Network::untrained(Backbone::Resnet18, Stem::Imagenet, 10, &mut random, device);
    let mut row = |_| Vec::from_iter((0..width).map(|_| random.uniform() as f32));
    let examples = &Rows::from_iter((0..BATCH).map(&mut row));
    let labels = &Vec::from_iter((0..BATCH).map(|image| image % 10));
    let settings = FitSettings {
        loss: Loss::CROSS_ENTROPY,
        optimiser: Optimiser::AdamW,
        schedule: Schedule::OneCycle,
        learning_rate: 1e-3,
        momentum: 0.0,
        weight_decay: 0.01,
        epochs: 1,
        batch_size: BATCH,
        min_steps: steps + 1,
    };
    let fit = Fit::new(
        network.split(frozen_stages).1,
        &Vec::from_iter(0..BATCH),
        settings,
        random,
        device,
    );
    let mut ends = Vec::new();
    let train = LabelledExamples { examples, labels };
    fit.run_epoch(
        FitData {
            train,
            validation: None,
        },
        |_| ends.push(Instant::now()),
    )
    .unwrap();
    BATCH as f64
        / median(
            ends.windows(2)
                .map(|pair| (pair[1] - pair[0]).as_secs_f64())
                .collect(),
        )
}
