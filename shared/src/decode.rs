//! From a file's bytes to an upright, opaque picture.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage, RgbaImage,
};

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
    #[error("the image is cut off before its end")]
    CutOff,
    #[error("the image cannot be read: {0}")]
    Unreadable(String),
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
    check_file_size(bytes.len() as u64)?;
    let format = image::guess_format(bytes).ok();
    let format = format.filter(ImageFormat::reading_enabled);
    let format = format.ok_or_else(|| name_the_format(bytes))?;
    if format == ImageFormat::Jpeg && is_cut_off_jpeg(bytes) {
        return Err(DecodeError::CutOff);
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(MAX_PIXELS * 8);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    check_dimensions(width, height)?;
    // Viewers show a photo whose metadata is broken, so we read it too.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(over_white(picture))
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
    Ok(over_white(picture.into()))
}

pub fn check_dimensions(width: u32, height: u32) -> Result<(), DecodeError> {
    match u64::from(width) * u64::from(height) {
        0 => Err(DecodeError::Unreadable("it has no pixels".to_owned())),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(DecodeError::TooManyPixels(width, height)),
    }
}

fn over_white(picture: DynamicImage) -> RgbImage {
    if !picture.has_alpha() {
        return picture.into_rgb8();
    }
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture[(x, y)].0.map(u32::from);
        Rgb([red, green, blue].map(|value| (255 - ((255 - value) * alpha + 127) / 255) as u8))
    })
}
