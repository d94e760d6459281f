//! The browsers that the tests drive.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{command, run};
use crate::wasm::WasmTools;
use crate::{apt, conda};

const CHROMIUM: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
];

pub(crate) fn chromium() -> Result<PathBuf> {
    let chosen = std::env::var_os("CHROME").map(|path| Ok(path.into()));
    chosen
        .unwrap_or_else(|| apt::install(&CHROMIUM, "chromium"))
        .context("the tests need Chromium or Chrome; install one, or set CHROME to its path")
}

/// Takes the main paths through Firefox and WebKit.
pub(crate) fn check_others() -> Result<()> {
    const ADVICE: &str = "this check needs Linux, with Debian's packages firefox-esr, webkit2gtk-driver and xvfb or their like";
    let firefox = apt::install(&["firefox-esr", "firefox"], "firefox-esr").context(ADVICE)?;
    let webkit = apt::install(&["WebKitWebDriver"], "webkit2gtk-driver").context(ADVICE)?;
    apt::install(&["xvfb-run"], "xvfb xauth").context(ADVICE)?;
    let gecko = which::which("geckodriver")
        .or_else(|_| conda::install("geckodriver", "geckodriver", "geckodriver"))?;
    WasmTools::install()?.build_page()?;
    // WebKit has no headless mode, so it gets a screen in memory.
    let mut test = command(
        "xvfb-run --auto-servernum cargo test --locked --workspace --test browsers -- --ignored --nocapture --test-threads=1",
    );
    run(test.envs([
        ("FIREFOX", firefox),
        ("GECKODRIVER", gecko),
        ("WEBKIT_DRIVER", webkit),
    ]))
}
