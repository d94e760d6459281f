//! `candor calibrate`: fits calibrators on one file of predictions, and applies them to another.

mod sets;

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_bundle::method::Method;
use candor_calibration::calibrators::{Calibrator, Fitted, Labelled, Temperature};
use candor_calibration::conformal::{Coverage, SetFigures};
use candor_calibration::files::PredictionFile;
use candor_calibration::prediction::{Prediction, Scores};
use candor_calibration::text::count;
use candor_calibration::{recommend, text};
use candor_report::sentences;
use clap::Args;
use serde::Serialize;

use super::presentation::output_path;
use super::scoring::{Input, Scoring, number};
use crate::io::training_log::TrainingLog;
use crate::io::whole_file::write_whole;
use crate::io::wording::joined;
use crate::report::findings::{Findings, Section};
use crate::report::measures::{FURTHER, HEADLINE, side_by_side};
use crate::run::figures::{Figures, Scorer};
use candor_training::{Hooks, fit_calibrators};
use sets::Sets;

#[derive(Args)]
pub(crate) struct Calibrate {
    /// Labelled predictions to fit on, such as those for a validation set
    #[arg(long, value_name = "FILE")]
    fit: PathBuf,
    /// The same model's predictions for other rows. With labels, they are scored before and after
    #[arg(long, value_name = "FILE")]
    apply: PathBuf,
    #[arg(long, value_name = "NAME", value_parser = calibrator)]
    #[arg(help = format!("Only this one of {}", joined(Calibrator::ALL, ", ")))]
    method: Option<Calibrator>,
    /// Write the calibrated predictions to this CSV file, by --method or the recommended one
    #[arg(long, value_name = "FILE", value_parser = csv_path)]
    out: Option<PathBuf>,
    /// Labelled predictions for a third set of rows, from which to make conformal sets
    #[arg(long, value_name = "FILE")]
    certify: Option<PathBuf>,
    /// The share of conformal sets that should hold the true class
    #[arg(long, value_name = "SHARE", default_value = "0.9", requires = "certify", value_parser = number::<Coverage>)]
    coverage: Coverage,
    #[command(flatten)]
    scoring: Scoring,
}

#[derive(Serialize)]
struct Json<'a> {
    /// The chosen method's figures.
    #[serde(flatten)]
    figures: &'a Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<Temperature>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conformal: Option<SetFigures>,
    methods: &'a [Figures],
}

impl Calibrate {
    pub(crate) fn run(&self) -> Result<()> {
        let inputs = [&self.fit, &self.apply].into_iter().chain(&self.certify);
        let inputs = Vec::from_iter(inputs.map(PathBuf::as_path));
        self.scoring
            .presentation
            .check(self.out.as_deref(), &inputs)?;
        let fit = self.scoring.read(&self.fit)?;
        let apply = self.scoring.read_unlabelled(&self.apply)?;
        // Every row is written, but only those with a label can be scored.
        let labelled = apply.file.labelled_rows().map(|file| Input {
            name: apply.name.clone(),
            file,
        });
        let scored = labelled.as_ref().unwrap_or(&apply);
        let rows = Vec::from_iter(fit.file.rows.iter().zip(fit.labels()?.iter().copied()));
        check_pair(&fit, &apply)?;
        warn_of_absent_classes(&fit, &apply);
        let certify = self
            .certify
            .as_ref()
            .map(|path| self.scoring.read(path))
            .transpose()?;
        let sets_of = |input: &Input| {
            let sets = |certify| Sets::new([&fit, certify, input], &rows, self.coverage);
            certify.as_ref().map(sets).transpose()
        };
        let sets = sets_of(&apply)?;
        let is_scored = scored.file.labels.is_some();
        ensure!(
            is_scored || (self.out.is_some() && !self.scoring.presentation.wants_charts()),
            "{} has no true labels, so it cannot be scored or drawn; --out alone writes its calibrated predictions",
            apply.name
        );

        let (mut candidates, chosen) = self.choose([&fit, &apply], &rows)?;
        candidates.retain(|&candidate| is_scored || candidate == chosen);
        if candidates.iter().any(|candidate| candidate.needs_scores()) {
            warn_of_zeros(&fit.name, &rows);
        }
        let log = TrainingLog::default();
        let hooks = Hooks {
            cache: None,
            progress: &|event| log.show(event),
        };
        let fitted = fit_calibrators(hooks, &candidates, &rows)?;
        let chosen = &fitted[candidates.partition_point(|&candidate| candidate < chosen)];
        if let Some(out) = &self.out {
            write(out, &apply.file, chosen, sets.as_ref())?;
        }
        if !is_scored {
            let json = serde_json::json!({ "method": chosen.calibrator().to_string(), "rows": apply.file.rows.len() });
            return self.scoring.presentation.print("", &json);
        }
        let sets = labelled.as_ref().map_or(Ok(sets), sets_of)?;
        self.present([&fit, scored], &fitted, chosen, sets.as_ref())
    }

    /// The calibrators to compare, in their usual order, and the one to use.
    fn choose(
        &self,
        inputs: [&Input; 2],
        rows: &[Labelled],
    ) -> Result<(Vec<Calibrator>, Calibrator)> {
        let bare = inputs
            .into_iter()
            .find(|input| input.file.scored_classes().is_none());
        let mut allowed = Calibrator::ALL.to_vec();
        allowed.retain(|calibrator| bare.is_none() || !calibrator.needs_scores());
        match (self.method, bare) {
            (Some(method), Some(bare)) if method.needs_scores() => anyhow::bail!(
                "{}: {method} needs a logit or a probability for every class; a confidence alone allows {}",
                bare.name,
                joined(allowed, ", ")
            ),
            (Some(method), _) => Ok((vec![method], method)),
            (None, _) => Ok((allowed.clone(), recommend::calibrator(&allowed, rows)?)),
        }
    }

