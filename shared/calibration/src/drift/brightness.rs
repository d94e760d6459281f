//! Whether new images are darker or brighter. A strong encoder hardly notices that, so the model's answers need not show it.

use serde::{Deserialize, Serialize};

use super::{Change, Gaps, Measure, TESTS, median};

/// Light always varies a little, so only a change beyond this share of the brightness, and one level of 255, counts.
const TOLERANCE: f32 = 0.1;
const LEVEL: f32 = 1.0 / 255.0;

/// The images that a model was checked on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brightness {
    /// For each of one or more images, its true class and its mean level, from 0 to 1.
    pub images: Vec<(usize, f32)>,
}

impl Brightness {
    /// How one or more new images differ. It has its part of `false_alarms`, beside the tests of [`Reference::changes`](super::Reference::changes).
    ///
    /// With `shares`, the earlier images count as they would if their classes had those.
    pub fn change(&self, new: &[f32], shares: Option<&[f64]>, false_alarms: f64) -> Option<Change> {
        let (labels, before): (Vec<_>, Vec<_>) = self.images.iter().copied().unzip();
        let weights = shares.map_or(vec![1.0; labels.len()], |shares| {
            super::weights(&labels, shares)
        });
        let beside = |side: f32| {
            let limits = before
                .iter()
                .map(|value| value + side * (TOLERANCE * value + LEVEL));
            Gaps::between(&Vec::from_iter(limits), &weights, new).tails()
        };
        let p_value = 2.0 * beside(-1.0).lower.min(beside(1.0).upper);
        (p_value <= false_alarms / TESTS).then(|| Change {
            measure: Measure::Brightness,
            before: median(before),
            now: median(new.to_vec()),
            p_value,
        })
    }
}
