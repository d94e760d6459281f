//! `candor certify`: gives a trained model a certified threshold, from new labelled photos and without training.

mod evidence;
mod outcome;

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_bundle::format::REFERENCE_FILE;
use candor_bundle::manifest::Manifest;
use candor_calibration::probability::Fraction;
use candor_report::section::Section;
use clap::Args;

use super::scoring::number;
use crate::data::labelled;
use crate::io::whole_file::write_whole;
use crate::report::audit;
use crate::run::folder::{BUNDLE, REPORT, RunFolder};
use crate::run::installation::default_model;
use crate::run::place::{Place, certified_archive};
use crate::run::saved_model::SavedModel;
use evidence::{Evidence, NewPhotos};
use outcome::Outcome;

#[derive(Args)]
pub(crate) struct Certify {
    /// The run's folder, or a model's zip file. The model as it was is kept
    #[arg(long, value_name = "DIR", default_value_os_t = default_model())]
    model: PathBuf,
    /// New photos, drawn at random from those that the model will meet, in a folder for each class
    #[arg(long, value_name = "FOLDER")]
    data: PathBuf,
    /// The highest error that accepted answers may have [default: the model's own target]
    #[arg(long, value_name = "SHARE", value_parser = number::<Fraction>)]
    target_error: Option<Fraction>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Certify {
    pub(crate) fn run(&self) -> Result<()> {
        let place = Place::of(&self.model, &SavedModel::locate(&self.model)?);
        // The lock keeps two attempts from using the same photos. Taking it may move the bundle into place.
        let run = place.run().map(RunFolder::claim).transpose()?;
        let bundle = SavedModel::open(&SavedModel::locate(&self.model)?)?;
        let target = self.target(&bundle.manifest)?;
        let model = bundle.load(
            bundle
                .manifest
                .decision
                .decider(bundle.manifest.recommended_method),
        )?;
        let folder = labelled::load(&self.data, &bundle.manifest)?;
        let mut faults = audit::faults_of_files(&folder.audit);
        faults.extend(audit::conversion(&folder.audit));
        eprint!("{}", String::from_iter(faults.iter().map(Section::to_text)));

        let photos = NewPhotos::select(&folder, &bundle, &place)?;
        (photos.check_enough(target, &bundle)).with_context(|| self.data.display().to_string())?;
        let evidence = Evidence::gather(&photos, &bundle, &model)?;
        // It is recorded before the result is known, so that no result can go unrecorded.
        let attempt = place.record_attempt(&photos.fingerprints())?;
        let (mut certified, bound) = evidence.certify(&bundle.manifest, target, photos.basis());

        let mut outcome = Outcome::new(
            attempt,
            target,
            bound,
            &photos,
            &evidence,
            [&bundle.manifest, &certified],
        );
        if bound.is_ok() {
            let mut files = bundle.all_files()?;
            files.add(REFERENCE_FILE, serde_json::to_vec(&evidence.reference)?);
            folder
                .images
                .add_brightness(&photos.positions, &mut files)?;
            files.seal(&mut certified);
            let archive = files.to_archive()?;
            outcome.model = Some(match (&place, run) {
                (Place::Apart(stem), _) => {
                    let path = certified_archive(stem);
                    write_whole(&path, |file| Ok(file.write_all(&archive)?))?;
                    path
                }
                (Place::Run(path), run) => {
                    let run = run.context("the run's folder was not claimed")?;
                    // A later training replaces the run, and the labelling that this took must outlast it.
                    write_whole(&place.kept_model(attempt), |file| {
                        Ok(file.write_all(&archive)?)
                    })?;
                    let mut all = run.own_files();
                    let in_bundle = |(name, contents)| (Path::new(BUNDLE).join(name), contents);
                    all.extend(files.0.into_iter().map(in_bundle));
                    if let Some(report) = all.get_mut(Path::new(REPORT)) {
                        *report = outcome.added_to(&String::from_utf8_lossy(report)).into();
                    }
                    run.publish(&all)?;
                    path.clone()
                }
            });
        }
        match self.json {
            true => writeln!(stdout(), "{}", serde_json::to_string(&outcome)?)?,
            false => write!(stdout(), "{}", outcome.to_text())?,
        }
        ensure!(
            bound.is_ok(),
            "no threshold could be certified, and the model is as it was"
        );
        Ok(())
    }

    fn target(&self, manifest: &Manifest) -> Result<Fraction> {
        let target = self.target_error.unwrap_or(manifest.target_error());
        ensure!(
            target.get() > 0.0 && target.get() < 1.0,
            "the target error is {}, but must be above 0 and below 1",
            target.get()
        );
        Ok(target)
    }
}
