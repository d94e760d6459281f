//! A bundle's files, as they are put together in memory.

#[cfg(feature = "files")]
mod archive;

use std::collections::BTreeMap;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageError, RgbImage};

use crate::format::{LOGITS_FILE, MANIFEST_FILE, TEST_ANSWERS_FILE};
use crate::integrity::Checksum;
use crate::manifest::Manifest;
use crate::outputs::Outputs;
use crate::test_predictions::{TestLogits, TestPredictions};
#[cfg(feature = "files")]
pub use archive::{ArchiveError, MAX_ARCHIVE_BYTES, bundle_folder, check_archive_size};
use candor_images::sheets::Sheets;

/// What a visitor can be asked to download: 64 MB of logits, and CIFAR's test set three times over.
const MAX_LOGITS: usize = 16_000_000;
const MAX_PIXELS: usize = 32_000_000;
/// Pictures up to this side stay exact, since JPEG would change a network's answers to them.
const MAX_LOSSLESS_SIDE: u32 = 64;
const JPEG_QUALITY: u8 = 92;

/// The contents of a bundle's files, by their names.
#[derive(Default)]
pub struct BundleFiles(pub BTreeMap<String, Vec<u8>>);

impl BundleFiles {
    /// Adds a file, or replaces the one of that name.
    pub fn add(&mut self, name: &str, contents: Vec<u8>) {
        self.0.insert(name.to_owned(), contents);
    }

    /// Adds the test answers, and the logits unless they are too many. `order` lists the test images as the bundle holds them.
    pub fn add_test_predictions(
        &mut self,
        answers: &TestPredictions,
        test: &[&Outputs],
        order: &[usize],
    ) {
        self.add(TEST_ANSWERS_FILE, answers.reordered(order).into_json());
        let images = || order.iter().map(|&image| test[image]);
        let mut networks = vec![Vec::from_iter(images().map(|image| &image.base))];
        networks.extend(
            (0..test[0].heads.len()).map(|head| images().map(|image| &image.heads[head]).collect()),
        );
        if networks.len() * order.len() * test[0].base.values().len() <= MAX_LOGITS {
            self.add(LOGITS_FILE, TestLogits::file(&networks));
        }
    }

    /// Adds as many of the test images in `order` as fit. `square` gives an image's picture, with this side.
    pub fn add_sheets<E: From<ImageError>>(
        &mut self,
        order: &[usize],
        side: u32,
        square: impl Fn(usize) -> Result<RgbImage, E>,
    ) -> Result<Sheets, E> {
        let mut sheets = Sheets::new(order.len().min(MAX_PIXELS / side.pow(2) as usize), side);
        for (number, images) in (1..).zip(order[..sheets.pictures].chunks(sheets.per_sheet())) {
            let squares: Result<Vec<_>, E> = images.iter().copied().map(&square).collect();
            let sheet = sheets.paste(&squares?, side);
            let (extension, contents) = match side {
                ..=MAX_LOSSLESS_SIDE => ("png", png(&sheet)?),
                _ => ("jpg", jpeg(&sheet)?),
            };
            let file = format!("sheet-{number}.{extension}");
            self.add(&file, contents);
            sheets.files.push(file);
        }
        Ok(sheets)
    }

    /// Adds the manifest, after listing in it every file that has been added so far.
    pub fn seal(&mut self, manifest: &mut Manifest) {
        manifest.files = self.checksums();
        self.add_json(MANIFEST_FILE, manifest);
    }

    pub(crate) fn add_json(&mut self, name: &str, value: &impl serde::Serialize) {
        let json = serde_json::to_vec_pretty(value);
        self.add(name, json.expect("a manifest's keys are text"));
    }

    /// The checksum of each file but the manifest, which does not list itself.
    pub fn checksums(&self) -> BTreeMap<String, Checksum> {
        self.0
            .iter()
            .filter(|&(name, _)| name != MANIFEST_FILE)
            .map(|(name, contents)| (name.clone(), Checksum::of(contents)))
            .collect()
    }
}

/// Encodes a picture as a PNG file.
pub fn png(picture: &RgbImage) -> Result<Vec<u8>, ImageError> {
    let mut file = Vec::new();
    picture.write_with_encoder(PngEncoder::new_with_quality(
        &mut file,
        CompressionType::Default,
        FilterType::Adaptive,
    ))?;
    Ok(file)
}

/// Encodes a picture as a JPEG file of high quality.
pub fn jpeg(picture: &RgbImage) -> Result<Vec<u8>, ImageError> {
    let mut file = Vec::new();
    picture.write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))?;
    Ok(file)
}
