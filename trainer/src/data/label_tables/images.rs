//! Finds the image that a table's cell names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use candor_images::folders::split_in_words;

use candor_calibration::files::folded;

use crate::io::image_files::find_images;
use crate::io::wording::portable;

/// More images of one name than this are ambiguous in any case.
const MAX_NAMESAKES: usize = 20;

/// Every image under a folder, to look up by what a table calls it.
pub(super) struct Images<'a> {
    root: &'a Path,
    pub(super) files: Vec<PathBuf>,
    /// By each ending of their paths, in lower case, with and without the extension.
    by_name: HashMap<String, Vec<usize>>,
}

impl<'a> Images<'a> {
    pub(super) fn under(root: &'a Path) -> Self {
        let (files, mut by_name) = (
            Vec::from_iter(find_images(root).flatten()),
            HashMap::<_, Vec<_>>::new(),
        );
        for (at, file) in files.iter().enumerate() {
            let path = file.strip_prefix(root).unwrap_or(file);
            for path in HashSet::from([path.to_owned(), path.with_extension("")]) {
                for ending in endings(&portable(&path)) {
                    by_name.entry(folded(ending)).or_default().push(at);
                }
            }
        }
        Self {
            root,
            files,
            by_name,
        }
    }

    /// By the longest ending of `name` that fits. Of several, those under the table's `folder`, or else in its `split`.
    pub(super) fn find(&self, name: &str, folder: &Path, split: usize) -> Vec<&Path> {
        let name = name.replace('\\', "/");
        let positions = endings(&name).find_map(|ending| self.by_name.get(&folded(ending)));
        let positions = positions.into_iter().flatten().take(MAX_NAMESAKES);
        let mut found = Vec::from_iter(positions.map(|&at| self.files[at].as_path()));
        let tests: [&dyn Fn(&Path) -> bool; 3] = [
            &|file| file == folder.join(&name),
            &|file| file.starts_with(folder),
            &|file| self.split_of(file) == Some(split),
        ];
        for test in tests {
            if found.len() > 1 && found.iter().any(|file| test(file)) {
                found.retain(|file| test(file));
            }
        }
        found
    }

    fn outermost_folder<'f>(&self, file: &'f Path) -> Option<&'f str> {
        file.parent()?
            .strip_prefix(self.root)
            .ok()?
            .iter()
            .next()?
            .to_str()
    }

    pub(super) fn split_of(&self, file: &Path) -> Option<usize> {
        split_in_words(self.outermost_folder(file)?)
    }

    /// Whether the images lie in several folders that are not just one for each split.
    pub(super) fn may_be_in_class_folders(&self) -> bool {
        let is_split = |folder: &Path| {
            folder
                .file_name()
                .and_then(|name| split_in_words(name.to_str()?))
                .is_some()
        };
        let folders = self.files.iter().filter_map(|file| file.parent());
        HashSet::<_>::from_iter(folders.filter(|folder| *folder != self.root && !is_split(folder)))
            .len()
            > 1
    }
}

/// `a/b/c`, then `b/c`, then `c`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1))
}
