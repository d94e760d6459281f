//! `candor completions`: a script that completes commands and flags in a shell.

use std::io::{Write, stdout};

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(&self, mut command: Command) -> Result<()> {
        // Into memory first, since the generator panics at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "candor", &mut script);
        Ok(stdout().write_all(&script)?)
    }
}
