//! `candor monitor`: whether new photos have changed, and whether a deployed model's bound still holds.

mod answered;
mod corrections;
mod spot_checks;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_calibration::text::count;
use candor_images::folders::remove_originals;
use candor_images::preprocessing::brightness;
use candor_report::section::Section;
use candor_review::merge::naming;
use candor_review::monitor::{Baseline, Monitoring, NewPhoto};
use candor_review::sorted::Sorted;
use clap::Args;
use maud::html;
use rayon::prelude::*;
use serde::Serialize;

use super::presentation::{Presentation, output_path};
use crate::data::reviews::{ReviewFaults, Reviews};
use crate::data::{BRIGHTNESS_SIDE, Picture};
use crate::experiments::wrong_labels::THUMBNAIL_SIDE;
use crate::io::image_files::{Unreadable, find_images};
use crate::io::wording::portable;
use crate::report::findings::Findings;
use crate::report::html::photo_figure;
use crate::run::installation::default_model;
use crate::run::place::Place;
use crate::run::saved_model::SavedModel;
use crate::run::seen_images::Seen;
use answered::{Answered, Watched};

#[derive(Args)]
pub(crate) struct Monitor {
    /// The run's folder, or a model's zip file
    #[arg(long, value_name = "DIR", default_value_os_t = default_model())]
    model: PathBuf,
    /// A review that the page saved, or a folder of them. Its spot checks judge the error bound. Give every review of this model, the oldest first
    #[arg(long, value_name = "FILE")]
    reviewed: Vec<PathBuf>,
    /// Exit with the status 3 if the photos have changed, or the bound is broken
    #[arg(long)]
    fail_on_alarm: bool,
    /// Where only the classes' shares have changed, write probabilities that are corrected for that to this CSV file. No bound holds for them
    #[arg(long, value_name = "FILE", value_parser = |text: &str| output_path(text, "CSV", &["npz", "html"]))]
    correct_shares: Option<PathBuf>,
    #[command(flatten)]
    presentation: Presentation,
    /// The new photos. Folders in it that are named like 2026-03-01 give a chart over time
    folder: PathBuf,
}

/// The command worked, and found what `--fail-on-alarm` asks about.
#[derive(Debug)]
pub(super) struct Alarm(&'static str);

impl Alarm {
    /// A failure has 1, and a wrong flag 2.
    pub(super) const STATUS: u8 = 3;
}

impl std::fmt::Display for Alarm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Alarm {}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    monitoring: &'a Monitoring,
    seen_images: usize,
    unreadable: &'a [Unreadable],
    review: Option<ReviewFaults>,
}

