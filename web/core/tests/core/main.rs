#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod address;
mod class_folders;
mod collection;
mod files;
mod first_look;
mod lab;
mod lessons;
mod review;
mod strips;
mod words;

use std::fs;
use std::path::Path;

use candor_bundle::format::{LOGITS_FILE, MANIFEST_FILE, TEST_ANSWERS_FILE};
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::{TestLogits, TestPredictions};
use candor_page_core::address::Address;
use candor_page_core::key;
use candor_page_core::lessons::SHIPPED_PREFIX;
use candor_page_core::record::Record;
use candor_page_core::settings::Settings;

/// One of the runs that the lessons ship, as the page would load it for this address.
fn shipped(address: &Address) -> (Record, Option<TestLogits>) {
    let name = address
        .get(key::RUN)
        .unwrap()
        .strip_prefix(SHIPPED_PREFIX)
        .unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../page/lessons")
        .join(name);
    let manifest = Manifest::from_json(&fs::read(folder.join(MANIFEST_FILE)).unwrap()).unwrap();
    let read = |file| {
        let contents = fs::read(folder.join(file)).unwrap();
        manifest.verify(file, &contents).unwrap();
        contents
    };
    let record = Record::of_bundle(
        &manifest,
        &TestPredictions::from_file(&read(TEST_ANSWERS_FILE), &manifest).unwrap(),
    );
    let logits = record.has_logits.then(|| {
        TestLogits::from_file(&read(LOGITS_FILE), &manifest, record.labels.len()).unwrap()
    });
    (record, logits)
}

fn settings(hash: &str, record: &Record) -> Settings {
    Settings::read(&Address::parse(hash).unwrap(), record)
}
