//! `candor predict`: classifies files and folders, and streams the answers.

mod format;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::postprocessing::Acceptance;
use candor_calibration::conformal::{Coverage, SetRule};
use candor_calibration::text::count;
use candor_images::folders::remove_originals;
use candor_report::abstention::error_bound;
use clap::Args;

use super::scoring::number;
use crate::data::Picture;
use crate::io::image_files::{conversion, find_images};
use crate::report::abstention::NO_THRESHOLD;
use crate::run::folder::REPORT;
use crate::run::installation::default_model;
use crate::run::saved_model::SavedModel;
use candor_calibration::abstention::Basis;
use format::{Decision, Format, Line};

#[derive(Args)]
pub(crate) struct Predict {
    /// The run's folder, or a model's zip file
    #[arg(long, value_name = "DIR", default_value_os_t = default_model())]
    model: PathBuf,
    /// Answer by this method, not the recommended one
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Add the classes among which the true one lies for this share of images. JSON has them anyway, at the model's own coverage
    #[arg(long, value_name = "SHARE", value_parser = number::<Coverage>)]
    coverage: Option<Coverage>,
    /// Where the model has no certified threshold, accept answers on the one that cross-validation estimates. It guarantees nothing
    #[arg(long)]
    accept_estimate: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Print CSV, for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Images, or folders to search for images
    #[arg(required = true, value_name = "IMAGE|FOLDER")]
    paths: Vec<PathBuf>,
}

impl Predict {
    pub(crate) fn run(&self) -> Result<()> {
        let mut bundle = SavedModel::open(&SavedModel::locate(&self.model)?)?;
        let method = self.method(&bundle.manifest)?;
        if self.accept_estimate {
            bundle.accept_estimate(method)?;
        }
        let (manifest, acceptance) = (&bundle.manifest, bundle.manifest.decision.of(method));
        let (sets, model) = (self.set_rule(acceptance)?, bundle.load(method)?);
        let format = match (self.json, self.csv) {
            (true, _) => Format::Json,
            (_, true) => Format::Csv {
                has_sets: sets.is_some(),
            },
            _ => Format::table(&manifest.classes),
        };
        let (mut failures, mut decisions) = (0, [0; 2]);
        let mut skip = |error: anyhow::Error| {
            eprintln!("error: {error:#}");
            failures += 1;
        };
        let found = self.paths.iter().flat_map(|path| image_files(path));
        let files = Vec::from_iter(found.filter_map(|file| file.map_err(&mut skip).ok()));

        format.print_header()?;
        let picture = |file: &PathBuf| Picture::of_file(file.clone(), manifest.levels);
        let pictures = Vec::from_iter(files.iter().map(picture));
        let mut asked = vec![0; manifest.architecture.members.len()];
        model.classify(&Vec::from_iter(&pictures), |position, result| {
            let file = files[position].to_string_lossy();
            let Ok(outputs) = result.map_err(&mut skip) else {
                return format.print_unreadable(&file);
            };
            let line = line(&file, &outputs, manifest, method, sets);
            decisions[line.decision as usize] += 1;
            (asked[..line.members_asked.unwrap_or(0)].iter_mut()).for_each(|images| *images += 1);
            format.print(&line)
        })?;
        for (member, &images) in asked.iter().enumerate().skip(1).filter(|_| asked[0] > 0) {
            let (name, all) = (manifest.architecture.member_name(member), asked[0]);
            eprintln!(
                "Images that reached {name}: {} of {}.",
                count(images),
                count(all)
            );
        }
        if decisions != [0; 2] {
            let has_report = self.model.join(REPORT).exists();
            eprintln!("{}", summary(decisions, manifest, method, has_report));
            if sets.is_some() && acceptance.basis == Basis::CrossValidation {
                eprintln!(
                    "Its conformal sets come from cross-validation, so their coverage is an estimate."
                );
            }
        }
        ensure!(failures == 0, "{failures} of the inputs could not be read");
        Ok(())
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

    fn method(&self, manifest: &Manifest) -> Result<Method> {
        let Some(name) = &self.method else {
            return Ok(manifest.recommended_method);
        };
        let methods = manifest.methods();
        name.parse()
            .ok()
            .filter(|method| methods.contains(method))
            .with_context(|| {
                let names = Vec::from_iter(methods.iter().map(Method::to_string));
                format!(
                    "this model has no method `{name}`; it has {}",
                    names.join(", ")
                )
            })
    }
}

fn line<'a>(
    file: &'a str,
    outputs: &Outputs,
    manifest: &'a Manifest,
    method: Method,
    sets: Option<SetRule>,
) -> Line<'a> {
    let (postprocessor, name) = (manifest.postprocessor(), |class: usize| {
        manifest.classes[class].as_str()
    });
    let answer = postprocessor.answer(outputs, method);
    let is_accepted = postprocessor.accepts(outputs, method);
    Line {
        estimated: is_accepted && manifest.decision.of(method).basis == Basis::CrossValidation,
        file,
        label: name(answer.class),
        confidence: answer.confidence,
        decision: match is_accepted {
            true => Decision::Accepted,
            false => Decision::Review,
        },
        method,
        set: sets.map(|rule| {
            rule.set(&postprocessor.scaled(outputs, method))
                .into_iter()
                .map(name)
                .collect()
        }),
        none_of_these: postprocessor.is_none_of_these(outputs, method),
        novelty: postprocessor.novelty(outputs, method),
        members_asked: (method == Method::Cascade).then(|| postprocessor.members_asked(outputs)),
    }
}

fn summary(
    [accepted, review]: [usize; 2],
    manifest: &Manifest,
    method: Method,
    has_report: bool,
) -> String {
    let acceptance = manifest.decision.of(method);
    let Some(rule) = acceptance.abstention else {
        let mut deciders = manifest.decision.deciders().into_iter();
        if let Some(other) =
            deciders.rfind(|&other| manifest.decision.of(other).abstention.is_some())
        {
            return format!(
                "The method {method} has no threshold, so every answer goes to review. The method {other} has one."
            );
        }
        let advice = if has_report {
            " Its report says why."
        } else {
            ""
        };
        let offer = acceptance.estimate.map_or(
            "",
            |_| " To accept answers on an estimate, with no guarantee, add --accept-estimate.",
        );
        return format!("{NO_THRESHOLD}{advice}{offer}");
    };
    let caveat = match manifest.decision.decider(method) == method {
        true => "",
        false => " The assessor decides, and the bound is for its answers.",
    };
    let condition = match acceptance.basis {
        Basis::CrossValidation => "It is only for images like those that it learned from.",
        _ => "A bound is only for images like those it was certified on.",
    };
    format!(
        "{} accepted, {} for review. {} {condition}{caveat}",
        count(accepted),
        count(review),
        error_bound(rule, acceptance.basis)
    )
}

/// A named file is always tried. In a folder, only what is named like an image is.
fn image_files(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let (mut files, mut faults) = (Vec::new(), Vec::new());
    for found in find_images(path) {
        match found {
            Ok(file) => files.push(file),
            fault => faults.push(fault),
        }
    }
    if let Some(note) = conversion::note_on_originals(remove_originals(&mut files, PathBuf::clone))
    {
        eprintln!("note: {note}");
    }
    if files.is_empty() && faults.is_empty() {
        faults.push(Err(anyhow!(
            "{}: the folder holds no images",
            path.display()
        )));
    }
    faults
        .into_iter()
        .chain(files.into_iter().map(Ok))
        .collect()
}
