//! From a picture to the network's input. Training images and uploads take the same path.

use image::RgbImage;
use image::imageops::{self, FilterType};
use serde::{Deserialize, Serialize};

/// This filter widens as it shrinks, so it antialiases.
const FILTER: FilterType = FilterType::Triangle;

/// Each channel's mean and standard deviation, as a network's pretrained weights expect them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normalisation {
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl Normalisation {
    /// The statistics of ImageNet, which most networks use.
    pub const IMAGENET: Self = Self {
        mean: [0.485, 0.456, 0.406],
        std: [0.229, 0.224, 0.225],
    };
    /// Maps the pixels to values from −1 to 1.
    pub const SYMMETRIC: Self = Self {
        mean: [0.5; 3],
        std: [0.5; 3],
    };
}

/// How a picture is cropped, scaled and normalised for one encoder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// The side of the data set's own images. A photo is shrunk to this first,
    /// because the network has never seen more detail.
    pub source_size: u32,
    /// The side of the network's input.
    pub input_size: u32,
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl Preprocessing {
    /// The backbones shrink their input up to 32 times.
    pub const MIN_INPUT_SIZE: u32 = 32;
    /// The largest side that a source or an input may have.
    pub const MAX_SIZE: u32 = 1024;

    /// `normalisation` may be a network, which converts into the one that it expects.
    pub fn new(normalisation: impl Into<Normalisation>, source_size: u32, input_size: u32) -> Self {
        let Normalisation { mean, std } = normalisation.into();
        Self {
            source_size,
            input_size,
            mean,
            std,
        }
    }

    /// Whether its sizes are within the limits, and its deviations above 0.
    pub fn is_valid(&self) -> bool {
        let in_range = |size| (1..=Self::MAX_SIZE).contains(&size);
        in_range(self.source_size)
            && (Self::MIN_INPUT_SIZE..=Self::MAX_SIZE).contains(&self.input_size)
            && self.std.iter().all(|&s| s > 0.0)
    }

    /// What the network sees: the central square, at the data set's size, scaled to the input's.
    pub fn view(&self, picture: &RgbImage) -> RgbImage {
        let small = central_square(picture, self.source_size);
        imageops::resize(&small, self.input_size, self.input_size, FILTER)
    }

    /// Normalises a `view`, channels first.
    pub fn input(&self, view: &RgbImage) -> Vec<f32> {
        let channel = |c: usize| {
            let normalise = move |value| (f32::from(value) / 255.0 - self.mean[c]) / self.std[c];
            view.pixels().map(move |pixel| normalise(pixel[c]))
        };
        (0..3).flat_map(channel).collect()
    }

    /// A fixed pattern for checking a back end. Integer arithmetic makes it the same everywhere.
    pub fn reference_input(&self) -> Vec<f32> {
        let pattern = |x: u32, y: u32| {
            image::Rgb([x * 5 + y * 3, x * y / 7, (x ^ y) * 2].map(|value| (value % 256) as u8))
        };
        self.input(&RgbImage::from_fn(
            self.input_size,
            self.input_size,
            pattern,
        ))
    }
}

/// The largest square in the middle of a picture, scaled to `size`.
pub fn central_square(picture: &RgbImage, size: u32) -> RgbImage {
    let (width, height) = picture.dimensions();
    let side = width.min(height);
    let square = imageops::crop_imm(picture, (width - side) / 2, (height - side) / 2, side, side);
    imageops::resize(&*square, size, size, FILTER)
}

/// The mean of a picture's values, from 0 to 1.
pub fn brightness(picture: &RgbImage) -> f32 {
    let sum: u64 = picture.iter().map(|&value| u64::from(value)).sum();
    sum as f32 / (255 * picture.len()) as f32
}
