//! Draws photos, and lays them out as a user would.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use candor_calibration::order::shuffled;

/// A photo's file, and its true class.
pub(crate) type Photo = (PathBuf, String);

pub(crate) fn trashnet() -> PathBuf {
    candor_test_support::real("trashnet")
}

/// The photos in a folder of class folders, in a random order.
pub(crate) fn photos(folder: &Path, seed: u64) -> Vec<Photo> {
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

/// Takes out the first few photos of each class.
pub(crate) fn take_of_each(photos: &mut Vec<Photo>, most: usize) -> Vec<Photo> {
    let mut sizes = HashMap::new();
    let has_room = |(_, class): &mut Photo| {
        let size = sizes.entry(class.clone()).or_insert(0);
        *size += 1;
        *size <= most
    };
    photos.extract_if(.., has_room).collect()
}

/// Where a photo belongs in a folder of class folders. Its class's folder is made.
pub(crate) fn place((file, class): &Photo, folder: &Path) -> PathBuf {
    fs::create_dir_all(folder.join(class)).unwrap();
    folder.join(class).join(file.file_name().unwrap())
}

/// Copies photos into a folder for each class.
pub(crate) fn copy(photos: &[Photo], to: &Path) {
    for photo in photos {
        fs::copy(&photo.0, place(photo, to)).unwrap();
    }
}

/// A folder that outlasts the benchmark, so that its runs can be looked at.
pub(crate) fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("trials")
        .join(name)
}

/// Such a folder, emptied.
pub(crate) fn workplace(name: &str) -> PathBuf {
    let folder = kept(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}
