//! Trains on the same grey photos in 8 bits, and in two small parts of 16.

use std::path::Path;

use candor_calibration::text::percent;
use image::imageops::FilterType;
use image::{GrayImage, ImageBuffer, Luma};

use crate::candor::{read_json, succeed};
use crate::folders::{photos, place, take_of_each, trashnet, workplace};
use crate::results::{accuracy, results};
use crate::runs::train;

const CLASSES: [&str; 4] = ["glass", "metal", "paper", "plastic"];
const SPLITS: [(&str, usize); 2] = [("train", 210), ("test", 90)];

/// Turns a grey of 8 bits into one of 16.
type Widening = fn(u16) -> u16;

const STORED_AS: [(&str, Option<Widening>); 3] = [
    ("8-bits", None),
    ("12-bits", Some(|grey| grey * 16)),
    ("narrow", Some(|grey| grey / 2 + 1030)),
];

pub(crate) fn compare() {
    let (folder, mut rest) = (workplace("sixteen-bits"), photos(&trashnet(), 0));
    rest.retain(|(_, class)| CLASSES.contains(&class.as_str()));
    for (split, of_each) in SPLITS {
        for photo in take_of_each(&mut rest, of_each) {
            let small = image::open(&photo.0)
                .unwrap()
                .resize_exact(128, 96, FilterType::Triangle);
            for (name, widening) in STORED_AS {
                let file = place(&photo, &folder.join(name).join(split));
                save(&small.to_luma8(), widening, &file.with_extension("png"));
            }
        }
    }
    for (name, _) in STORED_AS {
        let run = folder.join("runs").join(name);
        succeed(train(&folder.join(name), &run, &[]).arg("--recipe=photos"));
        let results = results(&run);
        println!(
            "{name}: {} of {} test images right, with the levels {}",
            percent(accuracy(&results)),
            results["images"]["test"],
            read_json(&run.join("bundle/manifest.json"))["levels"],
        );
    }
}

fn save(grey: &GrayImage, widening: Option<Widening>, file: &Path) {
    let Some(widen) = widening else {
        return grey.save(file).unwrap();
    };
    let wide = |x, y| Luma([widen(grey[(x, y)][0].into())]);
    ImageBuffer::from_fn(grey.width(), grey.height(), wide)
        .save(file)
        .unwrap();
}
