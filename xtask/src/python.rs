//! The Python package: its wheel, its tests and its benchmark.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::conda;
use crate::shell::{command, output, root, run, tools_folder, with_clippy};

const MATURIN: &str = "maturin==1.17.1";
/// The libraries that the tests compare with, and the type checker.
const FOR_TESTS: &str = "betacal==1.1.0 crepes==0.9.1 mapie==1.6.0 mypy pandas pytest scikit-learn";
const PEERS: &str = "betacal netcal==1.4.0 probmetrics==1.3.0 venn-abers";

/// A virtual environment's Python.
struct Environment(PathBuf);

impl Environment {
    fn create(base: &Path, folder: &Path, flags: &[&str]) -> Result<Self> {
        let python = folder.join(if cfg!(windows) {
            "Scripts/python.exe"
        } else {
            "bin/python"
        });
        if !python.exists() {
            run(Command::new(base)
                .args(["-m", "venv"])
                .args(flags)
                .arg(folder))?;
        }
        Ok(Self(python))
    }

    /// It runs in the environment's own folder, so that it can import nothing from the checkout.
    fn module(&self, line: &str) -> Command {
        let mut command = Command::new(&self.0);
        command
            .arg("-m")
            .args(line.split(' '))
            .current_dir(self.0.with_file_name(""))
            .env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    fn install(&self, packages: &str) -> Command {
        self.module(
            format!("pip install --quiet --disable-pip-version-check {packages}").trim_end(),
        )
    }
}

/// This computer's own Python if it is recent enough, or else conda-forge's.
fn base_python() -> Result<PathBuf> {
    let check = "import ensurepip, sys; assert sys.version_info >= (3, 11)";
    match output(command("python3 -c").arg(check)) {
        Some(_) => Ok("python3".into()),
        None => conda::install("python", "python", "python pip"),
    }
}

/// Builds the wheel, and lints its Rust on the way.
fn wheel() -> Result<PathBuf> {
    let (builder, folder) = (
        Environment::create(&base_python()?, &tools_folder().join("maturin"), &[])?,
        root().join("target/python"),
    );
    run(&mut builder.install(MATURIN))?;
    let wheels = folder.join("wheels");
    fs::remove_dir_all(&wheels).unwrap_or_default();
    let mut build = builder.module("maturin build --release");
    run(with_clippy(&mut build)
        .current_dir(root().join("python"))
        .env("CARGO_TARGET_DIR", &folder))?;
    Ok(fs::read_dir(wheels)?
        .next()
        .context("maturin wrote no wheel")??
        .path())
}

/// Installs the wheel into a fresh environment outside the checkout, and tests it there.
pub(crate) fn check() -> Result<()> {
    run(&mut command(
        "cargo fmt --check --manifest-path python/Cargo.toml",
    ))?;
    let (wheel, folder) = (wheel()?, tempfile::tempdir()?);
    let fresh = Environment::create(&base_python()?, folder.path(), &[])?;
    run(fresh.install("").arg(wheel))?;
    // Only NumPy is there so far.
    run(Command::new(&fresh.0)
        .args([
            "-c",
            "import candor; print(candor.score([0, 1], probabilities=[0.2, 0.7]))",
        ])
        .env("PYTHONUTF8", "1"))?;
    run(&mut fresh.install(FOR_TESTS))?;
    run(fresh
        .module("mypy --strict --ignore-missing-imports")
        .args(["python/candor", "python/benches"].map(|path| root().join(path))))?;
    run(fresh
        .module("mypy.stubtest candor._native --mypy-config-file")
        .arg(root().join("python/pyproject.toml")))?;
    let mut tests = fresh.module("pytest -q -rs -p no:cacheprovider --import-mode=importlib");
    let program = root()
        .join("target/debug/candor")
        .with_extension(env::consts::EXE_EXTENSION);
    run(tests
        .arg(root().join("python/tests"))
        .envs(program.exists().then_some(("CANDOR_PROGRAM", &program))))
}

pub(crate) fn bench_calibrators() -> Result<()> {
    let data = env::var_os("CANDOR_TEST_DATA")
        .context("this needs the published predictions; set CANDOR_TEST_DATA")?;
    let base = conda::install(
        "calibrator-peers",
        "python",
        "python=3.12 pip pytorch-cpu torchmetrics scikit-learn numba pandas matplotlib-base",
    )?;
    let peers = Environment::create(
        &base,
        &tools_folder().join("calibrator-bench"),
        &["--system-site-packages"],
    )?;
    run(&mut peers.install(PEERS))?;
    run(peers.install("--force-reinstall --no-deps").arg(wheel()?))?;
    run(Command::new(&peers.0)
        .arg(root().join("python/benches/calibrators.py"))
        .arg(std::path::absolute(data)?.join("predictions")))
}
