//! Turns image files into a network's input, in the same way in the trainer and in the page.
//!
//! [`decode::decode`] reads a file, and [`preprocessing::Preprocessing`] crops, scales and normalises the picture.
//! [`augmentation`] varies pictures for training, [`corruption`] spoils them on purpose, and [`near_duplicates`] finds those that show the same scene.

pub mod augmentation;
pub mod corruption;
pub mod decode;
pub mod folders;
pub mod heat;
pub mod near_duplicates;
pub mod preprocessing;
pub mod sheets;
