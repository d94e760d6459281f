//! Each image's role, and how it came by it. A run stores both in `splits.csv`, and the next run in its folder keeps to them.

use std::collections::HashMap;
use std::path::Path;

use candor_images::near_duplicates::Hash;
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};

/// The one job that an image has. `role as usize` is its position in every array of splits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Train,
    Validation,
    Certify,
    Test,
}

impl Role {
    pub(crate) const ALL: [Self; 4] = [Self::Train, Self::Validation, Self::Certify, Self::Test];
}

/// How an image came by its role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Origin {
    /// The user's folders or table put it in a split from which nothing was drawn.
    Given,
    /// Candor drew the split at random. A run of format 1 stores no origins, and is taken to have done that.
    #[default]
    Drawn,
    /// It trains, and is also tested on in one fold.
    CrossValidated,
    /// A person labelled it because a model doubted it. It is no fair draw, so it only trains.
    Doubtful,
    /// A review drew it at random, and it certifies.
    SpotCheck,
}

/// One row of `splits.csv`.
#[derive(Serialize, Deserialize)]
pub(crate) struct RoleRow {
    pub(crate) file: String,
    pub(crate) label: String,
    pub(crate) split: Role,
    pub(crate) pixel_hash: String,
    #[serde(default)]
    pub(crate) origin: Origin,
}

/// The roles that an earlier run gave its images, by the hashes of their pixels.
#[derive(Default)]
pub(crate) struct StoredRoles(pub(crate) HashMap<Hash, (Role, Origin)>);

impl StoredRoles {
    /// A file that is missing gives no roles, and a row that cannot be read is left out.
    pub(crate) fn read(file: &Path) -> Self {
        let role = |row: RoleRow| {
            let hash = HEXLOWER.decode(row.pixel_hash.as_bytes()).ok()?;
            Some((hash.try_into().ok()?, (row.split, row.origin)))
        };
        let rows = csv::Reader::from_path(file)
            .into_iter()
            .flat_map(csv::Reader::into_deserialize);
        Self(rows.flatten().filter_map(role).collect())
    }

    pub(crate) fn role(&self, image: Hash) -> Option<Role> {
        self.0.get(&image).map(|&(role, _)| role)
    }

    pub(super) fn origin(&self, image: Hash) -> Option<Origin> {
        self.0.get(&image).map(|&(_, origin)| origin)
    }

    /// Whether the earlier run drew any of these images for this role.
    pub(super) fn drew(&self, role: Role, mut images: impl Iterator<Item = Hash>) -> bool {
        images.any(|hash| self.0.get(&hash) == Some(&(role, Origin::Drawn)))
    }
}
