//! A data set's folder, from a text with one file on each line.
//!
//! A line is a path. After `=` comes the file's text, with `|` for a line's end. After `#` come the
//! labels of CIFAR records. Any other file is a small image.

use std::fs;
use std::path::Path;

use candor_bundle::files::png;
use candor_page_core::class_folders::ClassFolders;
use image::RgbImage;

const MOST_FILES: usize = 40;

pub(crate) fn data_set(bytes: &[u8]) -> Option<()> {
    let (root, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    for (shade, line) in (0..).zip(str::from_utf8(bytes).ok()?.lines().take(MOST_FILES)) {
        let (path, contents) = file(line, shade);
        // Only names, so that nothing is written outside the folder.
        let is_a_name =
            |name: &str| !name.trim_matches('.').is_empty() && !name.contains(['\\', ':']);
        if path.split('/').all(is_a_name) && write(&root.path().join(path), &contents).is_some() {
            paths.push(path.to_owned());
        }
    }
    let in_page = ClassFolders::of(&paths);
    assert!(
        in_page
            .classes
            .values()
            .flatten()
            .all(|&file| file < paths.len())
    );
    let (classes, labels) = trainer::fuzzing::data_set(root.path()).ok()?;
    assert!(labels.iter().all(|&label| label < classes));
    Some(())
}

fn file(line: &str, shade: u8) -> (&str, Vec<u8>) {
    if let Some((path, text)) = line.split_once('=') {
        (path, text.replace('|', "\n").into())
    } else if let Some((path, labels)) = line.split_once('#') {
        let record = |label: u8| [label.wrapping_sub(b'0')].into_iter().chain([shade; 3072]);
        (path, labels.bytes().take(10).flat_map(record).collect())
    } else {
        // Some repeat, as duplicates.
        (
            line,
            png(&RgbImage::from_pixel(4, 3, [shade % 13 * 19; 3].into())).unwrap(),
        )
    }
}

fn write(path: &Path, contents: &[u8]) -> Option<()> {
    fs::create_dir_all(path.parent()?).ok()?;
    fs::write(path, contents).ok()
}
