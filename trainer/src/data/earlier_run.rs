//! What an earlier run in the same folder decided about its images. A few more images must not change that.

use candor_images::decode::{Levels, Range};

use super::roles::StoredRoles;

/// The default stands for a folder with no earlier run.
#[derive(Default)]
pub(crate) struct EarlierRun {
    pub(crate) roles: StoredRoles,
    /// The range of its 16-bit images. Images are known by their pixels, which another range would change.
    pub(crate) range: Option<Range>,
    /// The side that it brought its images to.
    pub(crate) side: Option<u32>,
}

impl EarlierRun {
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

    /// The images' typical side: the earlier one, if today's is within a quarter of it.
    pub(super) fn side(&self, measured: u32) -> u32 {
        self.side
            .filter(|side| 4 * side.abs_diff(measured) <= measured)
            .unwrap_or(measured)
    }
}
