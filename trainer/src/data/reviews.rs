//! The photos that people have reviewed: reads their files, and finds each photo on disk.

mod freshness;
mod locating;
pub(crate) mod roles;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_review::file::{self, MAX_BYTES};
use candor_review::merge::{LABELLED_TWICE, ReviewedPhoto, labelled_twice, merge};
use serde::Serialize;

use super::folders::children;
use super::scan::Scanned;
use crate::io::user_file::read_bytes;
use locating::Finder;
pub(crate) use locating::Whereabouts;

/// The photos of some reviews, each with where it is.
pub(crate) struct Reviews {
    pub(crate) photos: Vec<(ReviewedPhoto, Whereabouts)>,
}

/// A reviewed photo that has been read.
pub(super) struct ReadPhoto {
    photo: ReviewedPhoto,
    image: Scanned,
}

/// The photos that a review names, and that cannot be used as it says.
#[derive(Clone, Default, Serialize)]
pub(crate) struct ReviewFaults {
    pub(crate) missing: Vec<String>,
    pub(crate) changed: Vec<String>,
    pub(crate) labelled_twice: Vec<String>,
    pub(crate) labelled_differently: Vec<String>,
}

impl Reviews {
    /// The reviews are given from the oldest on. A photo is sought where its review says, and then within `folder`.
    pub(crate) fn read(
        reviews: &[impl AsRef<Path>],
        classes: &[String],
        folder: &Path,
    ) -> Result<Self> {
        let files = Self::files(reviews)?;
        let read = |path: &PathBuf| {
            let rows =
                read_bytes(path, MAX_BYTES).and_then(|bytes| Ok(file::read(&bytes, classes)?));
            rows.with_context(|| path.display().to_string())
        };
        let photos = merge(files.iter().map(read).collect::<Result<_>>()?);
        let mut finder = Finder::new(folder);
        let locate = |photo: ReviewedPhoto| {
            let place = finder.find(&photo.row, &files[photo.review]);
            (photo, place)
        };
        Ok(Self {
            photos: photos.into_iter().map(locate).collect(),
        })
    }

    /// A folder stands for its CSV files, in the order of their names.
    pub(crate) fn files(reviews: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in reviews.iter().map(AsRef::as_ref) {
            ensure!(
                path.exists(),
                "{}: there is no such review file",
                path.display()
            );
            if !path.is_dir() {
                files.push(path.to_owned());
                continue;
            }
            let mut own = children(path)?;
            own.retain(|file| {
                file.extension()
                    .is_some_and(|ending| ending.eq_ignore_ascii_case("csv"))
            });
            ensure!(
                !own.is_empty(),
                "{}: the folder holds no CSV file; name the file that the page's Review saved",
                path.display()
            );
            own.sort();
            files.extend(own);
        }
        Ok(files)
    }

    pub(crate) fn faults(&self) -> ReviewFaults {
        let names = |wanted: Whereabouts| {
            let own = self.photos.iter().filter(|(_, place)| *place == wanted);
            own.map(|(photo, _)| photo.row.file.clone()).collect()
        };
        let [labelled_twice, labelled_differently] =
            labelled_twice(&Vec::from_iter(self.photos.iter().map(|(photo, _)| photo)));
        ReviewFaults {
            missing: names(Whereabouts::Missing),
            changed: names(Whereabouts::Changed),
            labelled_twice,
            labelled_differently,
        }
    }
}

impl ReviewFaults {
    /// Each list, with what it is of.
    pub(crate) fn lists(&self) -> [(&'static str, &[String]); 4] {
        [
            ("Reviewed photos that are missing", &self.missing),
            (
                "Reviewed photos whose files have changed since",
                &self.changed,
            ),
            (LABELLED_TWICE[0], &self.labelled_twice),
            (LABELLED_TWICE[1], &self.labelled_differently),
        ]
    }
}
