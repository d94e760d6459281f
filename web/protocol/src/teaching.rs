//! What goes into teaching a model in the browser, and what comes out.

pub use candor_calibration::order::FOLDS;
use candor_calibration::probability::{Answer, Fraction};
use candor_images::near_duplicates::Hash;
use serde::{Deserialize, Serialize};

/// The side of the square that is kept of every photo, in pixels.
pub const SIDE: u32 = 160;
/// Number of epochs in each fit.
pub const EPOCHS: usize = 20;
/// One to test on, one to calibrate on and one to train on. A burst, or a photo with its near-copies, is one shot.
pub const FEWEST_SHOTS: usize = 3;

/// All that is kept of a photo. Browsers store this, so its fields must stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    #[serde(with = "serde_bytes")]
    pub hash: Hash,
    /// Its square, as a JPEG file.
    #[serde(with = "serde_bytes")]
    pub picture: Vec<u8>,
    /// The general encoder's, in little-endian f32.
    #[serde(with = "serde_bytes")]
    pub features: Vec<u8>,
}

impl Sample {
    pub fn feature_values(&self) -> Vec<f32> {
        crate::floats(&self.features)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LabelledSample {
    pub sample: Sample,
    pub label: usize,
    /// The same for all frames of one burst from a webcam.
    pub burst: Option<u64>,
    /// Whether it was labelled because a model doubted it. It then only trains.
    pub is_doubtful: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Course {
    pub classes: Vec<String>,
    pub photos: Vec<LabelledSample>,
    pub target_error: Fraction,
}

#[derive(Serialize, Deserialize)]
pub enum Progress {
    /// Round `FOLDS`, counting from 0, trains the model itself. The share is of all rounds.
    Step {
        round: usize,
        share: f64,
    },
    Losses(Losses),
    Tested(Tested),
}

/// The base model's after each epoch, as a mean over the folds so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    pub training: Vec<f32>,
    pub held_out: Vec<f32>,
}

/// One photo of each shot, answered by networks and calibrators that never saw that shot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tested {
    pub labels: Vec<usize>,
    pub raw: Vec<Answer>,
    pub calibrated: Vec<Answer>,
}

#[derive(Serialize, Deserialize)]
pub struct Taught {
    /// Each class that was left out, and how many shots it has.
    pub too_small: Vec<(String, usize)>,
    /// There is none unless two classes remain.
    pub model: Option<(Report, Archives)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub losses: Losses,
    pub tested: Tested,
    /// What it accepts, or why it accepts nothing.
    pub abstention: String,
    /// What to know before trusting the figures.
    pub caveats: Vec<String>,
    /// The classes in which many photos look alike.
    #[serde(default)]
    pub crowded: Vec<String>,
    /// The surest first.
    #[serde(default)]
    pub suspects: Vec<Suspect>,
}

/// A photo that a network which never saw it puts firmly in another class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    #[serde(with = "serde_bytes")]
    pub hash: Hash,
    pub looks_like: String,
    pub confidence: Fraction,
}

/// A class's old name, and its new one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Renaming {
    pub old: String,
    pub new: String,
}

impl Renaming {
    pub fn apply<'a>(&self, names: impl IntoIterator<Item = &'a mut String>) {
        for name in names.into_iter().filter(|name| **name == self.old) {
            name.clone_from(&self.new);
        }
    }
}

/// The bundle, as zip files.
#[derive(Clone, Serialize, Deserialize)]
pub struct Archives {
    #[serde(with = "serde_bytes")]
    pub with_pictures: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub without_pictures: Vec<u8>,
}
