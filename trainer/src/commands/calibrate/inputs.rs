//! Reads `calibrate`'s files, and checks that they are of one model.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use candor_calibration::calibration::{Calibration, MAX_SAVED_BYTES, Purpose};
use candor_calibration::calibrators::AnyCalibrator;
use candor_calibration::conformal::SetKind;
use candor_calibration::files::{Columns, usual_positive};

use super::Calibrate;
use crate::commands::scoring::Input;
use crate::io::user_file::read_bytes;

/// Where the calibrator comes from.
pub(super) enum Source {
    Fit(Input),
    /// A file's name, and its contents.
    Saved(String, Box<Calibration>),
}

pub(super) struct Inputs {
    pub(super) source: Source,
    pub(super) apply: Option<Input>,
    /// Those of its rows that have a label, where only some do.
    labelled: Option<Input>,
    pub(super) certify: Option<Input>,
    /// Whether every class's probability is to be corrected.
    pub(super) is_for_every_class: bool,
}

impl Source {
    fn load(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let read = || anyhow::Ok(Calibration::from_json(&read_bytes(path, MAX_SAVED_BYTES)?)?);
        Ok(Self::Saved(name.clone(), read().context(name)?.into()))
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Fit(Input { name, .. }) | Self::Saved(name, _) => name,
        }
    }

    /// The classes, and what each row says of them.
    pub(super) fn classes(&self) -> (&[String], Columns) {
        match self {
            Self::Fit(fit) => (&fit.file.classes, fit.columns),
            Self::Saved(_, saved) => (&saved.classes, saved.columns),
        }
    }

    /// The class that a lone column is for, where the fit has shown that.
    pub(super) fn stated_positive(&self) -> Option<&String> {
        match self {
            Self::Fit(fit) => fit.positive.as_ref().filter(|_| fit.is_about_positive),
            Self::Saved(_, saved) => saved.positive.as_ref(),
        }
    }
}

impl Inputs {
    pub(super) fn read(flags: &Calibrate) -> Result<Self> {
        let source = match (&flags.fit, &flags.load) {
            (Some(path), _) => Source::Fit(flags.scoring.read(path)?),
            (None, path) => Source::load(path.as_deref().context("give --fit or --load")?)?,
        };
        let read = |path: &Option<std::path::PathBuf>, allows_missing_labels| {
            let mut options = flags.scoring.options();
            options.allows_missing_labels = allows_missing_labels;
            options.known_classes = source.classes().0.to_vec();
            options.known_positive = source.stated_positive().cloned();
            path.as_deref()
                .map(|path| Input::read(path, &options))
                .transpose()
        };
        let (mut apply, mut certify) = (read(&flags.apply, true)?, read(&flags.certify, false)?);
        let is_for_every_class = match &source {
            Source::Saved(_, saved) => saved.purpose == Purpose::EveryClass,
            Source::Fit(fit) => {
                flags.every_class
                    || flags
                        .method
                        .is_some_and(AnyCalibrator::may_change_the_answer)
                    || [fit]
                        .into_iter()
                        .chain(&apply)
                        .any(|input| input.is_about_positive)
            }
        };
        // Calibrators of the answer treat all classes alike, so their files may name them otherwise.
        let tells_classes_apart =
            is_for_every_class || flags.sets == SetKind::ByClass || flags.load.is_some();
        for input in apply.iter_mut().chain(&mut certify) {
            if let Source::Fit(fit) = &source {
                check_pair(fit, input)?;
            }
            if tells_classes_apart {
                let (classes, columns) = source.classes();
                let aligned = input.file.align_to(classes, columns);
                aligned.with_context(|| {
                    format!(
                        "{} is not of the same model as {}",
                        input.name,
                        source.name()
                    )
                })?;
                // The columns are now in the same order, but may have other names than before, or than the fit's.
                let stated = classes
                    .iter()
                    .position(|class| Some(class) == source.stated_positive());
                let names = &input.file.classes;
                let own = names
                    .iter()
                    .position(|class| Some(class) == input.positive.as_ref());
                let named = own.filter(|_| flags.scoring.options().positive.is_some());
                let class = named
                    .or(stated)
                    .or(own)
                    .or(usual_positive(names))
                    .unwrap_or(1);
                input.positive = input.positive.take().map(|_| names[class].clone());
            }
        }
        if let Some((certify, apply)) = certify.as_ref().zip(apply.as_ref()) {
            check_pair(certify, apply)?;
        }
        let labelled = apply.as_ref().and_then(Input::labelled_rows);
        Ok(Self {
            source,
            apply,
            labelled,
            certify,
            is_for_every_class,
        })
    }

    /// Every row is written, but only those with a label can be scored.
    pub(super) fn scored(&self) -> Option<&Input> {
        self.labelled
            .as_ref()
            .or(self.apply.as_ref())
            .filter(|input| input.file.labels.is_some())
    }
}

/// Both must come from one model, and should hold different rows.
fn check_pair(first: &Input, second: &Input) -> Result<()> {
    if let (Some(ours), Some(theirs)) = (first.file.scored_classes(), second.file.scored_classes())
    {
        ensure!(
            ours == theirs,
            "{} has {ours} classes and {} has {theirs}, so they are not from one model",
            first.name,
            second.name
        );
    }
    if first.file.shares_rows_with(&second.file) {
        eprintln!(
            "warning: {} and {} hold the same rows, or most of them, so the figures will look better than they are",
            first.name, second.name
        );
    }
    Ok(())
}
