//! Programs from conda-forge, in folders under `target/tools`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{command, run, tools_folder};

pub(crate) fn programs(environment: &str) -> PathBuf {
    tools_folder().join(environment).join("bin")
}

/// Gives the folder of the environment's programs. It is made unless it has `program` already.
pub(crate) fn install(environment: &str, program: &str, packages: &str) -> Result<PathBuf> {
    if !programs(environment).join(program).exists() {
        let conda = ["micromamba", "mamba", "conda"]
            .into_iter()
            .find(|name| which::which(name).is_ok());
        let conda = conda
            .with_context(|| format!("installing {packages} needs micromamba, mamba or conda"))?;
        let create = format!(
            "{conda} create --yes --quiet --override-channels -c conda-forge {packages} --prefix"
        );
        run(command(&create).arg(tools_folder().join(environment)))?;
    }
    Ok(programs(environment))
}
