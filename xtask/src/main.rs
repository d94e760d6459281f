//! `cargo xtask`: builds, checks and serves Candor, and installs whatever that needs.

mod chromium;
mod conda;
mod scripts;
mod wasm;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use wasm::WasmTools;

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
    /// Build the page into dist/, for `candor serve`
    Page,
    /// Compare the backbones and optimisers with PyTorch's
    Reference,
    /// Time the metrics beside torchmetrics
    Bench,
    /// Lint the Python and shell scripts
    Scripts,
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Demo { port } => demo(port),
        Task::Check => check(),
        Task::Page => WasmTools::install().and_then(|tools| tools.build_page()),
        Task::Reference => scripts::compare_with_pytorch(),
        Task::Bench => scripts::bench(),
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

fn demo(port: Option<u16>) -> Result<()> {
    let tools = WasmTools::install()?;
    if !root().join("runs/default/bundle/manifest.json").exists() {
        run(&mut command("cargo run -p trainer"))?;
    }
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
    let tools = WasmTools::install()?;
    run(&mut command(
        "cargo clippy --locked --workspace --all-targets -- -D warnings",
    ))?;
    tools.clippy()?;
    tools.build_page()?;
    // Tests that need the page and a browser are ignored by a plain `cargo test`.
    let mut test = command("cargo test --locked --workspace --no-fail-fast -- --include-ignored");
    run(test.env("CHROME", browser))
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
