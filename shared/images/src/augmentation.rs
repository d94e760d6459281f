//! Random changes to a training image that keep its class.

use image::{Rgb, RgbImage, imageops};
use serde::{Deserialize, Serialize};

use crate::preprocessing::central_square;

const MAX_DEGREES: f64 = 15.0;
/// The largest share of the side that a zoom trims away.
const MAX_TRIM: f64 = 0.25;

/// A way to vary a training image at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Augmentation {
    /// Pads by an eighth of the side, which is 4 pixels for CIFAR, and crops back at random.
    Crop,
    /// Mirrors half of the images.
    Flip,
    /// Turns by up to 15° either way.
    Rotate,
    /// Fills the frame with a square from anywhere in it, of three quarters of the side or more.
    Zoom,
}

/// One draw of some augmentations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Jitter {
    /// Where the crop starts, in pixels right of and below the image's corner.
    pub shift: [i32; 2],
    pub flip: bool,
    /// Anticlockwise.
    pub degrees: f64,
    /// How many pixels zooming takes off the side, and how many of those from the left and the top.
    pub trim: (u32, [u32; 2]),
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
                Augmentation::Zoom => {
                    let mut up_to = |most: f64| (uniform() * (most.floor() + 1.0)) as u32;
                    let pixels = up_to(f64::from(side) * MAX_TRIM);
                    jitter.trim = (pixels, [(); 2].map(|()| up_to(pixels.into())));
                }
            }
        }
        jitter
    }

    /// Zooms into a square image. Then crops, flips and turns it, taking the nearest pixel and filling with black.
    pub fn apply(&self, square: &RgbImage) -> RgbImage {
        let (side, (trim, [left, top])) = (square.width(), self.trim);
        let part = imageops::crop_imm(square, left, top, side - trim, side - trim).to_image();
        let square = central_square(&part, side);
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
