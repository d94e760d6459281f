//! From a file's bytes to an upright, opaque picture.

mod levels;
mod tiff_tags;

use std::io::Cursor;

use image::metadata::Orientation;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage, RgbaImage,
};

pub use levels::{Histogram, Levels, Range, is_16_bit};
use tiff_tags::TiffTags;

/// The largest image file that is read.
pub const MAX_FILE_BYTES: u64 = 500_000_000;
const MAX_PIXELS: u64 = 250_000_000;

/// Why a file gives no picture. Each message reads on from the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    #[error("the file is empty")]
    Empty,
    #[error("the file is larger than the limit of {} MB", MAX_FILE_BYTES / 1_000_000)]
    TooManyBytes,
    #[error("{0} × {1} pixels is more than the limit of {limit} megapixels", limit = MAX_PIXELS / 1_000_000)]
    TooManyPixels(u32, u32),
    #[error("this is not a JPEG, PNG, WebP, GIF, BMP or TIFF image")]
    NotAnImage,
    #[error("Candor cannot read {0} images; open it in a photo app and export it as JPEG or PNG")]
    Unsupported(String),
    #[error(
        "this is a camera's raw photo, or another TIFF that starts with a thumbnail; open it in a photo app and export it as JPEG or PNG"
    )]
    Raw,
    #[error(
        "Candor cannot read this {0}-bit grey TIFF; save it as an unsigned 16-bit TIFF or PNG, with the same scale for every image"
    )]
    GreyDepth(u8),
    #[error("the image is cut off before its end")]
    CutOff,
    #[error("the image cannot be read: {0}")]
    Unreadable(String),
}

impl DecodeError {
    /// Whether the file may be sound, so that a browser's own decoder is worth a try.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::Unsupported(_) | Self::Raw | Self::GreyDepth(_))
    }
}

impl From<ImageError> for DecodeError {
    fn from(error: ImageError) -> Self {
        Self::Unreadable(error.to_string().trim().to_owned())
    }
}

/// Refuses a file by its size alone, before anyone reads it.
pub fn check_file_size(bytes: u64) -> Result<(), DecodeError> {
    match bytes {
        0 => Err(DecodeError::Empty),
        1..=MAX_FILE_BYTES => Ok(()),
        _ => Err(DecodeError::TooManyBytes),
    }
}

/// Decodes by content, whatever the file is called. Applies EXIF orientation, and puts alpha over white.
pub fn decode(bytes: &[u8]) -> Result<RgbImage, DecodeError> {
    decode_with(bytes, Levels::Fixed(Range::FULL))
}

/// As `decode`, with a choice of how a 16-bit image comes down to 8 bits.
pub fn decode_with(bytes: &[u8], levels: Levels) -> Result<RgbImage, DecodeError> {
    let (picture, tags) = open(bytes)?;
    let is_premultiplied = tags.is_some_and(|tags| tags.is_premultiplied);
    Ok(over_white(levels.apply(picture), is_premultiplied))
}

/// The values of a 16-bit image, for measuring a data set's `Range`.
pub fn histogram(bytes: &[u8]) -> Result<Histogram, DecodeError> {
    Ok(Histogram::of(&open(bytes)?.0))
}

fn open(bytes: &[u8]) -> Result<(DynamicImage, Option<TiffTags>), DecodeError> {
    check_file_size(bytes.len() as u64)?;
    let format = image::guess_format(bytes).ok();
    let format = format.filter(ImageFormat::reading_enabled);
    let format = format.ok_or_else(|| name_the_format(bytes))?;
    if format == ImageFormat::Jpeg && is_cut_off_jpeg(bytes) {
        return Err(DecodeError::CutOff);
    }
    let tags = (format == ImageFormat::Tiff)
        .then(|| TiffTags::of(bytes))
        .flatten();
    if infer::image::is_cr2(bytes) || tags.as_ref().is_some_and(|tags| tags.starts_with_thumbnail) {
        return Err(DecodeError::Raw);
    }
    let explain = |error: ImageError| match (&error, &tags) {
        (ImageError::Unsupported(_), Some(tags)) => tags.refusal(),
        (ImageError::Unsupported(_), None) => DecodeError::Unsupported(format!(
            "this kind of {}",
            format!("{format:?}").to_uppercase()
        )),
        _ => error.into(),
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(MAX_PIXELS * 8);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_dimensions(width, height)?;
    // Viewers show a photo whose metadata is broken, so we read it too.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(explain)?;
    picture.apply_orientation(orientation);
    Ok((picture, tags))
}

/// How many pixels a file's header states, if it has one that we can read.
pub fn stated_pixels(bytes: &[u8]) -> Option<u64> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let (width, height) = reader.ok()?.into_dimensions().ok()?;
    Some(u64::from(width) * u64::from(height))
}

fn name_the_format(bytes: &[u8]) -> DecodeError {
    match infer::get(bytes).filter(|kind| kind.matcher_type() == infer::MatcherType::Image) {
        Some(kind) if kind.extension() == "heif" => DecodeError::Unsupported("HEIC".to_owned()),
        Some(kind) => DecodeError::Unsupported(kind.extension().to_uppercase()),
        None => DecodeError::NotAnImage,
    }
}

/// The JPEG decoder paints missing rows grey without complaint, which would be a silent misread.
fn is_cut_off_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    // Headers are skipped by their lengths, since a thumbnail in one has an end of its own.
    let mut rest = &bytes[2..];
    while let [0xFF, marker @ 0xC0..=0xFE, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        let length = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(2 + length..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == END_OF_IMAGE)
}

/// For pixels that a camera or a browser has decoded: red, green, blue and alpha, row by row.
pub fn from_pixels(width: u32, height: u32, rgba: Vec<u8>) -> Result<RgbImage, DecodeError> {
    check_dimensions(width, height)?;
    let picture = RgbaImage::from_raw(width, height, rgba).ok_or(DecodeError::CutOff)?;
    Ok(over_white(picture.into(), false))
}

/// Refuses a picture that has too many pixels, before it is decoded.
pub fn check_dimensions(width: u32, height: u32) -> Result<(), DecodeError> {
    match u64::from(width) * u64::from(height) {
        0 => Err(DecodeError::Unreadable("it has no pixels".to_owned())),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(DecodeError::TooManyPixels(width, height)),
    }
}

fn over_white(picture: DynamicImage, is_premultiplied: bool) -> RgbImage {
    if !picture.has_alpha() {
        return picture.into_rgb8();
    }
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|value| match is_premultiplied {
            true => (value + 255 - alpha).min(255) as u8,
            false => (255 - ((255 - value) * alpha + 127) / 255) as u8,
        }))
    })
}
