//! The tasks that need Python, and the linters of what is not Rust. `check` does without them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{command, root, run};
use crate::{conda, npm};

const REFERENCE_SCRIPTS: [&str; 2] = [
    "tests/reference/networks.py",
    "tests/reference/predictions.py",
];
const PEER_SCRIPT: &str = "shared/calibration/benches/peer.py";
const SPEED_SCRIPTS: [&str; 2] = [
    "tests/benches/speed/peers.py",
    "tests/benches/speed/dinov2.py",
];
const WORKFLOW: &str = ".github/workflows/ci.yml";
const SERVICE_WORKER: &str = "web/page/service-worker.js";

pub(crate) fn lint() -> Result<()> {
    lint_javascript()?;
    let scripts = [&REFERENCE_SCRIPTS[..], &SPEED_SCRIPTS, &[PEER_SCRIPT]]
        .concat()
        .join(" ");
    for (program, arguments) in [
        ("actionlint", WORKFLOW.to_owned()),
        ("shellcheck", ".ci/run studies/slurm.sh".to_owned()),
        (
            "ruff",
            format!("check --no-cache --line-length=100 {scripts}"),
        ),
        (
            "ruff",
            format!("format --no-cache --line-length=100 --check {scripts}"),
        ),
        // PyTorch is too large to install for its types alone.
        (
            "mypy",
            format!("--strict --ignore-missing-imports --cache-dir=target/tools/mypy {scripts}"),
        ),
    ] {
        let program = conda::install("linters", program, "actionlint mypy ruff shellcheck")?;
        run(Command::new(program)
            .args(arguments.split(' '))
            .current_dir(root()))?;
    }
    Ok(())
}

fn lint_javascript() -> Result<()> {
    let types = "--noEmit --allowJs --checkJs --strict --target es2022 --lib es2022,webworker --moduleDetection force";
    for (package, version, program, arguments) in [
        ("typescript", "5.9.3", "bin/tsc", types),
        (
            "@biomejs/biome",
            "2.2.4",
            "bin/biome",
            "lint --error-on-warnings",
        ),
    ] {
        let program = npm::install(package, version)?.join(program);
        run(npm::node("node")?
            .arg(program)
            .args(arguments.split(' '))
            .arg(SERVICE_WORKER))?;
    }
    Ok(())
}

pub(crate) fn write_reference_fixtures() -> Result<()> {
    REFERENCE_SCRIPTS
        .iter()
        .try_for_each(|script| run(Command::new(python()?).arg(root().join(script))))
}

pub(crate) fn bench_metrics() -> Result<()> {
    let bench = "cargo bench --locked -p candor-calibration --bench metrics";
    // Built first, so that the two are timed one just after the other.
    run(command(bench).arg("--no-run"))?;
    let folder = run_with_pytorch(PEER_SCRIPT, "target/peer-data")?;
    run(command(bench).env("CANDOR_PEER_DATA", folder))
}

/// One that has PyTorch and ONNX Runtime, with `brotli` beside it.
pub(crate) fn python() -> Result<PathBuf> {
    let packages = "pytorch-cpu torchvision timm transformers safetensors torchmetrics scikit-learn onnx onnxruntime brotli-bin";
    // An environment from before transformers was among them lacks its program, and is made again.
    conda::install("peers", "transformers", packages)?;
    conda::install("peers", "python", packages)
}

/// Gives the folder that the script has written.
fn run_with_pytorch(script: &str, folder: &str) -> Result<PathBuf> {
    let folder = root().join(folder);
    run(Command::new(python()?)
        .arg(root().join(script))
        .arg(&folder))?;
    Ok(folder)
}
