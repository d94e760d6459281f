//! Shows which parts of a picture an answer rests on, by putting a dark blue veil over the others.

use image::imageops::{self, FilterType};
use image::{GrayImage, Luma, Rgb, RgbImage};

/// How much of the place that speaks least for the answer shows through the veil.
const DIMMEST: f32 = 0.2;
/// A black veil could not be told from a dark part of the photo.
const VEIL: [f32; 3] = [15.0, 30.0, 90.0];

/// A square grid of places, from the one that speaks least for an answer to the one that speaks most.
#[derive(Clone, Debug, PartialEq)]
pub struct Heat(GrayImage);

impl Heat {
    /// What such a picture cannot show.
    pub const LIMITS: &str = "The bright parts spoke most for the answer. Some part is always bright, even under a wrong answer, and it does not show what the model noticed there.";

    /// `support` holds a number for each place, row after row.
    pub fn new(support: &[f32]) -> Self {
        let across = support.len().isqrt() as u32;
        let least = support.iter().copied().fold(f32::INFINITY, f32::min);
        let range = support
            .iter()
            .map(|value| value - least)
            .fold(0.0, f32::max);
        let share = |value: f32| {
            if range > 0.0 {
                (value - least) / range
            } else {
                1.0
            }
        };
        Self(GrayImage::from_fn(across, across, |x, y| {
            Luma([(share(support[(y * across + x) as usize]) * 255.0) as u8])
        }))
    }

    /// Number of places along each side. With only one, it shows nothing.
    pub fn across(&self) -> u32 {
        self.0.width()
    }

    /// `square` is the part of a photo that the network saw, at any size.
    pub fn over(&self, square: &RgbImage) -> RgbImage {
        let smooth = imageops::resize(
            &self.0,
            square.width(),
            square.height(),
            FilterType::CatmullRom,
        );
        RgbImage::from_fn(square.width(), square.height(), |x, y| {
            // Squared, since the eye hardly notices a slight dimming.
            let light = DIMMEST + (1.0 - DIMMEST) * (f32::from(smooth[(x, y)][0]) / 255.0).powi(2);
            Rgb(std::array::from_fn(|channel| {
                (f32::from(square[(x, y)][channel]) * light + VEIL[channel] * (1.0 - light)).round()
                    as u8
            }))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_place_keeps_its_brightness_and_the_worst_is_dimmed() {
        let grey = RgbImage::from_pixel(64, 64, Rgb([200; 3]));
        let shown = Heat::new(&[-7.0, 1.0, -7.0, -7.0]).over(&grey);
        assert_eq!([(63, 0), (0, 63)].map(|corner| shown[corner][0]), [200, 52]);
        assert_eq!(Heat::new(&[3.0]).over(&grey), grey);
    }
}
