//! CIFAR-10 and CIFAR-100 in their official binary layout.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use candor_bundle::manifest::DatasetCredit;
use image::RgbImage;
use rayon::prelude::*;

use super::Picture;
use super::listing::{Entry, Listing};
use crate::io::user_file::{read_bytes, read_text};

const SIDE: u32 = 32;
const PLANE: usize = (SIDE * SIDE) as usize;
/// The largest official file has 154 MB.
const MAX_FILE_BYTES: u64 = 1_000_000_000;

struct Layout {
    classes: usize,
    names: &'static str,
    train: &'static [&'static str],
    test: &'static str,
    /// The last of them is the label. CIFAR-100's first is a coarser one.
    label_bytes: usize,
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        classes: 10,
        names: "batches.meta.txt",
        train: &[
            "data_batch_1.bin",
            "data_batch_2.bin",
            "data_batch_3.bin",
            "data_batch_4.bin",
            "data_batch_5.bin",
        ],
        test: "test_batch.bin",
        label_bytes: 1,
    },
    Layout {
        classes: 100,
        names: "fine_label_names.txt",
        train: &["train.bin"],
        test: "test.bin",
        label_bytes: 2,
    },
];

pub(super) fn credit(classes: usize) -> DatasetCredit {
    DatasetCredit {
        name: format!("CIFAR-{classes}"),
        credit: Some(
            "Alex Krizhevsky, “Learning Multiple Layers of Features from Tiny Images”, 2009"
                .to_owned(),
        ),
    }
}

/// Nothing, if the folder has another layout.
pub(super) fn list(folder: &Path) -> Result<Option<Listing>> {
    let has = |name: &str| folder.join(name).is_file();
    let Some(layout) = LAYOUTS
        .iter()
        .find(|layout| has(layout.train[0]) || has(layout.test))
    else {
        let is_pickled = has("data_batch_1") || (has("train") && has("meta"));
        ensure!(
            !is_pickled,
            "this is CIFAR's Python version; Candor reads the binary one, which --data cifar10 or cifar100 downloads"
        );
        return Ok(None);
    };
    let names = read_text(&folder.join(layout.names)).context(layout.names)?;
    let classes = Vec::from_iter(
        names
            .lines()
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(String::from),
    );
    ensure!(
        classes.len() == layout.classes,
        "{} has {} names, not {}",
        layout.names,
        classes.len(),
        layout.classes
    );
    let read = |files: &[&'static str]| -> Result<Vec<Entry>> {
        let batches = files
            .iter()
            .map(|&file| records(folder, file, layout).context(file));
        Ok(batches
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    };
    let splits = [
        read(layout.train)?,
        Vec::new(),
        Vec::new(),
        read(&[layout.test])?,
    ];
    Ok(Some(Listing {
        credit: credit(layout.classes),
        classes,
        splits,
        notes: Vec::new(),
        untrained: Vec::new(),
    }))
}

fn records(folder: &Path, file: &str, layout: &Layout) -> Result<Vec<Entry>> {
    let size = layout.label_bytes + 3 * PLANE;
    let bytes = read_bytes(&folder.join(file), MAX_FILE_BYTES)?;
    ensure!(
        !bytes.is_empty() && bytes.len() % size == 0,
        "the file is cut off: {} bytes are no whole number of records of {size}",
        bytes.len()
    );
    let entry = |(index, record): (usize, &[u8])| {
        let (labels, planes) = record.split_at(layout.label_bytes);
        let label = usize::from(labels[layout.label_bytes - 1]);
        ensure!(
            label < layout.classes,
            "record {} has the label {label}, past the last class",
            index + 1
        );
        let pixels = (0..3 * PLANE)
            .map(|at| planes[at % 3 * PLANE + at / 3])
            .collect();
        let pixels = RgbImage::from_raw(SIDE, SIDE, pixels).expect("a record fills an image");
        Ok(Entry {
            name: format!("record {} of {file}", index + 1),
            picture: Picture::from(pixels),
            label,
        })
    };
    // Collected whole, so that the first fault is the one reported.
    let entries: Vec<_> = bytes.par_chunks(size).enumerate().map(entry).collect();
    entries.into_iter().collect()
}
