//! Copies a bundle's test answers without its weights and pictures, as the page's lessons ship them.
//!
//! `cargo run -p candor-bundle --example cut_record -- BUNDLE OUT [--logits]`

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use candor_bundle::files::BundleFiles;
use candor_bundle::format::{LOGITS_FILE, MANIFEST_FILE, TEST_ANSWERS_FILE};
use candor_bundle::manifest::Manifest;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [bundle, out, flags @ ..] = &arguments[..] else {
        return Err("usage: cut_record BUNDLE OUT [--logits]".into());
    };
    let read = |file| fs::read(Path::new(bundle).join(file));
    let mut files = BundleFiles::default();
    files.add(TEST_ANSWERS_FILE, read(TEST_ANSWERS_FILE)?);
    if flags == ["--logits"] {
        files.add(LOGITS_FILE, read(LOGITS_FILE)?);
    }
    let mut manifest = Manifest::from_json(&read(MANIFEST_FILE)?)?;
    (manifest.examples, manifest.sheets) = (Vec::new(), None);
    files.seal(&mut manifest);
    fs::create_dir_all(out)?;
    for (name, contents) in files.0 {
        fs::write(Path::new(out).join(name), contents)?;
    }
    Ok(())
}
