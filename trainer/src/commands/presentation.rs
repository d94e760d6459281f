//! The flags that say where a command's findings go.

use std::io::{Write, stdout};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use candor_report::chart::standalone;
use clap::Args;
use serde::Serialize;

use super::destinations;
use crate::io::whole_file::write_whole;
use crate::report::findings::Findings;

#[derive(Args)]
pub(super) struct Presentation {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write an HTML report to this file
    #[arg(long, value_name = "FILE", value_parser = html_path)]
    report: Option<PathBuf>,
    /// Write each diagram into this folder, as SVG
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
}

impl Presentation {
    /// `outputs` are the command's own files.
    pub(super) fn check(&self, outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
        let files = Vec::from_iter(outputs.iter().copied().chain(self.report.as_deref()));
        destinations::check(&files, self.svg.as_deref(), inputs)
    }

    pub(super) fn wants_charts(&self) -> bool {
        self.report.is_some() || self.svg.is_some()
    }

    pub(super) fn present(&self, findings: &Findings, json: &impl Serialize) -> Result<()> {
        let write = |path: &Path, text: String| {
            write_whole(path, |file| Ok(file.write_all(text.as_bytes())?))
        };
        if let Some(path) = &self.report {
            write(path, findings.to_html())?;
            eprintln!("The report is in {}", path.display());
        }
        if let Some(folder) = &self.svg {
            for chart in findings.charts() {
                write(
                    &folder.join(format!("{}.svg", chart.name)),
                    standalone(&chart.svg.0),
                )?;
            }
            eprintln!("The diagrams are in {}", folder.display());
        }
        self.print(&findings.to_text(), json)
    }

    pub(super) fn print(&self, text: &str, json: &impl Serialize) -> Result<()> {
        match self.json {
            true => writeln!(stdout(), "{}", serde_json::to_string(json)?)?,
            false => write!(stdout(), "{text}")?,
        }
        Ok(())
    }
}

/// Refuses the name of another kind of file, which is more likely a slip than a wish to replace it.
pub(super) fn output_path(text: &str, format: &str, other_kinds: &[&str]) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    let extension = path.extension().unwrap_or_default();
    ensure!(
        text != "-"
            && !other_kinds
                .iter()
                .any(|kind| extension.eq_ignore_ascii_case(kind)),
        "this writes {format}, so give a file name that ends in .{}",
        format.to_lowercase()
    );
    // Where such a path leads cannot be checked against the inputs.
    let climbs = path.components().any(|part| part == Component::ParentDir);
    ensure!(
        !climbs || path.parent().is_some_and(Path::is_dir),
        "its folder does not exist"
    );
    Ok(path)
}

fn html_path(text: &str) -> Result<PathBuf> {
    output_path(text, "HTML", &["npz", "csv", "tsv", "txt"])
}
