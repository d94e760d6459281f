//! `candor calibrate`: fits calibrators on one file of predictions, or loads one, and applies it to another.

mod findings;
mod fitting;
mod inputs;
mod output;
mod thresholds;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use candor_calibration::calibrators::AnyCalibrator;
use candor_calibration::conformal::{Coverage, SetKind};
use candor_calibration::probability::Fraction;
use clap::Args;

use super::presentation::output_path;
use super::scoring::{Scoring, named, number};
use inputs::Inputs;

#[derive(Args)]
pub(crate) struct Calibrate {
    /// Labelled predictions to fit on, such as those for a validation set
    #[arg(long, value_name = "FILE", required_unless_present = "load")]
    fit: Option<PathBuf>,
    /// A calibrator that was saved before, by this command or in Python, in place of --fit
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fit", "method", "every_class"])]
    load: Option<PathBuf>,
    /// The same model's predictions for other rows. With labels, they are scored before and after
    #[arg(long, value_name = "FILE", required_unless_present = "save")]
    apply: Option<PathBuf>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = format!("Only this one of {}", AnyCalibrator::names(AnyCalibrator::all())))]
    method: Option<AnyCalibrator>,
    /// Correct every class's probability, and not only the answer's confidence. That may change the predicted class
    #[arg(long)]
    every_class: bool,
    /// Write the calibrated predictions to this CSV file, by --method or the recommended one
    #[arg(long, value_name = "FILE", requires = "apply", value_parser = csv_path)]
    out: Option<PathBuf>,
    /// Write the calibrator, its classes and any thresholds to this JSON file
    #[arg(long, value_name = "FILE", value_parser = json_path)]
    save: Option<PathBuf>,
    /// Labelled predictions for a third set of rows, from which to make conformal sets and any threshold
    #[arg(long, value_name = "FILE")]
    certify: Option<PathBuf>,
    /// The share of conformal sets that should hold the true class
    #[arg(long, value_name = "SHARE", default_value = "0.9", requires = "certify", value_parser = number::<Coverage>)]
    coverage: Coverage,
    /// The kind of conformal sets: plain, by-class or adaptive
    #[arg(long, value_name = "KIND", default_value = "plain", requires = "certify", value_parser = named::<SetKind>)]
    sets: SetKind,
    /// Certify a threshold, from which at most this share of the answers are wrong
    #[arg(long, value_name = "SHARE", requires = "certify", value_parser = number::<Fraction>)]
    target_error: Option<Fraction>,
    #[command(flatten)]
    scoring: Scoring,
}

impl Calibrate {
    pub(crate) fn run(&self) -> Result<()> {
        let presentation = &self.scoring.presentation;
        presentation.check(
            &paths([&self.out, &self.save]),
            &paths([&self.fit, &self.load, &self.apply, &self.certify]),
        )?;
        let inputs = Inputs::read(self)?;
        let scored = inputs.scored();
        if let (Some(apply), None) = (&inputs.apply, scored) {
            ensure!(
                self.out.is_some() && !presentation.wants_charts(),
                "{} has no true labels, so it cannot be scored or drawn; --out alone writes its calibrated predictions",
                apply.name
            );
        }
        ensure!(
            scored.is_some() || !presentation.wants_charts(),
            "there is nothing to draw without --apply; name a file to score"
        );

        let mut choice = fitting::choose(self, &inputs)?;
        thresholds::certify(self, &inputs, &mut choice.calibration)?;
        let calibration = &choice.calibration;
        if let Some((out, apply)) = self.out.as_ref().zip(inputs.apply.as_ref()) {
            output::write_predictions(out, apply, calibration)?;
        }
        if let Some(path) = &self.save {
            output::save(path, calibration)?;
        }
        match scored {
            Some(scored) => findings::present(&self.scoring, &inputs, scored, &choice),
            None => findings::summarise(presentation, inputs.apply.as_ref(), calibration),
        }
    }
}

fn paths<const N: usize>(flags: [&Option<PathBuf>; N]) -> Vec<&Path> {
    flags.into_iter().filter_map(Option::as_deref).collect()
}

fn csv_path(text: &str) -> Result<PathBuf> {
    output_path(text, "CSV", &["npz", "npy", "xlsx", "html"])
}

fn json_path(text: &str) -> Result<PathBuf> {
    output_path(text, "JSON", &["npz", "npy", "xlsx", "html", "csv"])
}
