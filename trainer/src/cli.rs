//! The command line: which command runs, and how its failure is shown.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::commands::audit::Audit;
use crate::commands::calibrate::Calibrate;
use crate::commands::cascade::Cascade;
use crate::commands::evaluate::Evaluate;
use crate::commands::predict::Predict;
use crate::commands::score::Score;
use crate::commands::serve::Serve;
use crate::commands::site::Site;
use crate::commands::study::Study;
use crate::commands::train::Train;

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
    /// Classify images with a trained model, and mark each answer accepted or for review
    Predict(Predict),
    /// Check whether a trained model's calibration and error bound hold on new labelled images
    Evaluate(Evaluate),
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
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command.unwrap_or(Command::Train(cli.train)) {
        Command::Train(train) => train.run(),
        Command::Audit(audit) => audit.run(),
        Command::Study(study) => study.run(),
        Command::Predict(predict) => predict.run(),
        Command::Evaluate(evaluate) => evaluate.run(),
        Command::Serve(serve) => serve.run(),
        Command::Site(site) => site.run(),
        Command::Score(score) => score.run(),
        Command::Calibrate(calibrate) => calibrate.run(),
        Command::Cascade(cascade) => cascade.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A reader such as `head` that has seen enough is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
