//! A bundle's files, all but the manifest that lists them.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::Result;
use candor_shared::evidence::{Evidence, Sheets, TestLogits};
use candor_shared::manifest::{Checksum, EVIDENCE_FILE, Example, LOGITS_FILE};
use candor_shared::outputs::Outputs;
use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use crate::data::Dataset;

const MAX_EXAMPLES: usize = 10;
/// What a visitor can be asked to download: 64 MB of logits, and CIFAR's test set three times over.
const MAX_LOGITS: usize = 16_000_000;
const MAX_PIXELS: usize = 32_000_000;
/// Pictures up to this side stay exact, since JPEG would change a network's answers to them.
const MAX_LOSSLESS_SIDE: u32 = 64;
const JPEG_QUALITY: u8 = 92;

#[derive(Default)]
pub(crate) struct BundleFiles(pub(super) BTreeMap<String, Vec<u8>>);

impl BundleFiles {
    pub(crate) fn add(&mut self, name: &str, contents: Vec<u8>) {
        self.0.insert(name.to_owned(), contents);
    }

    /// `order` lists the test images as the bundle holds them.
    pub(crate) fn add_evidence(
        &mut self,
        evidence: &Evidence,
        test: &[Outputs],
        order: &[usize],
    ) -> Result<()> {
        self.add(
            EVIDENCE_FILE,
            serde_json::to_vec(&evidence.reordered(order))?,
        );
        let images = || order.iter().map(|&image| &test[image]);
        let mut networks = vec![Vec::from_iter(images().map(|image| &image.base))];
        networks.extend(
            (0..test[0].heads.len()).map(|head| images().map(|image| &image.heads[head]).collect()),
        );
        if networks.len() * order.len() * test[0].base.values().len() <= MAX_LOGITS {
            self.add(LOGITS_FILE, TestLogits::file(&networks));
        }
        Ok(())
    }

    /// As many of the test images in `order` as fit.
    pub(crate) fn add_sheets(&mut self, dataset: &Dataset, order: &[usize]) -> Result<Sheets> {
        let side = dataset.image_size;
        let mut sheets = Sheets::new(order.len().min(MAX_PIXELS / side.pow(2) as usize), side);
        for (number, images) in (1..).zip(order[..sheets.pictures].chunks(sheets.per_sheet())) {
            let squares = images
                .iter()
                .map(|&image| dataset.test.pictures[image].square(side));
            let sheet = sheets.paste(&squares.collect::<Result<Vec<_>>>()?, side);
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

    /// The first test image of some evenly spaced classes, however the model does on it.
    pub(crate) fn add_examples(&mut self, dataset: &Dataset) -> Result<Vec<Example>> {
        let mut examples = Vec::new();
        for (class, label) in dataset
            .classes
            .iter()
            .enumerate()
            .step_by(dataset.classes.len().div_ceil(MAX_EXAMPLES))
        {
            let Some(first) = dataset.test.labels.iter().position(|&other| other == class) else {
                continue;
            };
            let file = format!("example-{}.png", class + 1);
            self.add(
                &file,
                png(&dataset.test.pictures[first].square(dataset.image_size)?)?,
            );
            examples.push(Example {
                file,
                label: label.clone(),
            });
        }
        Ok(examples)
    }

    pub(crate) fn checksums(&self) -> BTreeMap<String, Checksum> {
        self.0
            .iter()
            .map(|(name, contents)| (name.clone(), Checksum::of(contents)))
            .collect()
    }
}

fn png(picture: &RgbImage) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    picture.write_with_encoder(PngEncoder::new_with_quality(
        &mut file,
        CompressionType::Default,
        FilterType::Adaptive,
    ))?;
    Ok(file.into_inner())
}

pub(super) fn jpeg(picture: &RgbImage) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    picture.write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))?;
    Ok(file)
}
