//! `cargo xtask`: builds, checks and serves Candor, and installs whatever that needs.

mod apt;
mod bench;
mod browsers;
mod conda;
mod dist;
mod fuzz;
mod gpu_kit;
mod npm;
mod python;
mod scripts;
mod shell;
mod wasm;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use bench::Part;
use shell::{command, root, run, succeeds, with_clippy};
use wasm::WasmTools;

const AXE: &str = "4.10.3";
const DEFAULT_RUN: &str = "runs/default";
/// The names of the tests that need `CANDOR_TEST_DATA` start with this.
const ON_REAL_DATA: &str = "on_real_data_";
const WITHOUT_BURN: [&str; 11] = [
    "candor-bundle",
    "candor-calibration",
    "candor-images",
    "candor-kernels",
    "candor-onnx",
    "candor-page-core",
    "candor-released",
    "candor-report",
    "candor-review",
    "candor-shared",
    "xtask",
];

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
    Check {
        /// Only for the crates that need neither Burn nor a browser
        #[arg(long)]
        quick: bool,
    },
    /// Take the page's main paths through Firefox and WebKit
    Browsers,
    /// Build the Python wheel, and test it in a fresh environment
    Python,
    /// Build the page, for `candor serve` and `candor site`
    Page,
    /// Write a static site into dist/, and a release archive into target/dist/. With no run named, they have the default one, which is trained if need be
    Dist {
        /// The runs' folders. The page starts with the first, and the archive has only that
        #[arg(value_name = "RUN")]
        runs: Vec<PathBuf>,
    },
    /// Pack a program for a GPU, with a script that checks the GPU and trains the first paper's ResNet-18
    GpuKit,
    /// Write the fixtures in tests/reference again, with PyTorch, timm and NumPy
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
    /// Fuzz one of our parsers with libFuzzer, which needs a C++ compiler
    Fuzz {
        /// One of the folders in tests/fuzz/seeds
        target: String,
        #[arg(long, value_name = "N", default_value_t = 60)]
        seconds: u32,
    },
    /// Lint the Python, JavaScript and shell scripts, and the workflow
    Scripts,
}

fn main() -> ExitCode {
    fuzz::stand_in_for_rustc()
        .unwrap_or_else(|| perform(Task::parse()))
        .map_or_else(
            |error| {
                eprintln!("error: {error:#}");
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        )
}

fn perform(task: Task) -> Result<()> {
    match task {
        Task::Demo { port } => demo(port),
        Task::Check { quick: false } => check(),
        Task::Check { quick: true } => quick_check(),
        Task::Browsers => browsers::check_others(),
        Task::Python => python::check(),
        Task::Page => WasmTools::install().and_then(|tools| tools.build_page()),
        Task::Dist { runs } => dist::write(&runs),
        Task::BenchPage { run } => std::path::absolute(run)
            .map_err(Into::into)
            .and_then(|run| bench::in_browser("page", run)),
        Task::GpuKit => gpu_kit::pack(),
        Task::Reference => scripts::write_reference_fixtures(),
        Task::Bench { part } => bench::beside_peers(part),
        Task::Fuzz { target, seconds } => fuzz::run_for(&target, seconds),
        Task::Scripts => scripts::lint(),
    }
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

fn demo(port: Option<u16>) -> Result<()> {
    let tools = WasmTools::install()?;
    train_if_need_be()?;
    tools.build_page()?;
    let port = port.map(|port| format!("--port={port}"));
    run(command("cargo run -p trainer -- serve").args(port))
}

fn check() -> Result<()> {
    check_format()?;
    let browser = browsers::chromium()?;
    let axe = npm::install("axe-core", AXE)?.join("axe.min.js");
    let (python, web_runtime) = (
        scripts::python_with_onnx_runtime()?,
        bench::onnx_runtime_web()?,
    );
    let npm = npm::node("npm")?.get_program().into();
    let tools = WasmTools::install()?;
    let mut build = command("cargo build --locked --workspace --all-targets");
    run(with_clippy(&mut build))?;
    tools.build_and_lint_page()?;
    test(
        "--workspace",
        &[
            ("CHROME", browser),
            ("CANDOR_AXE", axe),
            ("CANDOR_ORT_PYTHON", python),
            ("CANDOR_ORT_WEB", web_runtime),
            ("CANDOR_NPM", npm),
        ],
    )?;
    python::check()
}

fn quick_check() -> Result<()> {
    check_format()?;
    let packages = WITHOUT_BURN.map(|name| format!("--package={name}"));
    test(&packages.join(" "), &[])
}

fn check_format() -> Result<()> {
    if !succeeds("cargo fmt --version") || !succeeds("cargo clippy --version") {
        run(&mut command("rustup component add rustfmt clippy"))?;
    }
    run(&mut command("cargo fmt --all --check"))
}

/// Lints and tests these packages.
fn test(packages: &str, variables: &[(&str, PathBuf)]) -> Result<()> {
    // Tests that need the page and a browser are ignored by a plain `cargo test`.
    let mut test = command(&format!(
        "cargo test --locked {packages} --no-fail-fast -- --include-ignored"
    ));
    with_clippy(&mut test).envs(variables.iter().cloned());
    if std::env::var_os("CANDOR_TEST_DATA").is_some_and(|folder| !folder.is_empty()) {
        return run(&mut test);
    }
    run(test.args(["--skip", ON_REAL_DATA]))?;
    // This lists them as ignored, so that nobody takes them for passed.
    let mut list = command(&format!(
        "cargo test --locked {packages} --tests -- {ON_REAL_DATA}"
    ));
    run(with_clippy(&mut list))
}
