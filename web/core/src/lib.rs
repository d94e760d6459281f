//! What the page computes. Nothing here needs a browser, so it is tested like any other crate.

pub mod address;
pub mod choices;
pub mod class_folders;
pub mod collection;
pub mod distortions;
pub mod failure;
pub mod first_look;
pub mod glossary;
pub mod key;
pub mod lab;
mod lesson_findings;
pub mod lessons;
pub mod names;
pub mod prediction_files;
pub mod quiz;
pub mod record;
pub mod review;
pub mod review_files;
pub mod routing;
pub mod settings;
pub mod strips;
