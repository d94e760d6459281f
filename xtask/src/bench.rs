//! The benchmarks, and the peers that they install.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::shell::{command, run};
use crate::wasm::WasmTools;
use crate::{browsers, npm, python, scripts};

const ONNX_RUNTIME_WEB: &str = "1.31.1";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Part {
    Native,
    Resnext,
    Web,
    Dinov2,
    Metrics,
    /// Only if it is named, since it needs TrashNet
    Teach,
    /// Only if it is named, since it needs TrashNet
    Cascade,
    /// Only if it is named, since it needs TrashNet
    Export,
    /// Only if it is named, since it needs the published predictions
    Calibrators,
    /// Only if it is named. How often 80 photos a class certify a target
    FewPhotos,
    /// Only if it is named. How many changed labels of TrashNet are found
    WrongLabels,
    /// Only if it is named. Grey copies of TrashNet in 8 bits and in 16
    SixteenBits,
    /// Only if it is named. Rounds of review on TrashNet, beside labelling at random
    ReviewRounds,
    /// Only if it is named. How often drift is reported on TrashNet
    ReviewDrift,
    /// Only if it is named. The page's Review on 5,000 photos
    ReviewFolder,
}

pub(crate) fn beside_peers(part: Option<Part>) -> Result<()> {
    let name = part.and_then(|part| part.to_possible_value());
    let name = name.as_ref().map(PossibleValue::get_name);
    match part {
        Some(Part::Teach) => return in_browser("teach", "teach"),
        Some(Part::Cascade) => return run(bench("speed").arg("cascade")),
        Some(Part::Calibrators) => return python::bench_calibrators(),
        Some(
            Part::FewPhotos
            | Part::WrongLabels
            | Part::SixteenBits
            | Part::ReviewRounds
            | Part::ReviewDrift,
        ) => {
            return run(bench("trials").args(name));
        }
        Some(Part::ReviewFolder) => return in_browser("trials", "review-folder"),
        _ => {}
    }
    if part == Some(Part::Export) {
        let (python, browser) = (scripts::python_with_onnx_runtime()?, browsers::chromium()?);
        WasmTools::install()?.build_page()?;
        return run(bench("speed")
            .arg("export")
            .env("CANDOR_ORT_PYTHON", python)
            .env("CHROME", browser));
    }
    if part != Some(Part::Metrics) {
        let mut bench = bench("speed");
        bench.env("CANDOR_PYTHON", scripts::python()?);
        bench.env("CANDOR_ORT_WEB", onnx_runtime_web()?);
        if !matches!(part, Some(Part::Native | Part::Resnext)) {
            bench.env("CHROME", browsers::chromium()?);
            WasmTools::install()?.build_page()?;
        }
        run(bench.args(name))?;
    }
    match part {
        None | Some(Part::Metrics) => scripts::bench_metrics(),
        Some(_) => Ok(()),
    }
}

pub(crate) fn onnx_runtime_web() -> Result<PathBuf> {
    npm::install("onnxruntime-web", ONNX_RUNTIME_WEB)
}

pub(crate) fn in_browser(name: &str, argument: impl AsRef<OsStr>) -> Result<()> {
    let browser = browsers::chromium()?;
    WasmTools::install()?.build_page()?;
    run(bench(name).arg(argument).env("CHROME", browser))
}

/// `cargo bench` would build Burn again, in another profile than the one that users run.
fn bench(name: &str) -> Command {
    command(&format!(
        "cargo test --locked --workspace --bench {name} --"
    ))
}
