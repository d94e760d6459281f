//! How the values of a 16-bit image become the 256 that a network reads.
//!
//! Microscopes and X-ray machines use a small part of the 16 bits. Dropping the low byte would drop their signal.

use image::{DynamicImage, Rgba, RgbaImage};
use serde::{Deserialize, Serialize};

/// One value in so many at each end is left out of a range, so that a dead or hot pixel cannot widen it.
const OUTLIERS: u64 = 1000;
/// A range's ends are rounded outwards to about this part of its width, so that a few more images seldom move them.
const PARTS: u32 = 32;
/// A lone image is stretched only if it would otherwise keep 16 shades or fewer.
const NARROW: u16 = 4096;

/// Which values of a 16-bit image become black and white.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Levels {
    /// The same for every image, as measured on a data set.
    Fixed(Range),
    /// Where no data set has been measured, an image with a narrow range is stretched by itself.
    OwnRange,
}

/// The 16-bit values that become black and white.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Ends")]
pub struct Range {
    black: u16,
    white: u16,
}

#[derive(Deserialize)]
struct Ends {
    black: u16,
    white: u16,
}

impl TryFrom<Ends> for Range {
    type Error = &'static str;

    fn try_from(Ends { black, white }: Ends) -> Result<Self, Self::Error> {
        (black < white)
            .then_some(Self { black, white })
            .ok_or("black is not below white")
    }
}

impl Range {
    /// All 16 bits, which comes to keeping the high byte.
    pub const FULL: Self = Self {
        black: 0,
        white: u16::MAX,
    };

    /// The values that become black and white.
    pub fn ends(self) -> [u16; 2] {
        [self.black, self.white]
    }

    fn width(self) -> u16 {
        self.white - self.black
    }

    fn narrow(self, value: u16) -> u8 {
        let (above, width) = (
            value.clamp(self.black, self.white) - self.black,
            u32::from(self.width()),
        );
        ((u32::from(above) * 255 + width / 2) / width) as u8
    }
}

impl Levels {
    pub(super) fn apply(self, picture: DynamicImage) -> DynamicImage {
        let range = match self {
            _ if !is_16_bit(picture.color()) => None,
            Self::Fixed(range) => Some(range).filter(|&range| range != Range::FULL),
            Self::OwnRange => Histogram::of(&picture)
                .used()
                .filter(|range| range.width() <= NARROW),
        };
        match (range, picture) {
            (None, picture) => picture,
            // The usual case, in a quarter of the memory.
            (Some(range), DynamicImage::ImageLuma16(grey)) => {
                let narrow = |x, y| [range.narrow(grey[(x, y)][0])].into();
                image::GrayImage::from_fn(grey.width(), grey.height(), narrow).into()
            }
            (Some(range), picture) => {
                let colour = picture.into_rgba16();
                let narrow = |x, y| {
                    let [red, green, blue, alpha] = colour[(x, y)].0;
                    let [red, green, blue] = [red, green, blue].map(|value| range.narrow(value));
                    Rgba([red, green, blue, Range::FULL.narrow(alpha)])
                };
                RgbaImage::from_fn(colour.width(), colour.height(), narrow).into()
            }
        }
    }
}

/// Whether each channel has 16 bits.
pub fn is_16_bit(colour: image::ColorType) -> bool {
    colour.bytes_per_pixel() == 2 * colour.channel_count()
}

/// How often each 16-bit value occurs in some images.
pub struct Histogram(Vec<u64>);

impl Default for Histogram {
    fn default() -> Self {
        Self(vec![0; 1 << 16])
    }
}

impl Histogram {
    /// It is empty unless the picture has 16 bits. Alpha is left out.
    pub(super) fn of(picture: &DynamicImage) -> Self {
        let (mut counts, colour) = (Self::default(), picture.color());
        let channels = usize::from(colour.channel_count());
        if let Some(flat) = picture.as_flat_samples_u16() {
            for pixel in flat.samples.chunks(channels) {
                for &value in &pixel[..channels - usize::from(colour.has_alpha())] {
                    counts.0[usize::from(value)] += 1;
                }
            }
        }
        counts
    }

    /// Adds the counts of other images.
    pub fn merge(mut self, other: &Self) -> Self {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(ours, theirs)| *ours += theirs);
        self
    }

    /// One range for all of these images. It is the full one if they use half of that or more.
    pub fn range(&self) -> Range {
        self.used()
            .filter(|range| range.width() < u16::MAX / 2)
            .unwrap_or(Range::FULL)
    }

    /// There is none if every value is the same.
    fn used(&self) -> Option<Range> {
        let between = |outliers: u64| {
            let past_outliers = || {
                let mut so_far = 0;
                move |count: &u64| {
                    so_far += count;
                    so_far > outliers
                }
            };
            let low = self.0.iter().position(past_outliers())? as u32;
            let high = self.0.iter().rposition(past_outliers())? as u32;
            (low < high).then_some((low, high))
        };
        // A few bright spots on a flat ground are the signal, and no outliers.
        let (low, high) = between(self.0.iter().sum::<u64>() / OUTLIERS).or_else(|| between(0))?;
        let step = ((high - low).next_power_of_two() / PARTS).max(1);
        Some(Range {
            black: (low / step * step) as u16,
            white: ((high + 1).next_multiple_of(step) - 1) as u16,
        })
    }
}
