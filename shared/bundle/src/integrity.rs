//! Tells whether a bundle's files are whole, and says what is wrong with one that is not.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::format::{MANIFEST_FILE, VERSION_WITH_SHORTCUT};

/// A file's size and hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    pub bytes: u64,
    pub sha256: String,
}

impl Checksum {
    /// The checksum of a file's contents.
    pub fn of(contents: &[u8]) -> Self {
        let digest = Sha256::digest(contents);
        Self {
            bytes: contents.len() as u64,
            sha256: digest.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }

    /// Checks the size that was found for `file`, without reading it.
    pub fn verify_size(&self, file: &str, bytes: u64) -> Result<(), BundleError> {
        let cause = || format!("it has {bytes} bytes, not {}", self.bytes);
        (bytes == self.bytes)
            .then_some(())
            .ok_or_else(|| BundleError::damaged(file, cause()))
    }
}

/// Checks a file's contents against what its manifest has `listed` for it.
pub(crate) fn verify(
    listed: Option<&Checksum>,
    file: &str,
    contents: &[u8],
) -> Result<(), BundleError> {
    let listed =
        listed.ok_or_else(|| BundleError::damaged(file, "the manifest does not list it"))?;
    listed.verify_size(file, contents.len() as u64)?;
    (*listed == Checksum::of(contents))
        .then_some(())
        .ok_or_else(|| BundleError::damaged(file, "its SHA-256 is not the one in the manifest"))
}

/// Why a bundle cannot be used.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    #[error("{file} is damaged: {cause}")]
    Damaged { file: String, cause: String },
    #[error(
        "{MANIFEST_FILE} has format version {0}, and this Candor reads versions 1 to {VERSION_WITH_SHORTCUT}; a later Candor opens every earlier format"
    )]
    Version(u32),
    #[error(
        "{MANIFEST_FILE} describes a model that format version 1's types cannot hold; read it with the crate candor-bundle"
    )]
    BeyondFormat1,
}

impl BundleError {
    /// The error for a file that is damaged, with a cause that reads on from that.
    pub fn damaged(file: &str, cause: impl Display) -> Self {
        let (file, cause) = (file.to_owned(), cause.to_string());
        Self::Damaged { file, cause }
    }
}
