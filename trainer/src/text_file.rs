//! Reads the text files that users bring.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// The largest that users bring is Tiny ImageNet's `words.txt`, of 2.7 MB.
const MAX_BYTES: u64 = 20_000_000;

/// UTF-8, or what a byte order mark names, with `\n` for every line's end. The caller's error names the file.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "the file is larger than the limit of {} MB",
        MAX_BYTES / 1_000_000
    );
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !is_malformed && !text.contains('\0'),
        "this is not UTF-8 text; save it as UTF-8"
    );
    ensure!(!text.trim().is_empty(), "the file is empty");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
