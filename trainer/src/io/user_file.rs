//! Reads the files that users bring.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use candor_calibration::files::decode_text;
use candor_calibration::text::count;

/// The largest that users bring is Tiny ImageNet's `words.txt`, of 2.7 MB.
const MAX_BYTES: u64 = 20_000_000;

/// UTF-8, or what a byte order mark names, with `\n` for every line's end. The caller's error names the file.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = read_bytes(path, MAX_BYTES)?;
    Ok(decode_text(&bytes)?
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let stated = file.metadata()?.len();
    let mut bytes = Vec::new();
    // A pipe states no size, so it is read up to the limit.
    if stated <= limit {
        bytes.reserve_exact(stated as usize);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    ensure!(
        stated.max(bytes.len() as u64) <= limit,
        "the file is larger than the limit of {} MB",
        count(limit / 1_000_000)
    );
    Ok(bytes)
}
