//! Copies a bundle's test answers without its weights and pictures, as the page's lessons ship them.
//!
//! `cargo run -p candor-bundle --example cut_record -- BUNDLE OUT [--logits]`

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use candor_bundle::manifest::{Checksum, LOGITS_FILE, MANIFEST_FILE, Manifest, TEST_ANSWERS_FILE};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [bundle, out, flags @ ..] = &arguments[..] else {
        return Err("usage: cut_record BUNDLE OUT [--logits]".into());
    };
    let read = |file| fs::read(Path::new(bundle).join(file));
    let mut files = vec![(TEST_ANSWERS_FILE, read(TEST_ANSWERS_FILE)?)];
    if flags == ["--logits"] {
        files.push((LOGITS_FILE, read(LOGITS_FILE)?));
    }
    let checksum = |(name, contents): &(&str, Vec<u8>)| (name.to_string(), Checksum::of(contents));
    let manifest = Manifest {
        files: files.iter().map(checksum).collect(),
        examples: Vec::new(),
        sheets: None,
        ..Manifest::from_json(&read(MANIFEST_FILE)?)?
    };
    files.push((MANIFEST_FILE, serde_json::to_vec(&manifest)?));
    fs::create_dir_all(out)?;
    for (name, contents) in files {
        fs::write(Path::new(out).join(name), contents)?;
    }
    Ok(())
}
