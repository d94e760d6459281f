//! What the names in a folder of photos mean.

mod layout;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use image::ImageFormat;

pub use layout::{Layout, LayoutError, Tree, held_out_folder, split_in_words, wrapped_folder};

const SPLIT_NAMES: [&[&str]; 4] = [
    &["train", "training"],
    &["val", "valid", "validation"],
    &["certify"],
    &["test", "testing"],
];

/// A position among train, validation, certify and test.
pub fn split_named(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    SPLIT_NAMES
        .iter()
        .position(|names| names.contains(&name.as_str()))
}

/// Of the folders beside one another, those that hold test or unlabelled images, and so are no class.
///
/// `test` is a class where only one other would remain, as it is beside `control`.
pub fn named_like_no_class<'a>(names: &[&'a str]) -> Vec<&'a str> {
    const NAMES: &str =
        "test testing val validation nolabel nolabels unlabeled unlabelled unsorted";
    let is_listed = |name: &&str| {
        let letters = name.to_lowercase().replace(['_', '-', ' '], "");
        NAMES.split(' ').any(|listed| listed == letters)
    };
    // Beside `train` and `bus`, nothing shows whether these are splits or classes.
    let has_train = names.iter().any(|name| split_named(name) == Some(0));
    let is_sure = |name: &&str| is_listed(name) && !(has_train && split_named(name).is_some());
    let found = Vec::from_iter(names.iter().copied().filter(is_sure));
    if names.len() - found.len() >= 2 {
        found
    } else {
        Vec::new()
    }
}

/// What systems and editors leave in folders.
pub fn is_named_like_clutter(name: &OsStr) -> bool {
    const FOLDERS: [&str; 5] = [
        "__MACOSX",
        "@eaDir",
        "#recycle",
        "$RECYCLE.BIN",
        "System Volume Information",
    ];
    name.as_encoded_bytes().starts_with(b".") || FOLDERS.iter().any(|folder| name == *folder)
}

/// What to say of a hidden folder that holds images beside the classes. There is nothing to say of those that programs make.
pub fn note_on_hidden(folder: &Path) -> Option<String> {
    const OF_PROGRAMS: &str =
        ".appledouble .cache .git .ipynb_checkpoints .picasaoriginals .thumb .trash";
    let name = folder.file_name()?.to_string_lossy().to_lowercase();
    (name.starts_with('.') && !OF_PROGRAMS.split(' ').any(|start| name.starts_with(start))).then(|| {
        format!("{} is hidden by the dot that starts its name, and is left out. If it is a class, rename it.", folder.display())
    })
}

/// Formats that we cannot read count too, so that such a photo is reported and not passed over.
pub fn is_named_like_an_image(file: &Path) -> bool {
    ImageFormat::from_path(file).is_ok()
        || has_extension(file, "heic heif jpe jxl")
        || is_named_raw(file)
}

/// Whether its extension is that of a camera's raw format.
pub fn is_named_raw(file: &Path) -> bool {
    has_extension(file, "dng cr2 cr3 nef nrw arw orf rw2 raf pef srw")
}

fn has_extension(file: &Path, extensions: &str) -> bool {
    let own = file.extension().unwrap_or_default();
    extensions
        .split(' ')
        .any(|extension| own.eq_ignore_ascii_case(extension))
}

fn is_named_readable(file: &Path) -> bool {
    ImageFormat::from_path(file).is_ok_and(|format| format.reading_enabled())
}

/// Whether its extension is that of an image format which Candor cannot read.
pub fn is_named_unreadable(file: &Path) -> bool {
    is_named_like_an_image(file) && !is_named_readable(file)
}

/// Leaves out each `IMG.HEIC` or raw file that has an `IMG.jpg` or `IMG.HEIC.jpg` beside it. Gives their number.
pub fn remove_originals<T>(files: &mut Vec<T>, path: impl Fn(&T) -> PathBuf) -> usize {
    let copies = files
        .iter()
        .map(&path)
        .filter(|file| is_named_readable(file));
    let stems = HashSet::<_>::from_iter(copies.map(|file| file.with_extension("")));
    let is_original = |file: PathBuf| {
        is_named_unreadable(&file)
            && (stems.contains(&file) || stems.contains(&file.with_extension("")))
    };
    files.extract_if(.., |file| is_original(path(file))).count()
}
