//! The whole loop on TrashNet: rounds of review beside random labelling, inboxes that drift, and a large folder in the page.
#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/end_to_end/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/end_to_end/candor.rs"]
mod candor;
mod drift;
mod large_folder;
#[allow(dead_code, reason = "another benchmark uses the rest")]
mod memory;
mod rounds;

use std::fs;
use std::path::{Path, PathBuf};

use candor_calibration::order::shuffled;

/// A photo's file, and its true class.
type Photo = (PathBuf, String);

/// The photos in a folder of class folders, in a random order.
fn photos(folder: &Path, seed: u64) -> Vec<Photo> {
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let files = Vec::from_iter(
        files
            .filter(|file| file.file_type().is_file())
            .map(walkdir::DirEntry::into_path),
    );
    let photo = |file: usize| {
        let class = files[file].parent().unwrap().file_name().unwrap();
        (files[file].clone(), class.to_string_lossy().into_owned())
    };
    shuffled(files.len(), seed).into_iter().map(photo).collect()
}

/// Copies photos into a folder for each class.
fn copy(photos: &[Photo], to: &Path) {
    for (file, class) in photos {
        fs::create_dir_all(to.join(class)).unwrap();
        fs::copy(file, to.join(class).join(file.file_name().unwrap())).unwrap();
    }
}

/// An empty folder that outlasts the benchmark, so that its runs can be looked at.
fn workplace(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("review")
        .join(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn main() {
    // `cargo test --all-targets` runs this too, with no arguments.
    let Some(part) = std::env::args().nth(1) else {
        return;
    };
    let data = |name| candor_test_support::real(name);
    match part.as_str() {
        "rounds" => (0..rounds::REPEATS).for_each(|seed| rounds::compare(&data("trashnet"), seed)),
        "drift" => (0..drift::SPLITS).for_each(|seed| {
            drift::count(&data("trashnet"), &data("everyday-photos/unknown"), seed)
        }),
        "folder" => large_folder::time(&data("trashnet")),
        _ => {}
    }
}
