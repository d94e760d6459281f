//! The browser that the tests drive.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{command, output, run, succeeds};

const ADVICE: &str = "the tests need Chromium or Chrome; install one, or set CHROME to its path";

const NAMES: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
];

/// Finds a browser, or installs Chromium where there is `apt-get`.
pub(crate) fn install() -> Result<PathBuf> {
    if find().is_none() && succeeds("apt-get --version") {
        let is_root = output(&mut command("id -u")).as_deref() == Some("0");
        let apt = if is_root { "apt-get" } else { "sudo apt-get" };
        for action in ["update", "install --yes chromium"] {
            let mut step = command(&format!("{apt} {action}"));
            run(step.env("DEBIAN_FRONTEND", "noninteractive")).context(ADVICE)?;
        }
    }
    find().context(ADVICE)
}

fn find() -> Option<PathBuf> {
    let chosen = std::env::var_os("CHROME").map(PathBuf::from);
    chosen.or_else(|| NAMES.iter().find_map(|name| which::which(name).ok()))
}
