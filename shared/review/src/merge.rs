//! Combines reviews, so that each photo counts once.

use std::collections::HashMap;

use candor_calibration::text::{count, some_of};

use crate::file::{Label, Reason, Row};

/// One photo of some reviews.
#[derive(Clone, Debug, PartialEq)]
pub struct ReviewedPhoto {
    /// Its first row as a spot check, or else its first row. The label is the one that all of its rows agree on, apart from skips.
    pub row: Row,
    /// The position of that row's review.
    pub review: usize,
    /// Whether any review showed it because a model doubted it. It may be a spot check too.
    pub is_doubtful: bool,
    times_labelled: usize,
    has_conflict: bool,
}

impl ReviewedPhoto {
    /// Whether any review drew it at random.
    pub fn is_spot_check(&self) -> bool {
        self.row.reason == Reason::SpotCheck
    }
}

/// A photo with two different labels counts as skipped.
pub fn merge(reviews: Vec<Vec<Row>>) -> Vec<ReviewedPhoto> {
    let (mut photos, mut positions) = (Vec::<ReviewedPhoto>::new(), HashMap::new());
    for (review, rows) in reviews.into_iter().enumerate() {
        for row in rows {
            let position = *positions
                .entry(row.fingerprint.clone())
                .or_insert(photos.len());
            if position == photos.len() {
                photos.push(ReviewedPhoto {
                    row: row.clone(),
                    review,
                    is_doubtful: false,
                    times_labelled: 0,
                    has_conflict: false,
                });
            }
            photos[position].add(row, review);
        }
    }
    photos
}

impl ReviewedPhoto {
    fn add(&mut self, row: Row, review: usize) {
        self.is_doubtful |= row.reason == Reason::Doubtful;
        self.times_labelled += usize::from(row.label != Label::Skipped);
        let label = match (self.row.label, row.label) {
            (Label::Skipped, label) | (label, Label::Skipped) => label,
            (earlier, label) => {
                self.has_conflict |= earlier != label;
                label
            }
        };
        if row.reason == Reason::SpotCheck && !self.is_spot_check() {
            (self.row, self.review) = (row, review);
        }
        self.row.label = if self.has_conflict {
            Label::Skipped
        } else {
            label
        };
    }
}

/// The names of the photos that were labelled more than once: alike, and differently.
pub fn labelled_twice(photos: &[&ReviewedPhoto]) -> [Vec<String>; 2] {
    [false, true].map(|has_conflict| {
        let twice = photos
            .iter()
            .filter(|photo| photo.times_labelled > 1 && photo.has_conflict == has_conflict);
        twice.map(|photo| photo.row.file.clone()).collect()
    })
}

/// What becomes of the two lists of [`labelled_twice`].
pub const LABELLED_TWICE: [&str; 2] = [
    "Photos that are labelled twice in the same way, and count once",
    "Photos that are labelled twice in different ways, and count as skipped until you correct one label",
];

/// A sentence that counts some photos and names the first few. There is none for no photos.
pub fn naming(what: &str, files: &[String]) -> Option<String> {
    (!files.is_empty()).then(|| format!("{what}: {} ({}).", count(files.len()), some_of(files)))
}
