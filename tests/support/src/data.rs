//! Finds the data that tests read. The real data is too large, or not ours, to keep in the repository.
//!
//! Tests on that data are marked as ignored, and fail if they are run without it. `cargo xtask check` knows them by their names.

use std::path::{Path, PathBuf};

/// The path of `name` under `CANDOR_TEST_DATA`, for a test whose name starts with `on_real_data_`.
pub fn real(name: &str) -> PathBuf {
    let folder = folder("CANDOR_TEST_DATA");
    folder.expect("this test needs CANDOR_TEST_DATA").join(name)
}

/// The path of one of the fixtures in `tests/reference`, which every clone has.
pub fn reference(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name("reference")
        .join(name)
}

/// The path of `name` under `CANDOR_TEST_DATA`, if that is set.
pub fn path(name: &str) -> Option<PathBuf> {
    Some(folder("CANDOR_TEST_DATA")?.join(name))
}

/// The folder that a variable names, if it is set.
pub fn folder(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable).filter(|folder| !folder.is_empty());
    folder.map(PathBuf::from)
}
