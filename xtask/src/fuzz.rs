//! Coverage-guided fuzzing. Only our own crates are instrumented, so Burn is not built again.

use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::shell::{command, root, run};

/// The variable that is set while Cargo calls xtask in place of rustc.
const WRAPPING: &str = "CANDOR_INSTRUMENT";
const INSTRUMENTED: [&str; 6] = [
    "candor_bundle",
    "candor_calibration",
    "candor_images",
    "candor_page_core",
    "trainer",
    "candor_fuzz",
];
const COVERAGE: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
];

/// What it learns stays in `target/fuzz`, and so does any input that fails.
pub(crate) fn run_for(target: &str, seconds: u32) -> Result<()> {
    let seeds = root().join("tests/fuzz/seeds").join(target);
    ensure!(seeds.is_dir(), "there is no folder {}", seeds.display());
    let corpus = root().join("target/fuzz").join(target);
    fs::create_dir_all(&corpus)?;
    let mut fuzz = command(
        "cargo run --locked -p candor-fuzz --features libfuzzer -- -timeout=10 -close_fd_mask=2",
    );
    fuzz.env("RUSTC_WORKSPACE_WRAPPER", env::current_exe()?)
        .env(WRAPPING, "")
        .env("CANDOR_FUZZ_TARGET", target)
        .arg(format!("-max_total_time={seconds}"))
        .arg(format!("-artifact_prefix=target/fuzz/{target}-"));
    run(fuzz.args([corpus, seeds]))
}

/// Nothing, unless Cargo has called xtask to compile a crate.
pub(crate) fn stand_in_for_rustc() -> Option<Result<()>> {
    env::var_os(WRAPPING)?;
    let mut words = env::args_os().skip(1);
    let mut rustc = Command::new(words.next()?);
    rustc.args(words);
    if env::var("CARGO_CRATE_NAME").is_ok_and(|name| INSTRUMENTED.contains(&&*name)) {
        rustc
            .args(COVERAGE)
            .args(["-Cdebug-assertions", "-Coverflow-checks"]);
    }
    let compile = |mut rustc: Command| {
        ensure!(rustc.status()?.success(), "rustc failed");
        Ok(())
    };
    Some(compile(rustc))
}
