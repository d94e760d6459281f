//! What limits the worth of the images that a model is evaluated on.

use candor_calibration::text::{count, some_of};
use serde::Serialize;

use crate::data::labelled::LabelledFolder;
use crate::io::wording::nearest;

pub(crate) const CANNOT_TELL_SEEN: &str = "Candor cannot tell new photos from those that this model has seen. That takes the whole folder of a run that \
    this version trained on your own photos, or a model that was trained with bundle.fingerprints=true.";

/// Images that the figures leave out, or should have.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Caveats {
    pub(crate) unknown_images: usize,
    pub(crate) unknown_accepted: usize,
    /// Number of images that were used in training, validation or certifying.
    pub(crate) seen_images: usize,
    /// Whether the run's folder can show that an image is new.
    pub(crate) can_tell_seen: bool,
}

impl Caveats {
    pub(crate) fn sentences(self, folder: &LabelledFolder, classes: &[String]) -> Vec<String> {
        let mut sentences = Vec::new();
        if !self.can_tell_seen {
            sentences.push(format!(
                "{CANNOT_TELL_SEEN} If the model has seen these, the figures flatter it."
            ));
        }
        if self.seen_images > 0 {
            sentences.push(format!(
                "The model was trained or calibrated on {} of these images, or on copies or near-duplicates of them, so the figures flatter it. Any verdict on an error bound leaves them out.",
                count(self.seen_images)
            ));
        }
        if self.unknown_images > 0 {
            sentences.push(format!(
                "The model has no class {}; it has {}. The accuracy and the calibration leave out those {} images. It accepts {} of them, and the verdict on the bound counts these as mistakes.",
                some_of(&folder.unknown_classes),
                some_of(&by_likeness(&folder.unknown_classes[0], classes)),
                count(self.unknown_images),
                count(self.unknown_accepted)
            ));
        }
        if let repeats @ 1.. = folder
            .images
            .firsts()
            .iter()
            .filter(|&&first| !first)
            .count()
        {
            sentences.push(format!(
                "Copies or near-duplicates of other images here: {}. Any verdict on an error bound leaves them out. The other figures count them, so many copies make the intervals too narrow.",
                count(repeats)
            ));
        }
        sentences.extend(folder.audit.notes.iter().cloned());
        sentences
    }
}

/// With the one that `name` most resembles first, in case it is only misspelt.
fn by_likeness<'a>(name: &str, classes: &'a [String]) -> Vec<&'a str> {
    let mut all = Vec::from_iter(classes.iter().map(String::as_str));
    let nearest = nearest(name, all.iter().copied());
    all.sort_by_key(|&class| class != nearest);
    all
}
