//! From the paths within a chosen folder to classes, by the same rules as the trainer's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use candor_calibration::text::some_of;
use candor_images::folders::{
    Layout, Tree, is_named_like_an_image, is_named_like_clutter, named_like_no_class,
    note_on_hidden, remove_originals, wrapped_folder,
};

/// The class of a folder whose name is only spaces.
const NO_NAME: &str = "No name";

#[derive(Debug, Default, PartialEq)]
pub struct ClassFolders {
    /// Each class's files, as positions among the paths.
    pub classes: BTreeMap<String, Vec<usize>>,
    /// What was left out, or merged.
    pub notes: Vec<String>,
}

/// The folders that some paths lie in, by their own paths.
#[derive(Default)]
struct Folders(BTreeMap<PathBuf, Folder>);

#[derive(Default)]
struct Folder {
    subfolders: BTreeSet<String>,
    images: Vec<usize>,
}

impl Tree for Folders {
    fn subfolders(&self, folder: &Path) -> Vec<(String, PathBuf)> {
        let names = self
            .0
            .get(folder)
            .into_iter()
            .flat_map(|own| &own.subfolders);
        names
            .map(|name| (name.clone(), folder.join(name)))
            .collect()
    }

    fn has_loose_images(&self, folder: &Path) -> bool {
        !self.loose(folder).is_empty()
    }
}

impl Folders {
    /// Adds the folders above this file, as far as the first that is clutter. Tells whether it lies in none such.
    fn add(&mut self, file: &str) -> bool {
        let mut folder = PathBuf::new();
        for name in file
            .rsplit_once('/')
            .into_iter()
            .flat_map(|(folders, _)| folders.split('/'))
        {
            if is_named_like_clutter(name.as_ref()) {
                return false;
            }
            self.0
                .entry(folder.clone())
                .or_default()
                .subfolders
                .insert(name.to_owned());
            folder.push(name);
        }
        true
    }

    fn loose(&self, folder: &Path) -> &[usize] {
        self.0.get(folder).map_or(&[], |own| &own.images)
    }

    /// Those in its subfolders too.
    fn images(&self, folder: &Path) -> Vec<usize> {
        let inner = self
            .0
            .range(folder.to_owned()..)
            .take_while(|(path, _)| path.starts_with(folder));
        inner
            .flat_map(|(_, own)| own.images.iter().copied())
            .collect()
    }
}

impl ClassFolders {
    /// Paths have slashes, and start with the folder or folders that were chosen. One that ends with a slash is an empty folder.
    pub fn of(paths: &[String]) -> Self {
        let mut found = Self::default();
        let (tree, mut root, mut loose) = (found.gather(paths), PathBuf::new(), Vec::new());
        // A folder with none inside is one class, which may join those that are there already.
        while let Some(inner) = wrapped_folder(&tree, &root, &mut found.notes) {
            loose.extend(tree.loose(&root));
            if tree.subfolders(&inner).is_empty() {
                found.add_class(&tree, &inner);
                found.leave_out("In no class folder", &loose, paths);
                return found;
            }
            root = inner;
        }
        match Layout::of(&tree, &root, &mut found.notes) {
            Ok(layout) => {
                found.add_splits(&tree, &layout);
                let splits = layout
                    .held_out
                    .iter()
                    .flatten()
                    .chain([&layout.train])
                    .filter(|&split| *split != root);
                loose.extend(splits.chain([&root]).flat_map(|folder| tree.loose(folder)));
            }
            Err(cause) => found.notes.push(format!("{}: {cause}.", root.display())),
        }
        found.leave_out("In no class folder", &loose, paths);
        found
    }

    /// Every image among the paths, whatever its folder, and notes on the other files.
    pub fn all_images(paths: &[String]) -> (Vec<usize>, Vec<String>) {
        let mut found = Self::default();
        (found.gather(paths).images(Path::new("")), found.notes)
    }

    fn gather(&mut self, paths: &[String]) -> Folders {
        let (mut tree, mut images, mut others) = (Folders::default(), Vec::new(), Vec::new());
        for (file, path) in paths.iter().enumerate() {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            let is_in_sight = tree.add(path);
            // Only its contents can tell what a file without an extension is.
            let may_be_an_image = !name.contains('.') || is_named_like_an_image(name.as_ref());
            if name.is_empty() || is_named_like_clutter(name.as_ref()) {
                continue;
            } else if is_in_sight {
                (if may_be_an_image {
                    &mut images
                } else {
                    &mut others
                })
                .push(file);
            } else if let Some(note) = note_on_hidden(folder.as_ref())
                .filter(|note| may_be_an_image && !self.notes.contains(note))
            {
                self.notes.push(note);
            }
        }
        self.leave_out("Not images", &others, paths);
        remove_originals(&mut images, |&file| paths[file].clone().into());
        for file in images {
            let folder = Path::new(&paths[file]).parent().unwrap_or(Path::new(""));
            tree.0
                .entry(folder.to_owned())
                .or_default()
                .images
                .push(file);
        }
        tree
    }

    fn add_splits(&mut self, tree: &Folders, layout: &Layout) {
        let folders = tree.subfolders(&layout.train);
        let filled = folders
            .iter()
            .filter(|(_, folder)| !tree.images(folder).is_empty());
        let no_classes =
            named_like_no_class(&Vec::from_iter(filled.map(|(name, _)| name.as_str())));
        for (name, folder) in &folders {
            match no_classes.contains(&name.as_str()) {
                true => self.notes.push(format!("{} is named like a folder of test or unsorted photos, and is left out. If it is a class, rename it.", folder.display())),
                false => self.add_class(tree, folder),
            }
        }
        for split in layout.held_out.iter().flatten() {
            let folders = tree.subfolders(split);
            if !folders.is_empty() {
                self.notes.push(format!(
                    "{} is merged with {}, since Teach makes its own tests.",
                    split.display(),
                    layout.train.display()
                ));
            }
            for (name, folder) in folders {
                let is_alike = |class: &&String| class.to_lowercase() == name.trim().to_lowercase();
                match self.classes.keys().find(is_alike).cloned() {
                    Some(class) => self
                        .classes
                        .entry(class)
                        .or_default()
                        .extend(tree.images(&folder)),
                    None => self.notes.push(format!(
                        "{} is left out, because that class has no training images.",
                        folder.display()
                    )),
                }
            }
        }
    }

    fn add_class(&mut self, tree: &Folders, folder: &Path) {
        let (images, name) = (
            tree.images(folder),
            folder.file_name().unwrap_or_default().to_string_lossy(),
        );
        let name = match name.trim() {
            _ if images.is_empty() => {
                return self.notes.push(format!(
                    "{} holds no images, and is left out.",
                    folder.display()
                ));
            }
            "" => {
                self.notes.push(format!("The folder “{name}” has only spaces for a name, so its class is called “{NO_NAME}”."));
                NO_NAME
            }
            name => name,
        };
        self.classes
            .entry(name.to_owned())
            .or_default()
            .extend(images);
    }

    fn leave_out(&mut self, why: &str, files: &[usize], paths: &[String]) {
        if !files.is_empty() {
            let paths = Vec::from_iter(files.iter().map(|&file| &paths[file]));
            self.notes
                .push(format!("{why}, so left out: {}.", some_of(&paths)));
        }
    }
}
