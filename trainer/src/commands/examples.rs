//! The examples at the end of each command's `--help`.

use clap::Command;
use clap::builder::{StyledStr, Styles};

/// A command's arguments, and what they do.
const EXAMPLES: &[(&str, &str)] = &[
    ("train", "Train on a sample of CIFAR-10, into runs/default"),
    (
        "train --data photos --out runs/mine",
        "Train on a folder with one folder for each class",
    ),
    (
        "train --data photos --anything-else not-mine --out runs/mine",
        "Teach it to refuse other pictures too",
    ),
    (
        "train --data photos --set cascade.max_cost=0.5",
        "Limit what the cascade may cost",
    ),
    (
        "train --data photos --reviewed reviews --out runs/mine",
        "Learn from reviews, and certify on their spot checks",
    ),
    (
        "train --data photos --set class_targets.rose=0.01",
        "At most 1% of what it accepts as a rose may be none",
    ),
    ("train --set heads.count=10 --seed 1", "Change the recipe"),
    ("audit photos", "See what training would make of a folder"),
    ("study my-study.toml --list", "See what each cell will take"),
    (
        "study my-study.toml --index 0",
        "Train one cell, as a cluster's job would",
    ),
    ("check-gpu", "Try the first paper's ResNet-18"),
    (
        "check-gpu --recipe photos --data photos",
        "Try the network that would be tuned on your photos",
    ),
    ("predict photo.jpg", "Classify a photo"),
    (
        "predict --model runs/mine --csv inbox",
        "Classify a folder, for a spreadsheet",
    ),
    (
        "predict --model runs/mine --sort sorted inbox",
        "Copy the photos into a folder for each class",
    ),
    (
        "predict --model runs/mine --json -",
        "Answer each path on standard input as it arrives",
    ),
    (
        "export --model runs/mine --out model.onnx",
        "Write one file for ONNX Runtime",
    ),
    (
        "evaluate --model runs/mine --data new-photos",
        "Check a model on newly labelled photos",
    ),
    (
        "certify --model runs/mine --data new-photos",
        "Certify a model's error on newly labelled photos",
    ),
    (
        "monitor --model runs/mine inbox",
        "See whether new photos have changed",
    ),
    (
        "monitor --model runs/mine --reviewed reviews --fail-on-alarm inbox",
        "Check the error bound too, in a scheduled job",
    ),
    ("serve", "Show the default model in a browser"),
    (
        "serve --port 9000 runs/mine candor-model.zip",
        "Show two others",
    ),
    (
        "site --out public runs/mine",
        "Write files for any web host",
    ),
    ("score test.csv", "Judge any model's confidence"),
    (
        "score test.npz --report report.html",
        "Draw its reliability diagram too",
    ),
    (
        "calibrate --fit val.csv --apply test.csv",
        "Compare the calibrators",
    ),
    (
        "calibrate --fit val.csv --apply new.csv --method platt --out better.csv",
        "Save one's predictions",
    ),
    (
        "calibrate --fit val.npz --every-class --save calibrator.json",
        "Correct every class's probability, and keep the fit",
    ),
    (
        "calibrate --load calibrator.json --apply new.npz --out better.csv",
        "Use it later",
    ),
    (
        "cascade --costs 1,20 small.csv large.csv",
        "Find the cheapest way to match the best model",
    ),
    (
        "cascade --threshold 0.2 small.csv large.csv",
        "Ask the large model where the small one is under 80% sure",
    ),
    (
        "completions bash > ~/.local/share/bash-completion/completions/candor",
        "For Bash",
    ),
    (
        "completions zsh > ~/.zfunc/_candor",
        "For Zsh, with ~/.zfunc in its fpath",
    ),
    (
        "completions fish > ~/.config/fish/completions/candor.fish",
        "For fish",
    ),
];
/// The main help has the first example of each of these.
const FIRST_STEPS: [&str; 4] = ["train", "predict", "serve", "score"];

pub(super) fn add(program: Command) -> Command {
    let first_steps = FIRST_STEPS.iter().filter_map(|name| of(name).next());
    program
        .after_help(help(first_steps))
        .mut_subcommands(|command| {
            let examples = help(of(command.get_name()));
            command.after_help(examples)
        })
}

fn of(command: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let examples = EXAMPLES.iter().copied();
    examples.filter(move |(line, _)| line.split(' ').next() == Some(command))
}

fn help(examples: impl Iterator<Item = (&'static str, &'static str)>) -> StyledStr {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut text = format!("{header}Examples:{header:#}");
    for (line, purpose) in examples {
        text += &format!("\n  {literal}candor {line}{literal:#}\n      {purpose}");
    }
    text.into()
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::commands::Cli;

    #[test]
    fn every_command_has_examples_that_it_accepts() {
        for command in Cli::command().get_subcommands() {
            assert!(of(command.get_name()).next().is_some(), "{command}");
        }
        for (line, _) in EXAMPLES {
            let words = line.split(' ').take_while(|&word| word != ">");
            let refusal = Cli::try_parse_from(["candor"].into_iter().chain(words)).err();
            assert!(refusal.is_none(), "{line}: {refusal:?}");
        }
    }
}
