//! Packages from npm, in folders under `target/tools`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::conda;
use crate::shell::{root, run, tools_folder};

/// Gives the package's own folder.
pub(crate) fn install(package: &str, version: &str) -> Result<PathBuf> {
    let prefix = tools_folder().join(format!("npm/{package}-{version}"));
    let folder = prefix.join("node_modules").join(package);
    if !folder.exists() {
        let options = "install --no-save --no-audit --no-fund --ignore-scripts --prefix".split(' ');
        run(node("npm")?
            .args(options)
            .arg(prefix)
            .arg(format!("{package}@{version}")))?;
    }
    Ok(folder)
}

/// One of Node.js's programs: the user's own, or else conda-forge's.
pub(crate) fn node(program: &str) -> Result<Command> {
    let mut path = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    if which::which("npm").is_err() {
        conda::install("node", "npm", "nodejs")?;
        path.splice(..0, conda::folders("node"));
    }
    let path = env::join_paths(path)?;
    let mut command = Command::new(which::which_in(program, Some(&path), root())?);
    command.env("PATH", path).current_dir(root());
    Ok(command)
}
