//! A small archive to copy to a machine that has a GPU: the program, a script and a study.

use std::fs;

use anyhow::{Result, ensure};

use crate::dist::{add_program, archive, new_folder};
use crate::shell::root;

pub(crate) fn pack() -> Result<()> {
    ensure!(
        cfg!(target_os = "linux"),
        "the kit's script is for Linux. Here, run `cargo run -p trainer --features gpu -- check-gpu`"
    );
    let folder = new_folder("candor-gpu-kit")?;
    // A target folder of its own keeps the everyday build of Burn.
    add_program(&folder, "gpu", "target/gpu")?;
    for (file, name) in [
        ("xtask/gpu-kit.sh", "run.sh"),
        ("studies/resnet18.toml", "resnet18.toml"),
    ] {
        fs::copy(root().join(file), folder.join(name))?;
    }
    let archive = archive(&folder)?;
    println!(
        "The kit is {}, of {} MB. Unpack it on the other machine, and run candor-gpu-kit/run.sh",
        archive.display(),
        fs::metadata(&archive)?.len().div_ceil(1_000_000)
    );
    Ok(())
}
