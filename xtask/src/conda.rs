//! Programs from conda-forge, in folders under `target/tools`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{root, run, tools_folder};

/// An environment's folders of programs. On Windows, conda spreads them over three.
pub(crate) fn folders(environment: &str) -> [PathBuf; 4] {
    let prefix = tools_folder().join(environment);
    ["bin", "", "Scripts", "Library/bin"].map(|folder| prefix.join(folder))
}

/// Gives the program's path. Its environment is made unless it has the program already.
pub(crate) fn install(environment: &str, program: &str, packages: &str) -> Result<PathBuf> {
    let path = std::env::join_paths(folders(environment))?;
    let find = || which::which_in(program, Some(&path), root());
    if find().is_err() {
        let conda = ["micromamba", "mamba", "conda"]
            .into_iter()
            .find_map(|name| which::which(name).ok());
        let conda = conda
            .with_context(|| format!("installing {packages} needs micromamba, mamba or conda"))?;
        let create =
            format!("create --yes --quiet --override-channels -c conda-forge {packages} --prefix");
        run(Command::new(conda)
            .args(create.split(' '))
            .arg(tools_folder().join(environment)))?;
    }
    find().with_context(|| format!("conda-forge's {packages} has no {program}"))
}
