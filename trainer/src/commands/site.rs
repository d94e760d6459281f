//! `candor site`: writes the page and some runs as a static site.

use std::fs;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::io::whole_file::write_whole;
use crate::run::installation::default_model;
use crate::run::saved_model::SavedModel;
use crate::site::{self, Contents, INDEX, Listed, NamedRun, SERVICE_WORKER};

#[derive(Args)]
pub(crate) struct Site {
    /// The folder to write. An earlier site in it is replaced, and other files are left alone
    #[arg(long, value_name = "DIR", default_value = "dist")]
    out: PathBuf,
    /// The runs' folders, or models' zip files. The page starts with the first
    #[arg(value_name = "RUN", default_values_os_t = [default_model()])]
    runs: Vec<PathBuf>,
}

impl Site {
    pub(crate) fn run(&self) -> Result<()> {
        let runs = NamedRun::locate(&self.runs)?;
        let mut pictures = 0;
        for run in &runs {
            let manifest = SavedModel::open_checked(&run.bundle)?.manifest;
            pictures += manifest
                .sheets
                .map_or(manifest.examples.len(), |sheets| sheets.pictures);
        }
        let site = site::Site::assemble(&runs, Listed::general_encoder().as_ref())?;
        let bytes = write(&site, &self.out).with_context(|| self.out.display().to_string())?;
        writeln!(
            stdout(),
            "The site is in {} ({} MB).",
            self.out.display(),
            bytes / 1_000_000
        )?;
        if pictures > 0 {
            let pictures = candor_calibration::text::count(pictures);
            eprintln!(
                "note: it shows {pictures} test images to anyone who visits. Train with --set bundle.pictures=false to leave them out"
            );
        }
        Ok(())
    }
}

/// The page comes last and old folders go after it, so that a folder which is being served stays whole.
fn write(site: &site::Site, out: &Path) -> Result<u64> {
    for (name, mark) in [
        (INDEX, "name=\"candor-version\""),
        (SERVICE_WORKER, "`candor ${PAGE} `"),
    ] {
        let is_ours = |old: Vec<u8>| String::from_utf8_lossy(&old).contains(mark);
        ensure!(
            fs::read(out.join(name)).ok().is_none_or(is_ours),
            "it holds another site's {name}; choose another folder with --out"
        );
    }
    let earlier = fs::read_to_string(out.join(INDEX)).unwrap_or_default();
    let mut bytes = 0;
    for (address, source) in &site.files {
        let contents = match source {
            Contents::OnDisk(file) => fs::read(file)?.into(),
            Contents::InMemory(all) => all.clone(),
        };
        write_whole(&out.join(address), |file| Ok(file.write_all(&contents)?))?;
        bytes += contents.len() as u64;
    }
    // GitHub Pages then serves every file as it is, which the service worker's hashes need.
    fs::write(out.join(".nojekyll"), "")?;
    let module = site.module.iter().map(|(&name, text)| (name, text));
    for (name, text) in module.chain([(SERVICE_WORKER, &site.service_worker), (INDEX, &site.index)])
    {
        write_whole(&out.join(name), |file| Ok(file.write_all(text.as_bytes())?))?;
    }
    for entry in fs::read_dir(out)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_named_in = |page: &str| page.contains(&format!("{name}/"));
        if site::is_folder_name(&name) && is_named_in(&earlier) && !is_named_in(&site.index) {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(bytes)
}
