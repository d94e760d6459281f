//! Where each image lies on the sample's sheet. `examples/cut_sample.rs` writes by the same layout.
//!
//! The splits follow one another. Within them the classes take turns, so no label file is needed.

pub(crate) const CLASSES: [&str; 10] = [
    "airplane",
    "automobile",
    "bird",
    "cat",
    "deer",
    "dog",
    "frog",
    "horse",
    "ship",
    "truck",
];

/// A multiple of JPEG's 8-pixel blocks, so no image bleeds into its neighbour.
pub(crate) const SIDE: u32 = 32;
pub(crate) const COLUMNS: u32 = 80;

/// Images of each class for train, validation, certify and test.
pub(crate) const PER_CLASS: [usize; 4] = [320, 80, 80, 200];

/// The top left corner of the image at this position.
pub(crate) fn corner(position: usize) -> (u32, u32) {
    let position = position as u32;
    (position % COLUMNS * SIDE, position / COLUMNS * SIDE)
}
