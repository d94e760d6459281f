//! From the paths within a chosen folder to classes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use candor_calibration::text::some_of;
use candor_images::folders::{
    is_named_like_an_image, is_named_like_clutter, named_like_no_class, remove_originals,
    split_named,
};

#[derive(Debug, Default, PartialEq)]
pub struct ClassFolders {
    /// Each class's files, as positions among the paths.
    pub classes: BTreeMap<String, Vec<usize>>,
    /// What was left out, or merged.
    pub notes: Vec<String>,
}

/// A file's position, and the folders that it lies in, the outermost first.
type Placed<'a> = (usize, Vec<&'a str>);

impl ClassFolders {
    /// Paths have slashes, and start with the folder or folders that were chosen.
    pub fn of(paths: &[String]) -> Self {
        let mut found = Self::default();
        let is_clutter = |path: &str| {
            path.split('/')
                .any(|name| is_named_like_clutter(name.as_ref()))
        };
        // Only its contents can tell what a file without an extension is.
        let may_be_an_image =
            |path: &Path| path.extension().is_none() || is_named_like_an_image(path);
        let files = (0..paths.len()).filter(|&file| !is_clutter(&paths[file]));
        let (mut images, others): (Vec<_>, Vec<_>) =
            files.partition(|&file| may_be_an_image(paths[file].as_ref()));
        found.leave_out("Not images", &others, paths);
        remove_originals(&mut images, |&file| paths[file].clone().into());

        let place = |&file: &usize| {
            (
                file,
                Vec::from_iter(
                    Path::new(&paths[file])
                        .parent()
                        .into_iter()
                        .flatten()
                        .filter_map(|name| name.to_str()),
                ),
            )
        };
        let mut images = Vec::from_iter(images.iter().map(place));
        while outermost(&images).len() == 1 && has_inner_folders(&images) {
            unwrap(&mut images);
        }
        let splits = outermost(&images);
        if splits
            .iter()
            .filter(|name| split_named(name).is_some())
            .count()
            > 1
            && has_inner_folders(&images)
        {
            let names = Vec::from_iter(splits).join(", ");
            found.notes.push(format!(
                "The folders {names} are merged, since cross-validation makes its own splits."
            ));
            unwrap(&mut images);
        }
        let no_classes = named_like_no_class(&Vec::from_iter(outermost(&images)));
        let (mut loose, mut unlabelled) = (Vec::new(), Vec::new());
        for (file, folders) in images {
            match folders.first() {
                Some(name) if no_classes.contains(name) => unlabelled.push(file),
                Some(&class) => found
                    .classes
                    .entry(class.to_owned())
                    .or_default()
                    .push(file),
                None => loose.push(file),
            }
        }
        found.leave_out("In no class folder", &loose, paths);
        found.leave_out(
            "In a folder of test or unlabelled images",
            &unlabelled,
            paths,
        );
        found
    }

    fn leave_out(&mut self, why: &str, files: &[usize], paths: &[String]) {
        if !files.is_empty() {
            let paths = Vec::from_iter(files.iter().map(|&file| &paths[file]));
            self.notes
                .push(format!("{why}, so left out: {}.", some_of(&paths)));
        }
    }
}

fn outermost<'a>(images: &[Placed<'a>]) -> BTreeSet<&'a str> {
    images
        .iter()
        .filter_map(|(_, folders)| folders.first().copied())
        .collect()
}

/// Whether most images lie deeper than the outermost folders.
fn has_inner_folders(images: &[Placed]) -> bool {
    2 * images
        .iter()
        .filter(|(_, folders)| folders.len() > 1)
        .count()
        > images.len()
}

fn unwrap(images: &mut [Placed]) {
    for (_, folders) in images.iter_mut().filter(|(_, folders)| !folders.is_empty()) {
        folders.remove(0);
    }
}
