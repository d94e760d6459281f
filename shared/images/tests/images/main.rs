#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod augmentation;
mod corruption;
mod decoding;
mod near_duplicates;
mod scientific_images;
