//! The command line: which command runs, and how its failure is shown. Each command has a file here.

mod audit;
mod calibrate;
mod cascade;
mod certify;
mod check_gpu;
mod completions;
mod destinations;
mod evaluate;
mod examples;
mod export;
mod model_choice;
mod monitor;
mod options;
mod predict;
mod presentation;
mod score;
mod scoring;
mod serve;
mod site;
mod study;
mod train;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use audit::Audit;
use calibrate::Calibrate;
use cascade::Cascade;
use certify::Certify;
use check_gpu::CheckGpu;
use completions::Completions;
use evaluate::Evaluate;
use export::Export;
use monitor::{Alarm, Monitor};
use predict::Predict;
use score::Score;
use serve::Serve;
use site::Site;
use study::Study;
use train::Train;

/// Image classifiers that know when they are wrong. With no command, trains.
#[derive(Parser)]
#[command(name = "candor", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "Training options")]
    train: Train,
}

#[derive(Subcommand)]
enum Command {
    /// Train a model, and write its bundle, predictions and report
    Train(Train),
    /// Count a folder's images, and find unreadable files, duplicates and classes that are too small
    Audit(Audit),
    /// Train a grid of recipes and seeds, and gather one table
    Study(Study),
    /// Check that a GPU agrees with the CPU, and time a training step on each
    CheckGpu(CheckGpu),
    /// Classify images with a trained model, and mark each answer accepted or for review
    Predict(Predict),
    /// Check whether a trained model's calibration and error bound hold on new labelled images
    Evaluate(Evaluate),
    /// Give a trained model a certified threshold, from new labelled photos and without training
    Certify(Certify),
    /// Tell whether new photos have changed, and whether spot checks show that the error bound still holds
    Monitor(Monitor),
    /// Write a trained model as one ONNX file, which takes a photo's pixels and gives the decision
    Export(Export),
    /// Serve the page with a trained model, on this computer only
    Serve(Serve),
    /// Write the page with trained models as a static site, to publish anywhere
    Site(Site),
    /// Measure the calibration of any model's predictions
    Score(Score),
    /// Fit calibrators on one file of predictions, and apply them to another
    Calibrate(Calibrate),
    /// Route among several models' predictions, and weigh accuracy against cost
    Cascade(Cascade),
    /// Print a script that completes candor's commands in a shell
    Completions(Completions),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let arguments = examples::add(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    let result = match cli.command.unwrap_or(Command::Train(cli.train)) {
        Command::Train(train) => train.run(),
        Command::Audit(audit) => audit.run(),
        Command::Study(study) => study.run(),
        Command::CheckGpu(check) => check.run(),
        Command::Predict(predict) => predict.run(),
        Command::Evaluate(evaluate) => evaluate.run(),
        Command::Certify(certify) => certify.run(),
        Command::Monitor(monitor) => monitor.run(),
        Command::Export(export) => export.run(),
        Command::Serve(serve) => serve.run(),
        Command::Site(site) => site.run(),
        Command::Score(score) => score.run(),
        Command::Calibrate(calibrate) => calibrate.run(),
        Command::Cascade(cascade) => cascade.run(),
        Command::Completions(completions) => completions.run(Cli::command()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` that has seen enough is no failure.
        Err(error) if is_caused_by(&error, ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) if error.is::<Alarm>() => {
            eprintln!("alarm: {error}");
            Alarm::STATUS.into()
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            if is_caused_by(&error, ErrorKind::StorageFull) {
                eprintln!("The disk is full. Make room, and run the same command again.");
            }
            ExitCode::FAILURE
        }
    }
}

fn is_caused_by(error: &anyhow::Error, kind: ErrorKind) -> bool {
    let mut causes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == kind)
}
