//! Candor's speed as ratios to PyTorch, ONNX Runtime and ONNX Runtime Web, and what the page downloads.
#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/end_to_end/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/end_to_end/candor.rs"]
mod candor;
mod cascade;
mod dinov2;
mod export;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/end_to_end/exported.rs"]
mod exported;
#[path = "../../tests/end_to_end/link.rs"]
mod link;
mod native;
mod resnext;
mod web;

use std::env;
use std::path::PathBuf;

/// As in `candor`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The default recipe's.
const SIDE: usize = 96;
/// A machine's speed drifts, so we and the peer take turns, and each turn gives a ratio.
const ROUNDS: usize = 5;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// From our speed and the peer's in each round.
fn report(what: &str, rounds: impl IntoIterator<Item = [f64; 2]>) {
    let rounds = Vec::from_iter(rounds);
    let mut ratios = Vec::from_iter(rounds.iter().map(|[ours, theirs]| ours / theirs));
    ratios.sort_by(f64::total_cmp);
    let [ours, theirs] =
        [0, 1].map(|side| median(rounds.iter().map(|round| round[side]).collect()));
    let (least, most) = (ratios[0], ratios[ratios.len() - 1]);
    println!(
        "{what:58}{:5.2}  ({least:.2} to {most:.2})  {ours:6.1} against {theirs:6.1} images a second",
        median(ratios)
    );
}

fn main() {
    if env::args().nth(1).is_some_and(|part| part == "cascade") {
        return match candor_test_support::path("trashnet") {
            Some(photos) => cascade::compare(&photos),
            None => println!("run `cargo xtask bench cascade`, with CANDOR_TEST_DATA set"),
        };
    }
    if env::args().nth(1).is_some_and(|part| part == "export") {
        return match ["trashnet", "everyday-photos"].map(candor_test_support::path) {
            [Some(trashnet), Some(everyday)] => export::compare(&trashnet, &everyday),
            _ => println!("run `cargo xtask bench export`, with CANDOR_TEST_DATA set"),
        };
    }
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let Some((python, runtime)) = variable("CANDOR_PYTHON").zip(variable("CANDOR_ORT_WEB")) else {
        return println!("run `cargo xtask bench`");
    };
    let folder = tempfile::tempdir().unwrap();
    let onnx = folder.path().join("resnet18.onnx");
    let is_wanted = |part: &str| env::args().nth(1).is_none_or(|only| only == part);
    if is_wanted("native") {
        native::compare(&python, &onnx);
    }
    if is_wanted("resnext") {
        resnext::compare(&python);
    }
    if is_wanted("dinov2") {
        dinov2::compare_native(&python, folder.path());
        dinov2::compare_web(&python, &runtime, folder.path());
    }
    if is_wanted("web") {
        if !onnx.exists() {
            native::peers(&python, &onnx);
        }
        let what = "one photo on the browser's CPU, to ONNX Runtime Web";
        web::compare(what, &candor::DEFAULT_RUN, &runtime, &onnx, SIDE);
        web::count_gpu_work();
        web::measure_downloads(&python.with_file_name("brotli"));
    }
}
