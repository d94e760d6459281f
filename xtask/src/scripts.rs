//! The tasks that need Python, and the linters of what is not Rust.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{command, output, root, run, tools_folder};
use crate::{conda, npm};

const REFERENCE_SCRIPTS: [&str; 2] = [
    "tests/reference/networks.py",
    "tests/reference/predictions.py",
];
const PEER_SCRIPT: &str = "shared/calibration/benches/peer.py";
const SPEED_SCRIPTS: [&str; 3] = [
    "tests/benches/speed/resnext.py",
    "tests/benches/speed/peers.py",
    "tests/benches/speed/dinov2.py",
];
const ONNX_SCRIPT: &str = "tests/tests/end_to_end/run_onnx.py";
/// What the tests run exported models with.
const ONNX_RUNTIME: &str = "onnx==1.24.0 onnxruntime==1.32.0 pillow==13.0.0";
const WORKFLOW: &str = ".github/workflows/ci.yml";
/// Some files, and the globals that they have.
const JAVASCRIPT: [(&str, &str); 3] = [
    (
        "web/page/service-worker.js",
        "--lib es2022,webworker --skipLibCheck",
    ),
    (
        "web/module/candor.js web/module/candor.d.ts",
        "--lib es2022,dom",
    ),
    (
        "web/module/pack.js",
        "--lib es2022 --types node --skipLibCheck",
    ),
];

pub(crate) fn lint() -> Result<()> {
    lint_javascript()?;
    let scripts = [
        &REFERENCE_SCRIPTS[..],
        &SPEED_SCRIPTS,
        &[PEER_SCRIPT, ONNX_SCRIPT],
    ]
    .concat()
    .join(" ");
    for (program, arguments) in [
        ("actionlint", WORKFLOW.to_owned()),
        (
            "shellcheck",
            ".ci/run studies/slurm.sh xtask/gpu-kit.sh".to_owned(),
        ),
        (
            "ruff",
            format!("check --no-cache --line-length=100 {scripts} python"),
        ),
        (
            "ruff",
            format!("format --no-cache --line-length=100 --check {scripts} python"),
        ),
        // PyTorch is too large to install for its types alone. `python::check` has the package's types checked.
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
    let [tsc, biome] = [
        ("typescript", "5.9.3", "bin/tsc"),
        ("@biomejs/biome", "2.2.4", "bin/biome"),
    ]
    .map(|(package, version, program)| {
        npm::install(package, version).map(|folder| folder.join(program))
    });
    let (tsc, biome, node_types) = (tsc?, biome?, npm::install("@types/node", "20.19.0")?);
    let options = "--noEmit --allowJs --checkJs --strict --target es2022 --module nodenext --moduleDetection force";
    for (files, globals) in JAVASCRIPT {
        run(npm::node("node")?
            .arg(&tsc)
            .args(
                [options, globals, files]
                    .into_iter()
                    .flat_map(|words| words.split(' ')),
            )
            .arg("--typeRoots")
            .arg(node_types.with_file_name("")))?;
    }
    let files = JAVASCRIPT
        .into_iter()
        .flat_map(|(files, _)| files.split(' '));
    run(npm::node("node")?
        .arg(biome)
        .args(["lint", "--error-on-warnings"])
        .args(files))
}

/// A Python that has ONNX Runtime. It comes from PyPI, or from conda-forge where this computer's own Python cannot install it.
pub(crate) fn python_with_onnx_runtime() -> Result<PathBuf> {
    let folder = tools_folder().join("onnx-runtime");
    let find = || {
        which::which_in(
            "python",
            std::env::join_paths(conda::folders("onnx-runtime")).ok(),
            root(),
        )
    };
    let has_packages = |python: &PathBuf| {
        output(Command::new(python).args(["-c", "import onnx, onnxruntime, PIL"])).is_some()
    };
    let from_pypi = || {
        run(command("python3 -m venv").arg(&folder))?;
        run(Command::new(find()?)
            .args("-m pip install --quiet".split(' '))
            .args(ONNX_RUNTIME.split(' ')))?;
        anyhow::Ok(find()?)
    };
    match find().ok().filter(has_packages) {
        Some(python) => Ok(python),
        None => from_pypi()
            .or_else(|_| conda::install("onnx-runtime-conda", "python", "onnx onnxruntime pillow")),
    }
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
