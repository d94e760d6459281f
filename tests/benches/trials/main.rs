//! Trials of the whole program on real photos, for the tables in `docs/results.md`.
#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/end_to_end/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/end_to_end/candor.rs"]
mod candor;
mod drift;
mod few_photos;
mod folders;
mod large_folder;
#[allow(dead_code, reason = "another benchmark uses the rest")]
mod memory;
mod results;
mod rounds;
mod runs;
mod sixteen_bits;
mod wrong_labels;

fn main() {
    // `cargo test --all-targets` runs this too, with no arguments.
    let Some(part) = std::env::args().nth(1) else {
        return;
    };
    match part.as_str() {
        "few-photos" => few_photos::certify(),
        "wrong-labels" => wrong_labels::count(),
        "sixteen-bits" => sixteen_bits::compare(),
        "review-rounds" => (0..rounds::REPEATS).for_each(rounds::compare),
        "review-drift" => (0..drift::SPLITS).for_each(drift::count),
        "review-folder" => large_folder::time(&folders::trashnet()),
        _ => {}
    }
}
