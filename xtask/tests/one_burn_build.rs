//! Burn takes minutes to build, and a changed feature of any crate under it builds it again.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Result, ensure};

/// Each crate in the tree, with its features.
fn tree(arguments: &str) -> Result<BTreeSet<String>> {
    let mut command = Command::new(env!("CARGO"));
    command.args("tree --locked --prefix=none --format={p}:{f}".split(' '));
    let output = command.args(arguments.split(' ')).output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?
        .lines()
        .map(|line| line.replace(" (*)", ""))
        .collect())
}

#[test]
fn the_trainer_and_the_tests_ask_for_the_same_features() -> Result<()> {
    let (trainer, tests) = (tree("-p trainer --edges=no-dev")?, tree("--workspace")?);
    let changed = Vec::from_iter(trainer.difference(&tests));
    ensure!(
        changed.is_empty(),
        "ask for the tests' features of these in trainer/Cargo.toml: {changed:#?}"
    );
    Ok(())
}
