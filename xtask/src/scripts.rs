//! The tasks that need Python, which `check` does without.

use std::process::Command;

use anyhow::Result;

use crate::{command, conda, root, run};

const PYTORCH_SCRIPT: &str = "nets/tests/pytorch.py";

pub(crate) fn lint() -> Result<()> {
    let programs = conda::install("linters", "mypy", "ruff mypy shellcheck")?;
    for (program, arguments) in [
        ("shellcheck", ".ci/run studies/slurm.sh".to_owned()),
        (
            "ruff",
            format!("check --no-cache --line-length=100 {PYTORCH_SCRIPT}"),
        ),
        (
            "ruff",
            format!("format --no-cache --line-length=100 --check {PYTORCH_SCRIPT}"),
        ),
        // PyTorch is too large to install for its types alone.
        (
            "mypy",
            format!(
                "--strict --ignore-missing-imports --cache-dir=target/tools/mypy {PYTORCH_SCRIPT}"
            ),
        ),
    ] {
        run(Command::new(programs.join(program))
            .args(arguments.split(' '))
            .current_dir(root()))?;
    }
    Ok(())
}

pub(crate) fn compare_with_pytorch() -> Result<()> {
    let programs = conda::install(
        "pytorch",
        "python",
        "pytorch-cpu torchvision timm safetensors",
    )?;
    let folder = root().join("target/pytorch-data");
    run(Command::new(programs.join("python"))
        .arg(root().join(PYTORCH_SCRIPT))
        .arg(&folder))?;
    run(
        command("cargo test --locked --workspace --test nets pytorch -- --nocapture")
            .env("CANDOR_PYTORCH_DATA", folder),
    )
}
