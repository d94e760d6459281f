//! `candor predict`: classifies files and folders, and streams the answers.

mod answering;
mod format;
mod inputs;
mod pictures_out;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::postprocessing::Acceptance;
use candor_bundle::response::Question;
use candor_calibration::abstention::Basis;
use candor_calibration::conformal::{Coverage, SetRule};
use candor_calibration::probability::Fraction;
use candor_calibration::text::count;
use candor_images::heat::Heat;
use clap::Args;

use super::destinations;
use super::model_choice::ModelChoice;
use super::scoring::number;
use answering::{Answering, Origin, Tally};
use format::Format;
use pictures_out::SortedFolders;

const STANDARD_INPUT: &str = "-";

#[derive(Args)]
pub(crate) struct Predict {
    #[command(flatten)]
    choice: ModelChoice,
    /// Accept answers from this confidence, in place of the model's threshold. Its bound is then void
    #[arg(long, value_name = "CONFIDENCE", value_parser = number::<Fraction>, conflicts_with = "accept_estimate")]
    threshold: Option<Fraction>,
    /// Add the classes among which the true one lies for this share of images. JSON has them anyway, at the model's own coverage
    #[arg(long, value_name = "SHARE", value_parser = number::<Coverage>)]
    coverage: Option<Coverage>,
    /// Add every class's probability
    #[arg(long)]
    probabilities: bool,
    /// Copy the photos into a folder for each class, and one for review. Nothing is moved or overwritten
    #[arg(long, value_name = "DIR")]
    sort: Option<PathBuf>,
    /// Write a picture for each photo, in which the parts that its answer rests on are bright
    #[arg(long, value_name = "DIR")]
    heat: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Print CSV, for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Images, or folders to search for images. With -, paths are read from standard input, one a line, and each is answered at once
    #[arg(required = true, value_name = "IMAGE|FOLDER|-")]
    paths: Vec<PathBuf>,
}

impl Predict {
    pub(crate) fn run(&self) -> Result<()> {
        let outputs = Vec::from_iter(
            [&self.sort, &self.heat]
                .into_iter()
                .filter_map(Option::as_deref),
        );
        outputs
            .iter()
            .try_for_each(|&folder| destinations::check(&[], Some(folder), &[]))?;
        let is_an_input = |folder: &Path| self.paths.iter().any(|path| same_folder(path, folder));
        if let Some(folder) = outputs.iter().find(|folder| is_an_input(folder)) {
            bail!(
                "{} holds the photos, so what is written there would be taken for photos next time; name another folder",
                folder.display()
            );
        }
        let (bundle, method) = self.choice.open()?;
        let manifest = &bundle.manifest;
        let question = Question {
            method,
            sets: self.set_rule(manifest.decision.of(method))?,
            wants_probabilities: self.probabilities,
            threshold: self.threshold,
        };
        let mut answering = Answering {
            model: bundle.load(method)?,
            manifest,
            question,
            format: self.format(manifest, question),
            sorted: self
                .sort
                .as_deref()
                .map(|folder| SortedFolders::new(folder, &manifest.classes)),
            heat_folder: self.heat.as_deref(),
            outputs: &outputs,
            tally: Tally::new(manifest),
        };
        // A stream may never reach its summary.
        if let Some(threshold) = self.threshold {
            eprintln!(
                "warning: answers are accepted from a confidence of {threshold}, by --threshold, so the model's bound is void"
            );
        }
        answering.format.print_header()?;
        let (streams, named): (Vec<_>, Vec<_>) = self
            .paths
            .iter()
            .cloned()
            .partition(|path| path == Path::new(STANDARD_INPUT));
        answering.answer(&named, Origin::Arguments)?;
        if !streams.is_empty() {
            inputs::standard_input()
                .try_for_each(|paths| answering.answer(&paths?, Origin::Stream))?;
        }
        self.summarise(manifest, question, &answering.tally);
        let failures = answering.tally.failures;
        ensure!(failures == 0, "{failures} of the inputs could not be read");
        Ok(())
    }

    fn format(&self, manifest: &Manifest, question: Question) -> Format {
        match (self.json, self.csv) {
            (true, _) => Format::Json,
            (_, true) => Format::csv(&manifest.classes, question),
            _ => Format::table(&manifest.classes),
        }
    }

    fn set_rule(&self, acceptance: &Acceptance) -> Result<Option<SetRule>> {
        let Some(coverage) = self.coverage else {
            return Ok(acceptance.sets().ok().filter(|_| self.json));
        };
        let rule = acceptance.certified.at(coverage);
        Ok(Some(rule.context(
            "lower --coverage, or train with more certify images",
        )?))
    }

    fn summarise(&self, manifest: &Manifest, question: Question, tally: &Tally) {
        let asked = &tally.asked;
        for (member, &images) in asked.iter().enumerate().skip(1).filter(|_| asked[0] > 0) {
            let name = manifest.architecture.member_name(member);
            eprintln!(
                "Images that reached {name}: {} of {}.",
                count(images),
                count(asked[0])
            );
        }
        if tally.accepted + tally.review == 0 {
            return;
        }
        eprintln!("{}", self.decisions(manifest, question.method, tally));
        if question.sets.is_some()
            && manifest.decision.of(question.method).basis == Basis::CrossValidation
        {
            eprintln!(
                "Its conformal sets come from cross-validation, so their coverage is an estimate."
            );
        }
        if let Some(folder) = &self.sort {
            eprintln!("The sorted copies are in {}.", folder.display());
        }
        if let Some(folder) = &self.heat {
            eprintln!(
                "The heat maps are in {}, and show the middle of each photo, which is all that the model sees. {}",
                folder.display(),
                Heat::LIMITS
            );
        }
        if tally.flat_maps > 0 {
            eprintln!(
                "warning: {} of the heat maps show nothing, since the network's input is so small that it is one place. Train with a larger base.input_size",
                count(tally.flat_maps)
            );
        }
    }

    fn decisions(&self, manifest: &Manifest, method: Method, tally: &Tally) -> String {
        let bound = match (self.threshold, candor_export::bound(manifest, method)) {
            (Some(_), _) => "No bound holds for a threshold of your own.".to_owned(),
            (None, Some(bound)) => bound,
            (None, None) => return self.choice.without_threshold(manifest, method),
        };
        format!(
            "{} accepted, {} for review. {bound}",
            count(tally.accepted),
            count(tally.review)
        )
    }
}

fn same_folder(a: &Path, b: &Path) -> bool {
    a.canonicalize()
        .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
