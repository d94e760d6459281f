//! Which folders of a data set hold its splits. The trainer asks this of the disk, and the page of a list of paths.

use std::path::{Path, PathBuf};

use candor_calibration::text::some_of;

use super::split_named;

/// Folders that can be looked into. Clutter is no part of them, and a folder that cannot be read is empty.
pub trait Tree {
    /// Each one's name and path, in the order of their names.
    fn subfolders(&self, folder: &Path) -> Vec<(String, PathBuf)>;
    /// Whether any image lies in this very folder.
    fn has_loose_images(&self, folder: &Path) -> bool;
}

/// The folders that hold each split's class folders.
#[derive(Debug, PartialEq)]
pub struct Layout {
    pub train: PathBuf,
    /// Validation, certify and test.
    pub held_out: [Option<PathBuf>; 3],
}

/// Why a folder's layout cannot be told. Each message reads on from the folder's name.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    #[error("{} and {} name the same split", .0.display(), .1.display())]
    SameSplit(PathBuf, PathBuf),
    #[error(
        "its folder of training images could be a class or a split; name that folder itself, or add a test folder"
    )]
    ClassOrSplit,
    #[error("it has no folder called train")]
    NoTrain,
}

impl Layout {
    /// Adds to `notes` what it leaves out or assumes.
    pub fn of(tree: &impl Tree, root: &Path, notes: &mut Vec<String>) -> Result<Self, LayoutError> {
        let (folders, mut found) = (tree.subfolders(root), [const { None }; 4]);
        let Some(splits) = splits_of(tree, &folders) else {
            let is_train = |(name, path): &(String, PathBuf)| {
                split_named(name) == Some(0) && has_only_folders(tree, path)
            };
            if folders.iter().any(is_train) {
                return Err(LayoutError::ClassOrSplit);
            }
            notes.extend(doubt_of_classes(tree, &folders));
            let (train, held_out) = (root.to_owned(), Default::default());
            return Ok(Self { train, held_out });
        };
        for ((_, path), split) in folders.into_iter().zip(splits) {
            let Some(split) = split else {
                notes.push(format!(
                    "{} is not named like a split, and is left out.",
                    path.display()
                ));
                continue;
            };
            if let Some(other) = found[split].replace(unwrapped(tree, &path)) {
                return Err(LayoutError::SameSplit(other, path));
            }
        }
        let [train, held_out @ ..] = found;
        let train = train.ok_or(LayoutError::NoTrain)?;
        Ok(Self { train, held_out })
    }
}

/// The one folder to look into, where `folder` only wraps a data set. Thumbnails or masks may lie beside that one.
pub fn wrapped_folder(tree: &impl Tree, folder: &Path, notes: &mut Vec<String>) -> Option<PathBuf> {
    const ORIGINALS: &str = "images image imgs img photos pictures originals";
    const DERIVED: &str = "thumbnails thumbs previews masks annotations";
    let is_among =
        |names: &str, name: &str| names.split(' ').any(|own| own.eq_ignore_ascii_case(name));
    let folders = tree.subfolders(folder);
    let (derived, others): (Vec<_>, Vec<_>) = folders
        .iter()
        .partition(|(name, _)| is_among(DERIVED, name));
    match (&folders[..], &others[..]) {
        ([(_, only)], _) => Some(only.clone()),
        (_, [(name, originals)]) if is_among(ORIGINALS, name) => {
            notes.extend(derived.iter().map(|(_, path)| {
                format!("{} seems to be made from {name}, and is left out. If the two are classes, rename one.", path.display())
            }));
            Some(originals.clone())
        }
        _ => None,
    }
}

/// Where `root` holds splits, the test folder, or else the last one before it.
pub fn held_out_folder(tree: &impl Tree, root: &Path) -> Option<PathBuf> {
    let folders = tree.subfolders(root);
    let (_, (_, path)) = splits_of(tree, &folders)?.into_iter().zip(&folders).max()?;
    Some(unwrapped(tree, path))
}

/// The split that any word of a name stands for, as in `seg_train`.
pub fn split_in_words(name: &str) -> Option<usize> {
    name.split(|c: char| !c.is_alphabetic())
        .find_map(split_named)
}

/// Each folder's split, if these are splits. One such name alone is a class, as "train" is beside "bus".
fn splits_of(tree: &impl Tree, folders: &[(String, PathBuf)]) -> Option<Vec<Option<usize>>> {
    let found = |splits: &[Option<usize>]| splits.iter().flatten().count();
    let exactly = Vec::from_iter(folders.iter().map(|(name, _)| split_named(name)));
    if found(&exactly) > 1 {
        return Some(exactly);
    }
    // A word counts only where most folders have one, and hold class folders.
    let by_word = Vec::from_iter(folders.iter().map(|(name, path)| {
        split_in_words(name).filter(|_| tree.subfolders(&unwrapped(tree, path)).len() > 1)
    }));
    (found(&by_word) > 1.max(folders.len() / 2)).then_some(by_word)
}

/// Unpacking often leaves a folder inside another of the same name.
fn unwrapped(tree: &impl Tree, folder: &Path) -> PathBuf {
    let inner = folder.join(folder.file_name().unwrap_or_default());
    match tree.subfolders(folder).len() == 1 && has_only_folders(tree, &inner) {
        true => inner,
        false => folder.to_owned(),
    }
}

fn has_only_folders(tree: &impl Tree, folder: &Path) -> bool {
    !tree.has_loose_images(folder) && tree.subfolders(folder).len() > 1
}

/// Folders of years or cameras, each with the true classes inside, look just like classes with subfolders.
fn doubt_of_classes(tree: &impl Tree, folders: &[(String, PathBuf)]) -> Option<String> {
    let mut inner = folders
        .iter()
        .map(|(_, path)| Vec::from_iter(tree.subfolders(path).into_iter().map(|(name, _)| name)));
    let mut common = inner.next()?;
    inner.for_each(|names| common.retain(|name| names.contains(name)));
    (common.len() > 1).then(|| {
        format!(
            "The classes are taken to be {}, though each holds the folders {}, which are merged. \
             If those are the classes or the splits, rearrange them as CLASS/… or train/CLASS/….",
            some_of(&Vec::from_iter(folders.iter().map(|(name, _)| name))),
            some_of(&common)
        )
    })
}
