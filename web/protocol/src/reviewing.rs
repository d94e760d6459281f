//! A folder under review. Browsers store its parts, so their fields must stay.

use candor_review::file::Label;
use candor_review::sorted::Sorted;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// What is fixed when a folder is chosen, before the model has seen any of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// It is empty where loose files were chosen.
    pub folder: String,
    /// The hash of the model's manifest.
    pub manifest: String,
    pub classes: Vec<String>,
    /// In the order in which they are sorted, which is random.
    pub photos: Vec<PlannedPhoto>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedPhoto {
    /// Within the folder.
    pub path: String,
    pub bytes: f64,
    /// When the file was last changed. It is kept only where sizes do not tell photos apart, since copying a file can change it.
    pub modified: Option<f64>,
    pub is_spot_check: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SortedFile {
    pub fingerprint: String,
    /// What reviews call the model that sorted it.
    pub model: String,
    pub sorted: Sorted,
    pub brightness: f32,
}

/// The lists have one entry for each of the plan's photos.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub plan: Plan,
    /// An error says why the file cannot be read.
    pub sorted: Vec<Option<Result<SortedFile, String>>>,
    pub labels: Vec<Option<Label>>,
}

/// What monitoring needs beside the review.
#[derive(Serialize, Deserialize)]
pub struct Watching {
    pub manifest: ByteBuf,
    /// The contents of the files that `Baseline::files` names.
    pub baseline: Vec<ByteBuf>,
    /// Each earlier review's name and contents.
    pub earlier: Vec<(String, ByteBuf)>,
    pub counts_own_spot_checks: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub drift: bool,
    /// Its text has been escaped.
    pub html: String,
    /// Each one's position in the plan, and its caption.
    pub strangest: Vec<(usize, String)>,
    /// A CSV file, where only the classes' shares have changed.
    pub corrected: Option<ByteBuf>,
}

/// One step in writing an archive of sorted photos.
#[derive(Serialize, Deserialize)]
pub enum Packing {
    /// With the classes' names.
    Start(Vec<String>),
    /// A photo's path, where it belongs, and its contents. A skipped one goes into the folder for review.
    Add(String, Label, ByteBuf),
    Finish,
}
