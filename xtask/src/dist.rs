//! The static site, and the release archive: a `candor` with the page inside, and a model beside it.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::shell::{command, root, run};
use crate::wasm::WasmTools;

const READ_ME: &str = include_str!("../release-readme.txt");

pub(crate) fn write(runs: &[PathBuf]) -> Result<()> {
    let tools = WasmTools::install()?;
    if runs.is_empty() {
        crate::train_if_need_be()?;
    }
    tools.build_page()?;
    let runs = runs.iter().map(std::path::absolute);
    let runs = runs.collect::<Result<Vec<_>, _>>()?;
    run(command("cargo run -p trainer -- site").args(runs))?;
    let archive = pack(&root().join("dist")).context("cannot make the release archive")?;
    println!("The release archive is {}", archive.display());
    Ok(())
}

/// The model and Teach's backbone come from the site, where they have been checked and unpacked.
fn pack(site: &Path) -> Result<PathBuf> {
    let name = format!("candor-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let folder = new_folder(&name)?;
    fs::create_dir_all(folder.join("model"))?;
    for file in fs::read_dir(named_in(site, "candor-run")?)? {
        let file = file?;
        fs::copy(file.path(), folder.join("model").join(file.file_name()))?;
    }
    let backbone = named_in(site, "candor-general")?.join("backbone.safetensors");
    fs::copy(backbone, folder.join("teach.safetensors"))?;
    fs::write(folder.join("README.txt"), READ_ME)?;
    add_program(&folder, "page", "target")?;
    archive(&folder)
}

/// A folder to be packed, with only the licences in it.
pub(crate) fn new_folder(name: &str) -> Result<PathBuf> {
    let folder = root().join("target/dist").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), folder.join(licence))?;
    }
    Ok(folder)
}

/// Builds `candor` with one feature, without its symbols.
pub(crate) fn add_program(folder: &Path, feature: &str, target: &str) -> Result<()> {
    // The usual profile is optimised already, and another would build Burn again.
    let build = format!(
        "cargo rustc --locked -p trainer --bin candor --features {feature} -- -Cstrip=symbols"
    );
    let (target, program) = (root().join(target), format!("candor{EXE_SUFFIX}"));
    run(command(&build).env("CARGO_TARGET_DIR", &target))?;
    fs::copy(target.join("debug").join(&program), folder.join(program))?;
    Ok(())
}

/// Packs a folder that [`new_folder`] made.
pub(crate) fn archive(folder: &Path) -> Result<PathBuf> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let (out, archive) = (root().join("target/dist"), format!("{name}.tar.gz"));
    run(command(&format!("tar -czf {archive} {name}")).current_dir(&out))?;
    Ok(out.join(archive))
}

/// The folder that the first such tag of the site's page names.
fn named_in(site: &Path, tag: &str) -> Result<PathBuf> {
    let page = fs::read_to_string(site.join("index.html"))?;
    let rest = page.split_once(&format!("name=\"{tag}\" content=\""));
    let folder = rest.and_then(|(_, rest)| rest.split('"').next());
    Ok(site.join(folder.with_context(|| format!("the site has no {tag}"))?))
}