impl Monitor {
    pub(crate) fn run(&self) -> Result<()> {
        let review_files = Reviews::files(&self.reviewed)?;
        let inputs = Vec::from_iter(
            review_files
                .iter()
                .chain([&self.model])
                .map(PathBuf::as_path),
        );
        (self.presentation).check(self.correct_shares.as_deref().as_slice(), &inputs)?;
        let location = SavedModel::locate(&self.model)?;
        let bundle = SavedModel::open(&location)?;
        let manifest = &bundle.manifest;
        let stored = Baseline::files(manifest)
            .into_iter()
            .map(|name| bundle.read(name));
        let baseline = Baseline::read(manifest, &stored.collect::<Result<Vec<_>>>()?)
            .with_context(|| location.display().to_string())?;
        let files = photos_in(&self.folder).with_context(|| self.folder.display().to_string())?;
        let reviews = Reviews::read(&review_files, &manifest.classes, &self.folder)?;
        let watched = Watched {
            manifest,
            model: bundle.load(Sorted::method(manifest))?,
            seen: Seen::of(&bundle, &Place::of(&self.model, &location))?,
        };
        let answered = watched.answer(&files)?;
        if let (Some(first), 0) = (answered.unreadable.first(), answered.sorted.len()) {
            anyhow::bail!(
                "{}: none of its images can be read, such as {}: {}",
                self.folder.display(),
                first.file,
                first.cause
            );
        }
        let photos = self.new_photos(&files, &answered)?;
        let mut monitoring = Monitoring::new(manifest, &baseline, &photos);
        if !review_files.is_empty() {
            monitoring = spot_checks::judge(&watched, &reviews, monitoring)?;
        }
        let seen_images = answered.is_seen.iter().filter(|&&is_seen| is_seen).count();
        monitoring.notes.extend((seen_images > 0).then(|| {
            format!("Photos that the model has seen, or that look like ones that it has: {}. They can hide a change.", count(seen_images))
        }));
        let unreadable = Vec::from_iter(
            answered
                .unreadable
                .iter()
                .map(|one| format!("{}: {}", one.file, one.cause)),
        );
        monitoring.notes.extend(naming(
            "Files that cannot be read, and are left out",
            &unreadable,
        ));
        let corrected = self
            .correct_shares
            .as_deref()
            .map(|file| corrections::write(file, manifest, &monitoring, &baseline, &photos));
        monitoring.notes.extend(corrected.transpose()?);

        let json = Json {
            monitoring: &monitoring,
            seen_images,
            unreadable: &answered.unreadable,
            review: (!review_files.is_empty()).then(|| reviews.faults()),
        };
        self.presentation
            .present(&self.findings(&monitoring, &answered)?, &json)?;
        match self.fail_on_alarm && monitoring.is_alarming() {
            true if monitoring.is_broken() => Err(Alarm("the error bound is broken").into()),
            true => Err(Alarm("the photos have changed").into()),
            false => Ok(()),
        }
    }

    fn new_photos(&self, files: &[PathBuf], answered: &Answered) -> Result<Vec<NewPhoto>> {
        let firsts = answered.images.firsts();
        let photo = |(image, picture): (usize, &Picture)| {
            let file = &files[answered.positions[image]];
            Ok(NewPhoto {
                file: file.display().to_string(),
                path: portable(file.strip_prefix(&self.folder).unwrap_or(file)),
                sorted: answered.sorted[image].clone(),
                brightness: brightness(&picture.square(BRIGHTNESS_SIDE)?),
                is_repeat: !firsts[image],
            })
        };
        answered
            .images
            .pictures
            .par_iter()
            .enumerate()
            .map(photo)
            .collect()
    }

    fn findings(&self, monitoring: &Monitoring, answered: &Answered) -> Result<Findings<'static>> {
        let (mut lines, mut figures) = (Vec::new(), Vec::new());
        for strange in &monitoring.strangest {
            lines.push(format!("{}: {}", strange.file, strange.caption()));
            if self.presentation.wants_charts() {
                let thumbnail = answered.images.pictures[strange.photo].square(THUMBNAIL_SIDE)?;
                figures.push(photo_figure(
                    Some(&thumbnail),
                    &html! { p { (strange.caption()) } },
                    &strange.file,
                )?);
            }
        }
        let mut sections = monitoring.sections();
        let strangest = Section::of_words(
            Monitoring::STRANGEST[0],
            &[Monitoring::STRANGEST[1].to_owned()],
        )
        .with_list(lines);
        sections.push(strangest.with_gallery(html! { @for figure in figures { (figure) } }));
        sections.extend(Section::of_list("Take note", monitoring.notes.clone()));
        Ok(Findings {
            title: "Candor monitor",
            basis: format!(
                "The model {}, on the {} photos in {}.",
                self.model.display(),
                count(monitoring.now.images),
                self.folder.display()
            ),
            sections,
            figures: Vec::new(),
        })
    }
}

fn photos_in(folder: &Path) -> Result<Vec<PathBuf>> {
    ensure!(folder.exists(), "there is no such folder");
    ensure!(
        folder.is_dir(),
        "it is a file; name the folder of new photos, and give each review its own --reviewed"
    );
    let mut files = find_images(folder).collect::<Result<Vec<_>>>()?;
    remove_originals(&mut files, PathBuf::clone);
    ensure!(!files.is_empty(), "the folder holds no images");
    Ok(files)
}
