//! Programs from the system's own packages.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{command, output, run, succeeds};

/// Finds a program by one of its names. If there is none, it installs these packages where there is `apt-get`.
pub(crate) fn install(names: &[&str], packages: &str) -> Result<PathBuf> {
    let find = || names.iter().find_map(|name| which::which(name).ok());
    if find().is_none() && succeeds("apt-get --version") {
        let is_root = output(&mut command("id -u")).as_deref() == Some("0");
        let apt = if is_root { "apt-get" } else { "sudo apt-get" };
        for action in ["update", &format!("install --yes {packages}")] {
            run(command(&format!("{apt} {action}")).env("DEBIAN_FRONTEND", "noninteractive"))?;
        }
    }
    find().with_context(|| format!("{} is not installed", names[0]))
}