    fn present(
        &self,
        [fit, apply]: [&Input; 2],
        fitted: &[Fitted],
        chosen: &Fitted,
        sets: Option<&Sets>,
    ) -> Result<()> {
        let mut scorer = Scorer {
            labels: apply.labels()?,
            bins: self.scoring.bins,
            baseline: None,
        };
        let mut methods = vec![scorer.figures("base", "Uncalibrated", &apply.file.rows)?];
        let uncalibrated = methods[0].answers.clone();
        scorer.baseline = Some(&uncalibrated);
        for fitted in fitted {
            let method = Method::Calibrated(fitted.calibrator());
            methods.push(scorer.figures(
                &method.to_string(),
                &method.title(),
                &calibrated(&apply.file, fitted)?,
            )?);
        }
        let all = Vec::from_iter(&methods);
        let name = chosen.calibrator().to_string();
        let figures = methods
            .iter()
            .find(|figures| figures.method == name)
            .context("no method was chosen")?;
        let mark = self.method.is_none().then_some(name.as_str());

        let mut words = vec![format!(
            "{}: {}",
            figures.title,
            sentences::verdict(figures.headline())
        )];
        words.extend(
            chosen
                .temperature()
                .map(|t| format!("The temperature is {:.3}.", t.get())),
        );
        if mark.is_some() && !chosen.calibrator().needs_scores() {
            words.push(format!(
                "It is recommended by cross-validation on {}, or is Platt scaling if that has few mistakes. The other methods need a score for every class.",
                fit.name
            ));
        }
        let mut sections = vec![
            Section::new(
                "Before and after",
                side_by_side("Method", &HEADLINE, &all, mark),
                &words,
            ),
            Section::differences("the uncalibrated model", "Method", &all),
            Section::new(
                "More figures",
                side_by_side("Method", &FURTHER, &all, None),
                &[],
            ),
            Section::risk_coverage(figures),
        ];
        let conformal = sets.map(|sets| sets.score(scorer.labels));
        sections.extend(
            conformal.map(|sets| {
                Section::of_words("Conformal sets", &[sentences::conformal_sets(&sets)])
            }),
        );
        let findings = Findings {
            title: "Candor calibration",
            basis: format!(
                "Fitted on {} rows of {}, and scored on {} of {}, with {} bins. Ranges are 95% intervals.",
                count(fit.file.rows.len()),
                fit.name,
                count(scorer.labels.len()),
                apply.name,
                scorer.bins.get()
            ),
            sections,
            figures: all,
        };
        let json = Json {
            figures,
            temperature: chosen.temperature(),
            conformal,
            methods: &methods,
        };
        self.scoring.presentation.present(&findings, &json)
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

fn warn_of_absent_classes(fit: &Input, apply: &Input) {
    // Score columns list all of the model's classes. Without them, the other file may know more.
    let all = if fit.file.scored_classes().is_some() {
        fit
    } else {
        apply
    };
    let absent = all.file.classes_without_rows_in(&fit.file);
    if !absent.is_empty() {
        eprintln!(
            "note: {} has no row of the class {}; the calibrators treat all classes alike, so they still work",
            fit.name,
            text::some_of(&absent)
        );
    }
}

fn warn_of_zeros(name: &str, rows: &[Labelled]) {
    let is_zero = |&&(row, label): &&Labelled| matches!(&row.scores, Some(Scores::Probabilities(all)) if all.values()[label] == 0.0);
    if let zeros @ 1.. = rows.iter().filter(is_zero).count() {
        eprintln!(
            "warning: {name}: in {} of the rows the true class has a probability of exactly 0, which pulls a temperature up; \
             save logits if the model has any, or prefer platt or isotonic",
            count(zeros)
        );
    }
}

fn calibrated(file: &PredictionFile, fitted: &Fitted) -> Result<Vec<Prediction>> {
    file.rows.iter().map(|row| Ok(fitted.apply(row)?)).collect()
}

fn write(
    out: &Path,
    original: &PredictionFile,
    fitted: &Fitted,
    sets: Option<&Sets>,
) -> Result<()> {
    let column = sets.map(|sets| sets.column(&original.classes));
    let file = PredictionFile {
        classes: original.classes.clone(),
        rows: calibrated(original, fitted)?,
        labels: original.labels.clone(),
        ids: original.ids.iter().cloned().chain(column).collect(),
        notes: Vec::new(),
    };
    write_whole(out, |to| Ok(file.write_csv(&mut BufWriter::new(to))?))?;
    eprintln!(
        "The predictions by {} are in {}",
        fitted.calibrator(),
        out.display()
    );
    Ok(())
}

fn csv_path(text: &str) -> Result<PathBuf> {
    output_path(text, "CSV", &["npz", "npy", "xlsx", "html"])
}

fn calibrator(name: &str) -> Result<Calibrator> {
    match name.parse() {
        Ok(Method::Calibrated(calibrator)) => Ok(calibrator),
        _ => anyhow::bail!("the methods are {}", joined(Calibrator::ALL, ", ")),
    }
}
