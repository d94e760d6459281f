//! Answers some paths: prints a line for each photo, writes its pictures, and keeps count.

use std::path::{Path, PathBuf};

use anyhow::Result;
use candor_bundle::manifest::Manifest;
use candor_bundle::outputs::Outputs;
use candor_bundle::response::{Decision, Question};

use super::format::{Format, Line};
use super::inputs::image_files;
use super::pictures_out::{SortedFolders, write_heat};
use crate::data::Picture;
use crate::io::progress::Progress;
use crate::run::saved_model::LoadedModel;

pub(super) struct Answering<'a> {
    pub(super) model: LoadedModel<'a>,
    pub(super) manifest: &'a Manifest,
    pub(super) question: Question,
    pub(super) format: Format,
    pub(super) sorted: Option<SortedFolders>,
    pub(super) heat_folder: Option<&'a Path>,
    /// The folders that it writes pictures to.
    pub(super) outputs: &'a [&'a Path],
    pub(super) tally: Tally,
}

/// Where some paths came from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Arguments,
    /// Whoever writes them may be waiting for a line, so even a failure gets one.
    Stream,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) accepted: usize,
    pub(super) review: usize,
    pub(super) failures: usize,
    pub(super) flat_maps: usize,
    /// How many images each member of a cascade was asked about.
    pub(super) asked: Vec<usize>,
}

impl Tally {
    pub(super) fn new(manifest: &Manifest) -> Self {
        Self {
            asked: vec![0; manifest.architecture.members.len()],
            ..Self::default()
        }
    }

    fn fail(&mut self, cause: &anyhow::Error) {
        eprintln!("error: {cause:#}");
        self.failures += 1;
    }
}

impl Answering<'_> {
    pub(super) fn answer(&mut self, paths: &[PathBuf], origin: Origin) -> Result<()> {
        let (mut tally, mut files) = (std::mem::take(&mut self.tally), Vec::new());
        for path in paths {
            for found in image_files(path, self.outputs) {
                match found {
                    Ok(file) => files.push(file),
                    Err(cause) if origin == Origin::Stream => {
                        // The lines keep the order of the paths.
                        self.classify(&std::mem::take(&mut files), origin, &mut tally)?;
                        tally.fail(&cause);
                        self.format.print_unreadable(path, &cause)?;
                    }
                    Err(cause) => tally.fail(&cause),
                }
            }
        }
        self.classify(&files, origin, &mut tally)?;
        self.tally = tally;
        Ok(())
    }

    fn classify(&self, files: &[PathBuf], origin: Origin, tally: &mut Tally) -> Result<()> {
        let pictures = Vec::from_iter(
            files
                .iter()
                .map(|file| Picture::of_file(file.clone(), self.manifest.levels)),
        );
        let progress = match origin {
            Origin::Arguments => Progress::new("Classifying", files.len()),
            Origin::Stream => Progress::silent(),
        };
        self.model
            .classify_with(progress, &Vec::from_iter(&pictures), |position, outputs| {
                let file = &files[position];
                let cause = match outputs {
                    Ok(outputs) => return self.report(file, &pictures[position], &outputs, tally),
                    Err(cause) => cause,
                };
                tally.fail(&cause);
                // Whoever works through a spreadsheet sees no standard error either.
                match origin == Origin::Stream || matches!(self.format, Format::Csv { .. }) {
                    true => self.format.print_unreadable(file, &cause),
                    false => Ok(()),
                }
            })
    }

    /// The line comes last, so that whoever reads it finds the pictures that it names.
    fn report(
        &self,
        file: &Path,
        picture: &Picture,
        outputs: &Outputs,
        tally: &mut Tally,
    ) -> Result<()> {
        let name = file.to_string_lossy();
        let response = self.manifest.respond(self.question, &name, outputs);
        match response.decision {
            Decision::Accepted => tally.accepted += 1,
            Decision::Review => tally.review += 1,
        }
        tally.asked[..response.members_asked.unwrap_or(0)]
            .iter_mut()
            .for_each(|images| *images += 1);
        let copy = self
            .sorted
            .as_ref()
            .map(|folders| folders.copy(file, &response))
            .transpose()?;
        let heat = |folder| {
            picture.with(|pixels| {
                let heat = self.model.heat(pixels, outputs)?;
                tally.flat_maps += usize::from(heat.across() == 1);
                write_heat(folder, file, pixels, &heat)
            })?
        };
        let [copy, heat] = [copy, self.heat_folder.map(heat).transpose()?]
            .map(|path| Some(path?.display().to_string()));
        self.format.print(&Line {
            response,
            copy,
            heat,
        })
    }
}
