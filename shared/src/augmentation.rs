//! Random changes to a training image that keep its class.

use image::{Rgb, RgbImage};
use serde::{Deserialize, Serialize};

const MAX_DEGREES: f64 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Augmentation {
    /// Pads by an eighth of the side, which is 4 pixels for CIFAR, and crops back at random.
    Crop,
    /// Mirrors half of the images.
    Flip,
    /// Turns by up to 15° either way.
    Rotate,
}

/// One draw of some augmentations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Jitter {
    /// Where the crop starts, in pixels right of and below the image's corner.
    pub shift: [i32; 2],
    pub flip: bool,
    /// Anticlockwise.
    pub degrees: f64,
}

impl Jitter {
    /// `uniform` gives random numbers from 0 up to 1.
    pub fn draw(
        augmentations: &[Augmentation],
        side: u32,
        mut uniform: impl FnMut() -> f64,
    ) -> Self {
        let mut jitter = Self::default();
        let margin = side as i32 / 8;
        for augmentation in augmentations {
            match augmentation {
                Augmentation::Crop => {
                    jitter.shift =
                        [(); 2].map(|()| (uniform() * f64::from(2 * margin + 1)) as i32 - margin);
                }
                Augmentation::Flip => jitter.flip = uniform() < 0.5,
                Augmentation::Rotate => jitter.degrees = (2.0 * uniform() - 1.0) * MAX_DEGREES,
            }
        }
        jitter
    }

    /// Crops, flips and then turns a square image, taking the nearest pixel and filling with black.
    pub fn apply(&self, square: &RgbImage) -> RgbImage {
        let side = square.width();
        let centre = f64::from(side - 1) / 2.0;
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        let inside = |at: i32| u32::try_from(at).ok().filter(|&at| at < side);
        let source = |x: u32, y: u32| {
            let (x, y) = (f64::from(x) - centre, f64::from(y) - centre);
            let unturned = |offset: f64| inside((centre + offset).round() as i32);
            let (x, y) = (unturned(x * cos - y * sin)?, unturned(x * sin + y * cos)?);
            let x = if self.flip { side - 1 - x } else { x };
            inside(x as i32 + self.shift[0]).zip(inside(y as i32 + self.shift[1]))
        };
        RgbImage::from_fn(side, side, |x, y| {
            source(x, y).map_or(Rgb([0; 3]), |at| square[at])
        })
    }
}
