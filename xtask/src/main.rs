//! `cargo xtask`: builds, checks and serves Candor, and installs whatever that needs.

mod chromium;
mod conda;
mod npm;
mod scripts;
mod wasm;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use wasm::WasmTools;

const AXE: &str = "4.10.3";
const ONNX_RUNTIME_WEB: &str = "1.31.1";
const DEFAULT_RUN: &str = "runs/default";

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Train if there is no run, build the page, and serve it on this computer
    Demo {
        /// The port to listen on; 0 picks a free one
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Run rustfmt, clippy and every test
    Check,
    /// Build the page, for `candor serve` and `candor site`
    Page,
    /// Write a static site into dist/. With no run named, it has the default one, which is trained if need be
    Dist {
        /// The runs' folders. The page starts with the first
        #[arg(value_name = "RUN")]
        runs: Vec<PathBuf>,
    },
    /// Compare the backbones and optimisers with PyTorch's
    Reference,
    /// Time Candor beside PyTorch, ONNX Runtime, ONNX Runtime Web and torchmetrics
    Bench {
        /// Only this part
        part: Option<Part>,
    },
    /// Time the page's sliders beside the browser's frames, with and without inference
    BenchPage {
        /// The run to show
        #[arg(value_name = "RUN", default_value = DEFAULT_RUN)]
        run: PathBuf,
    },
    /// Lint the Python, JavaScript and shell scripts
    Scripts,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Native,
    Web,
    Metrics,
    /// Only if it is named, since it needs TrashNet
    Teach,
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Demo { port } => demo(port),
        Task::Check => check(),
        Task::Page => WasmTools::install().and_then(|tools| tools.build_page()),
        Task::Dist { runs } => dist(&runs),
        Task::BenchPage { run } => std::path::absolute(run)
            .map_err(Into::into)
            .and_then(|run| bench_in_browser("page", run)),
        Task::Reference => scripts::compare_with_pytorch(),
        Task::Bench {
            part: Some(Part::Teach),
        } => bench_in_browser("teach", "teach"),
        Task::Bench { part } => bench(part),
        Task::Scripts => scripts::lint(),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn train_if_need_be() -> Result<()> {
    match root()
        .join(DEFAULT_RUN)
        .join("bundle/manifest.json")
        .exists()
    {
        true => Ok(()),
        false => run(&mut command("cargo run -p trainer")),
    }
}

fn dist(runs: &[PathBuf]) -> Result<()> {
    let tools = WasmTools::install()?;
    if runs.is_empty() {
        train_if_need_be()?;
    }
    tools.build_page()?;
    let runs: Result<Vec<_>, _> = runs.iter().map(std::path::absolute).collect();
    run(command("cargo run -p trainer -- site").args(runs?))
}

fn bench(part: Option<Part>) -> Result<()> {
    if part != Some(Part::Metrics) {
        // `cargo bench` would build Burn again, in another profile than the one that users run.
        let mut bench = command("cargo test --locked --workspace --bench speed --");
        bench.env("CANDOR_PYTHON", scripts::python()?);
        bench.env(
            "CANDOR_ORT_WEB",
            npm::install("onnxruntime-web", ONNX_RUNTIME_WEB)?,
        );
        if part != Some(Part::Native) {
            bench.env("CHROME", chromium::install()?);
            WasmTools::install()?.build_page()?;
        }
        run(bench.args(part.map(|part| if part == Part::Web { "web" } else { "native" })))?;
    }
    match part {
        None | Some(Part::Metrics) => scripts::bench_metrics(),
        Some(_) => Ok(()),
    }
}

fn bench_in_browser(name: &str, argument: impl AsRef<OsStr>) -> Result<()> {
    let browser = chromium::install()?;
    WasmTools::install()?.build_page()?;
    // `cargo bench` would build Burn again, in another profile.
    let mut bench = command(&format!(
        "cargo test --locked --workspace --bench {name} --"
    ));
    run(bench.arg(argument).env("CHROME", browser))
}

fn demo(port: Option<u16>) -> Result<()> {
    let tools = WasmTools::install()?;
    train_if_need_be()?;
    tools.build_page()?;
    let port = port.map(|port| format!("--port={port}"));
    run(command("cargo run -p trainer -- serve").args(port))
}

fn check() -> Result<()> {
    if !succeeds("cargo fmt --version") || !succeeds("cargo clippy --version") {
        run(&mut command("rustup component add rustfmt clippy"))?;
    }
    run(&mut command("cargo fmt --all --check"))?;
    let browser = chromium::install()?;
    let axe = npm::install("axe-core", AXE)?.join("axe.min.js");
    let tools = WasmTools::install()?;
    let mut build = command("cargo build --locked --workspace --all-targets");
    run(with_clippy(&mut build))?;
    tools.build_and_lint_page()?;
    // Tests that need the page and a browser are ignored by a plain `cargo test`.
    let mut test = command("cargo test --locked --workspace --no-fail-fast -- --include-ignored");
    test.env("CHROME", browser).env("CANDOR_AXE", axe);
    run(with_clippy(&mut test))
}

/// Lints our crates as they are built, with the variables that `cargo clippy` itself sets.
/// That command would go through Burn a second time, for each target.
fn with_clippy(build: &mut Command) -> &mut Command {
    build
        .env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver")
        .env("CLIPPY_ARGS", "-Dwarnings")
}

fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

fn tools_folder() -> PathBuf {
    root().join("target/tools")
}

/// A command in the repository's root. `line` is split at spaces, so paths go in through `arg`.
fn command(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(root());
    // Cargo set these for xtask itself. Some build scripts watch them, and would rebuild.
    let is_ours =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_ours(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
}

fn run(command: &mut Command) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ");
    eprintln!("$ {line}");
    let status = command
        .status()
        .with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

/// What a command prints, if it can be run and succeeds.
fn output(command: &mut Command) -> Option<String> {
    let output = command
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn succeeds(line: &str) -> bool {
    output(&mut command(line)).is_some()
}
