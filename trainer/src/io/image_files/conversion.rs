//! Photos in formats that we cannot read: the command that converts them, and the originals that it leaves.

use std::collections::BTreeSet;
use std::path::Path;

use candor_calibration::text::count;
use candor_images::folders::is_named_unreadable;

use super::Unreadable;
use crate::io::wording::joined;

/// It writes `IMG.HEIC.jpg` beside `IMG.HEIC`, so that it replaces no photo.
pub(crate) fn command(root: &Path, unreadable: &[Unreadable]) -> Option<String> {
    let files = unreadable.iter().map(|each| Path::new(&each.file));
    let extensions = files
        .filter(|file| is_named_unreadable(file))
        .filter_map(|file| Some(file.extension()?.to_str()?.to_lowercase()));
    let extensions = BTreeSet::from_iter(extensions);
    extensions.first()?;
    let root = std::path::absolute(root).ok()?;
    let root = root.to_str()?;
    if cfg!(windows) {
        let patterns = joined(extensions.iter().map(|ending| format!("'.{ending}'")), ",");
        return Some(format!(
            "Get-ChildItem -LiteralPath '{}' -Recurse -File | Where-Object Extension -in {patterns} | ForEach-Object {{ magick $_.FullName \"$($_.FullName).jpg\" }}",
            root.replace('\'', "''")
        ));
    }
    let patterns = extensions
        .iter()
        .map(|ending| format!("-iname '*.{ending}'"));
    let convert = match cfg!(target_os = "macos") {
        true => "sips -s format jpeg {} --out {}.jpg",
        false => "convert {} -delete 1--1 -alpha remove {}.jpg",
    };
    Some(format!(
        r"find -L {} \( {} \) ! -name '.*' -exec {convert} \;",
        shlex::try_quote(root).ok()?,
        joined(patterns, " -o ")
    ))
}

pub(crate) fn advice(command: &str) -> String {
    let tool = if cfg!(target_os = "macos") {
        "This command"
    } else if cfg!(windows) {
        "With ImageMagick installed, this PowerShell command"
    } else {
        "With ImageMagick installed, this command"
    };
    format!("{tool} writes a JPEG beside each, which Candor then reads in its place:\n  {command}")
}

pub(crate) fn note_on_originals(originals: usize) -> Option<String> {
    (originals > 0).then(|| {
        format!(
            "Files in other formats that are passed over for a readable copy of the same name: {}.",
            count(originals)
        )
    })
}
