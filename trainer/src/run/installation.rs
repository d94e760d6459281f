//! What differs between a checkout, an installed `candor` and the release archive.

use std::env;
use std::path::{Path, PathBuf};

use candor_bundle::format::MANIFEST_FILE;

use crate::run::folder::bundle_of;

pub(crate) const DEFAULT_RUN: &str = "runs/default";
/// What `cargo xtask dist` puts beside the program.
const PACKED_MODEL: &str = "model";
const PACKED_BACKBONE: &str = "teach.safetensors";

/// What its user types to run it.
pub(crate) fn program() -> &'static str {
    match env::var("CARGO_PKG_NAME").as_deref() {
        Ok(env!("CARGO_PKG_NAME")) => "cargo run -p trainer --",
        _ => "candor",
    }
}

/// The default run, or else the model that came with the program.
pub(crate) fn default_model() -> PathBuf {
    let run = Path::new(DEFAULT_RUN);
    let packed = beside_program(PACKED_MODEL).filter(|model| model.join(MANIFEST_FILE).exists());
    packed
        .filter(|_| !bundle_of(run).exists())
        .unwrap_or_else(|| run.to_owned())
}

/// Teach's backbone, if it came with the program.
pub(crate) fn packed_backbone() -> Option<PathBuf> {
    beside_program(PACKED_BACKBONE).filter(|file| file.exists())
}

fn beside_program(name: &str) -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    // On macOS it may be a link to the program.
    let program = match program.is_symlink() {
        true => program.canonicalize().ok()?,
        false => program,
    };
    Some(program.with_file_name(name))
}
