//! Reads a manifest of any format version.

use serde::Deserialize;

use crate::format::{FORMAT_VERSION, MANIFEST_FILE, VERSION_WITH_SHORTCUT};
use crate::integrity::BundleError;
use crate::manifest::Manifest;
use crate::v1;

fn damaged(cause: impl std::fmt::Display) -> BundleError {
    BundleError::damaged(MANIFEST_FILE, cause)
}

/// The version is read first, so that a newer layout is not reported as damage.
fn version(bytes: &[u8]) -> Result<u32, BundleError> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let versioned: Versioned = serde_json::from_slice(bytes).map_err(damaged)?;
    Ok(versioned.format_version)
}

impl Manifest {
    /// Reads and checks a `manifest.json`. One of an earlier format is migrated, and still names that bundle's own files.
    pub fn from_json(bytes: &[u8]) -> Result<Self, BundleError> {
        let manifest = match version(bytes)? {
            1 => {
                let old: v1::Manifest = serde_json::from_slice(bytes).map_err(damaged)?;
                old.architecture.check().map_err(damaged)?;
                old.migrate()
            }
            own @ FORMAT_VERSION..=VERSION_WITH_SHORTCUT => {
                serde_json::from_slice(bytes).map_err(|cause| {
                    damaged(format!("it does not follow format version {own}: {cause}"))
                })?
            }
            other => return Err(BundleError::Version(other)),
        };
        manifest.check().map_err(damaged)?;
        Ok(manifest)
    }
}

impl v1::Manifest {
    /// Reads and checks a `manifest.json`. One of a later format is read too, if these fields can describe its model.
    pub fn from_json(bytes: &[u8]) -> Result<Self, BundleError> {
        let current = Manifest::from_json(bytes)?;
        match version(bytes)? {
            1 => serde_json::from_slice(bytes).map_err(damaged),
            _ => Self::describing(current).ok_or(BundleError::BeyondFormat1),
        }
    }
}
