//! Finds a reviewed photo by its fingerprint, wherever it has been moved or copied.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use candor_bundle::integrity::Checksum;
use candor_images::decode::MAX_FILE_BYTES;
use candor_review::file::Row;
use rayon::prelude::*;

use crate::io::image_files::find_images;
use crate::io::user_file::read_bytes;

/// A review may lie in a home folder, whose whole search would take minutes.
const MOST_BESIDE_A_REVIEW: usize = 100_000;

#[derive(Clone, PartialEq)]
pub(crate) enum Whereabouts {
    Found(PathBuf),
    /// Another file has its path.
    Changed,
    Missing,
}

/// Each search is made once, and only when a photo is not where its review says.
pub(super) struct Finder<'a> {
    folder: &'a Path,
    by_fingerprint: Option<HashMap<String, PathBuf>>,
    /// For each folder that holds a review, the images within it by their names.
    by_name: HashMap<PathBuf, HashMap<OsString, Vec<PathBuf>>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            by_fingerprint: None,
            by_name: HashMap::new(),
        }
    }

    pub(super) fn find(&mut self, row: &Row, review: &Path) -> Whereabouts {
        let beside = review
            .parent()
            .filter(|parent| *parent != Path::new(""))
            .unwrap_or(Path::new("."));
        let path = PathBuf::from(row.file.replace('\\', "/"));
        let roots = [
            Path::new(""),
            beside,
            self.folder,
            self.folder.parent().unwrap_or(self.folder),
        ];
        let mut stated = Vec::from_iter(roots.map(|root| root.join(&path)));
        // The folder that was reviewed may have another name here.
        stated.push(self.folder.join(PathBuf::from_iter(path.iter().skip(1))));
        let is_it = |file: &&PathBuf| fingerprint(file).as_ref() == Some(&row.fingerprint);
        let found = (stated.iter().find(is_it).cloned())
            .or_else(|| self.in_the_folder().get(&row.fingerprint).cloned())
            .or_else(|| {
                self.named(beside)
                    .get(path.file_name()?)?
                    .iter()
                    .find(is_it)
                    .cloned()
            });
        match found {
            Some(file) => Whereabouts::Found(file),
            None if stated[..roots.len()].iter().any(|file| file.is_file()) => Whereabouts::Changed,
            None => Whereabouts::Missing,
        }
    }

    fn in_the_folder(&mut self) -> &HashMap<String, PathBuf> {
        self.by_fingerprint.get_or_insert_with(|| {
            let files = Vec::from_iter(find_images(self.folder).flatten());
            let known: Vec<_> = files
                .into_par_iter()
                .filter_map(|file| Some((fingerprint(&file)?, file)))
                .collect();
            known.into_iter().rev().collect()
        })
    }

    fn named(&mut self, folder: &Path) -> &HashMap<OsString, Vec<PathBuf>> {
        self.by_name.entry(folder.to_owned()).or_insert_with(|| {
            let mut files = HashMap::<_, Vec<_>>::new();
            for file in find_images(folder).take(MOST_BESIDE_A_REVIEW).flatten() {
                files
                    .entry(file.file_name().unwrap_or_default().to_owned())
                    .or_default()
                    .push(file);
            }
            files
        })
    }
}

fn fingerprint(file: &Path) -> Option<String> {
    let contents = file
        .is_file()
        .then(|| read_bytes(file, MAX_FILE_BYTES))?
        .ok()?;
    Some(Checksum::of(&contents).sha256)
}
