//! What an earlier run in the same folder decided about its images. A few more images must not change that.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use candor_calibration::text::some_of;
use candor_images::decode::{Levels, Range};
use candor_images::near_duplicates::Hash;
use candor_images::preprocessing::Preprocessing;

use super::roles::StoredRoles;

/// The default stands for a folder with no earlier run.
#[derive(Default)]
pub(crate) struct EarlierRun {
    pub(crate) roles: StoredRoles,
    /// The name that reviews know its model by.
    pub(crate) model: Option<String>,
    /// The reviews that it learned from.
    pub(crate) reviewed: Vec<String>,
    /// The images of each attempt at certifying that this folder has seen, by the attempt's name.
    pub(crate) attempts: HashMap<String, HashSet<Hash>>,
    /// Whether it had no certified threshold.
    pub(crate) fell_short: bool,
    /// Its folder of anything else, if it had one.
    pub(crate) anything_else: Option<String>,
    /// The range of its 16-bit images. Images are known by their pixels, which another range would change.
    pub(crate) range: Option<Range>,
    /// How it prepared its images, if its encoder was the same.
    pub(crate) preprocessing: Option<Preprocessing>,
}

impl EarlierRun {
    /// What to say if it learned from reviews that are not among today's.
    pub(super) fn forgotten_reviews(&self, reviewed: &[String]) -> Option<String> {
        let name = |path: &'_ String| Path::new(path).file_name().map(ToOwned::to_owned);
        let is_given = |old: &&String| {
            reviewed
                .iter()
                .any(|new| name(new) == name(old) || Path::new(old).starts_with(new))
        };
        let forgotten = Vec::from_iter(self.reviewed.iter().filter(|old| !is_given(old)));
        (!forgotten.is_empty()).then(|| {
            format!("The earlier run in this folder learned from {}, which this one is not given. To keep those photos, name every review after --reviewed, the oldest first.", some_of(&forgotten))
        })
    }

    /// How to read 16-bit images, given the range that today's have.
    pub(super) fn levels(&self, measured: Option<Range>) -> Levels {
        let (Some(now), Some(then)) = (measured, self.range) else {
            return measured.map_or(Levels::OwnRange, Levels::Fixed);
        };
        if now != then {
            let ([black, white], [low, high]) = (then.ends(), now.ends());
            eprintln!(
                "note: 16-bit images are read from {black} to {white}, as in the earlier run in this folder, though they now span {low} to {high}. To use that range, choose another --out."
            );
        }
        Levels::Fixed(then)
    }

    /// The side that images are brought to, and that of the input. They are the earlier ones, if today's are near those.
    pub(super) fn sizes(&self, source_size: u32, input_size: u32) -> [u32; 2] {
        let is_near = |then: u32, now: u32| 3 * then.abs_diff(now) <= now;
        match self.preprocessing {
            Some(then)
                if is_near(then.source_size, source_size)
                    && is_near(then.input_size, input_size) =>
            {
                [then.source_size, then.input_size]
            }
            _ => [source_size, input_size],
        }
    }
}
