//! Checks where a command will write, before it does any work.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::io::image_files::is_image;
use crate::io::whole_file::PARTIAL;
use crate::run::folder::is_part_of_a_run;

/// No file may replace an input, a model, a photo or another output, and each must be writable.
pub(super) fn check(files: &[&Path], folder: Option<&Path>, inputs: &[&Path]) -> Result<()> {
    let mut taken = Vec::from_iter(folder.map(resolved));
    for &file in files {
        let (name, real) = (file.display(), resolved(file));
        // A pipe or a device takes whatever is written to it.
        if real.exists() && !real.is_file() && !real.is_dir() {
            continue;
        }
        ensure!(
            !inputs.iter().any(|input| resolved(input) == real),
            "{name} is an input, so it cannot be the output too; choose another name"
        );
        let is_a_diagram = real.extension().is_some_and(|ending| ending == "svg")
            && real.parent() == folder.map(resolved).as_deref();
        ensure!(
            !taken.contains(&real) && !is_a_diagram,
            "{name} is named for two outputs; choose another name for one"
        );
        ensure!(!real.is_dir(), "{name} is a folder; name a file in it");
        ensure!(
            !is_part_of_a_run(&real),
            "{name} is part of a trained model's run, and would be replaced; choose another name"
        );
        ensure!(
            !(real.is_file() && is_image(&real)),
            "{name} is an image, and would be replaced; choose another name"
        );
        let parent = real.parent().unwrap_or(&real);
        check_writable(parent).with_context(|| format!("cannot write {name}"))?;
        taken.push(real);
    }
    folder.map_or(Ok(()), |folder| {
        check_writable(&resolved(folder))
            .with_context(|| format!("cannot write to {}", folder.display()))
    })
}

/// Missing folders are made later, so the nearest one that exists decides.
fn check_writable(folder: &Path) -> Result<()> {
    let nearest = folder
        .ancestors()
        .find(|place| place.exists())
        .unwrap_or(folder);
    ensure!(
        nearest.is_dir(),
        "{} is a file, not a folder",
        nearest.display()
    );
    let probe = tempfile::Builder::new()
        .prefix(PARTIAL)
        .tempfile_in(nearest);
    probe
        .map(drop)
        .map_err(|cause| std::io::Error::from(cause.kind()))
        .with_context(|| format!("no file can be made in {}", nearest.display()))
}

/// The same for every way to spell a path, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    let real = |start: &Path| {
        let mut real = fs::canonicalize(start).ok()?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    };
    path.ancestors().find_map(real).unwrap_or(path.clone())
}
