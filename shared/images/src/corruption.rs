//! Changes that take a picture away from what a network was trained on.

use std::ops::RangeInclusive;

use image::imageops::{self, interpolate_bilinear};
use image::{Rgb, RgbImage};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use serde::{Deserialize, Serialize};

/// At level 100: the blur's deviation as a share of the side, the noise's in grey levels, and the levels added.
const FULL_BLUR: f32 = 1.0 / 16.0;
const FULL_NOISE: f32 = 50.0;
const FULL_BRIGHTNESS: f32 = 160.0;

/// A way to spoil a picture on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distortion {
    Blur,
    Noise,
    Brightness,
    /// A clockwise turn, in degrees.
    Rotation,
}

impl Distortion {
    pub const ALL: [Self; 4] = [Self::Blur, Self::Noise, Self::Brightness, Self::Rotation];

    /// The levels that it can have.
    pub fn levels(self) -> RangeInclusive<i16> {
        match self {
            Self::Blur | Self::Noise => 0..=100,
            Self::Brightness => -100..=100,
            Self::Rotation => -180..=180,
        }
    }
}

/// A level of each distortion. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Corruption([i16; Distortion::ALL.len()]);

impl Corruption {
    /// How strongly one distortion is applied.
    pub fn level(self, distortion: Distortion) -> i16 {
        self.0[distortion as usize]
    }

    /// A level past the distortion's range stops at its end.
    pub fn with(mut self, distortion: Distortion, level: i16) -> Self {
        let (least, most) = distortion.levels().into_inner();
        self.0[distortion as usize] = level.clamp(least, most);
        self
    }

    /// Whether it leaves every picture as it is.
    pub fn is_none(self) -> bool {
        self == Self::default()
    }

    /// In a camera's order: it turns, blurs, brightens and then adds noise, which `seed` draws.
    pub fn apply(self, square: &RgbImage, seed: u64) -> RgbImage {
        let share = |distortion| f32::from(self.level(distortion)) / 100.0;
        let mut square = turned(square, self.level(Distortion::Rotation).into());
        if self.level(Distortion::Blur) > 0 {
            let deviation = share(Distortion::Blur) * FULL_BLUR * square.width() as f32;
            square = imageops::blur(&square, deviation);
        }
        let lift = share(Distortion::Brightness) * FULL_BRIGHTNESS;
        let noise = StandardNormal.sample_iter(ChaCha8Rng::seed_from_u64(seed));
        for (value, noise) in square.iter_mut().zip(noise) {
            let noise: f32 = noise;
            let change = lift + noise * share(Distortion::Noise) * FULL_NOISE;
            *value = (f32::from(*value) + change).round() as u8;
        }
        square
    }
}

/// The corners repeat the nearest edge, since black ones would be a second change.
fn turned(square: &RgbImage, degrees: f32) -> RgbImage {
    let centre = (square.width() - 1) as f32 / 2.0;
    let (sin, cos) = degrees.to_radians().sin_cos();
    let inside = |offset: f32| (centre + offset).clamp(0.0, 2.0 * centre);
    RgbImage::from_fn(square.width(), square.height(), |x, y| {
        let (x, y) = (x as f32 - centre, y as f32 - centre);
        interpolate_bilinear(square, inside(x * cos + y * sin), inside(y * cos - x * sin))
            .unwrap_or(Rgb([0; 3]))
    })
}
