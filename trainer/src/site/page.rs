//! The built page: inside the program, or where `cargo xtask page` leaves it in a checkout.

use std::collections::BTreeMap;

use anyhow::Result;
use axum::body::Bytes;

use crate::io::wording::portable;

/// The page's files, by their addresses.
pub(super) type Files = BTreeMap<String, Bytes>;

#[cfg(feature = "page")]
pub(super) fn files() -> Result<Files> {
    use include_dir::{Dir, include_dir};

    static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../target/page");
    let (mut files, mut folders) = (Files::new(), vec![&PAGE]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        let inner = folder.files();
        files.extend(inner.map(|file| (portable(file.path()), file.contents().into())));
    }
    Ok(files)
}

#[cfg(not(feature = "page"))]
pub(super) fn files() -> Result<Files> {
    let page = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../target/page"));
    anyhow::ensure!(
        page.join(super::INDEX).exists(),
        "this candor was built without the page. In a clone of Candor's repository, `cargo xtask demo` \
         builds and serves it, and `cargo xtask dist` makes a candor that has it inside"
    );
    let mut files = Files::new();
    for entry in walkdir::WalkDir::new(page) {
        let path = entry?.into_path();
        if path.is_file() {
            let contents = std::fs::read(&path)?;
            files.insert(portable(path.strip_prefix(page)?), contents.into());
        }
    }
    Ok(files)
}
