//! The tools that build the page. What is missing goes under `target/tools`, except rustup's target.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::conda;
use crate::shell::{command, output, root, run, tools_folder, with_clippy};

const TARGET: &str = "wasm32-unknown-unknown";
/// Trunk 0.22 needs a newer compiler than ours.
const TRUNK: &str = "0.21.14";
/// Trunk's locked libdeflate uses an AVX-512 attribute that GCC 16 has dropped. These leave that code out.
const WITHOUT_AVX512: &str = "-DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_AVX512VNNI -DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_VPCLMULQDQ";
/// The version of Rust for machines whose own cannot get the wasm target.
const CONDA_RUST: &str = "1.96.0";

pub(crate) struct WasmTools {
    /// Our own tools' folders, then the user's `PATH`.
    path: std::ffi::OsString,
}

impl WasmTools {
    pub(crate) fn install() -> Result<Self> {
        let own = [tools_folder().join("bin")].into_iter();
        let own = own.chain(
            ["rust", "trunk", "binaryen"]
                .into_iter()
                .flat_map(conda::folders),
        );
        let users = env::var_os("PATH").unwrap_or_default();
        let tools = Self {
            path: env::join_paths(own.chain(env::split_paths(&users)))?,
        };
        if !tools.has_target() {
            run(&mut command(&format!("rustup target add {TARGET}")))
                .or_else(|_| install_from_conda())?;
        }
        if !tools.has("trunk", TRUNK) {
            // A ready-made one saves five minutes of compiling.
            if conda::install("trunk", "trunk", &format!("trunk={TRUNK}")).is_err() {
                let mut install = cargo_install(&format!("trunk --version {TRUNK} --locked"));
                let flags = env::var("CFLAGS").unwrap_or_default();
                run(install.env("CFLAGS", format!("{flags} {WITHOUT_AVX512}")))?;
            }
        }
        // Where there is no conda, Trunk downloads it.
        if output(&mut tools.command("wasm-opt --version")).is_none() {
            conda::install("binaryen", "wasm-opt", "binaryen").ok();
        }
        // The tool and the library must be of exactly the same version.
        let bindgen = locked_version("wasm-bindgen")?;
        if !tools.has("wasm-bindgen", &bindgen) {
            run(&mut cargo_install(&format!(
                "wasm-bindgen-cli --version {bindgen} --bin wasm-bindgen --no-default-features"
            )))?;
        }
        Ok(tools)
    }

    pub(crate) fn build_page(&self) -> Result<()> {
        run(&mut self.trunk())
    }

    pub(crate) fn build_and_lint_page(&self) -> Result<()> {
        run(with_clippy(&mut self.trunk()))
    }

    fn trunk(&self) -> Command {
        eprintln!("Building the page. The first time takes about 10 minutes on two cores.");
        self.command("trunk build --locked --skip-version-check")
    }

    fn command(&self, line: &str) -> Command {
        let mut command = command(line);
        // A folder of its own, since a second compiler would invalidate the native build.
        command.env("CARGO_TARGET_DIR", root().join("target/wasm"));
        command.env("PATH", &self.path).env_remove("CARGO");
        // Trunk refuses the usual NO_COLOR=1.
        if env::var_os("NO_COLOR").is_some() {
            command.env("NO_COLOR", "true");
        }
        command
    }

    fn has_target(&self) -> bool {
        let libraries =
            output(&mut self.command(&format!("rustc --print target-libdir --target {TARGET}")));
        libraries.is_some_and(|folder| Path::new(&folder).is_dir())
    }

    fn has(&self, tool: &str, version: &str) -> bool {
        let found = output(&mut self.command(&format!("{tool} --version")));
        found.is_some_and(|line| line.split(' ').any(|word| word == version))
    }
}

fn install_from_conda() -> Result<()> {
    eprintln!(
        "rustup could not add the wasm target, so a toolchain that has it comes from conda-forge."
    );
    let packages = format!("rust={CONDA_RUST} rust-std-{TARGET}={CONDA_RUST}");
    conda::install("rust", "rustc", &packages)
        .map(drop)
        .with_context(|| format!("cannot add Rust's {TARGET} target"))
}

/// Unoptimised, because compiling a tool takes far longer than running it.
fn cargo_install(package: &str) -> Command {
    let mut install = command(&format!("cargo install {package} --debug --root"));
    install
        .arg(tools_folder())
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    install
}

fn locked_version(package: &str) -> Result<String> {
    let lock: toml::Table = fs::read_to_string(root().join("Cargo.lock"))?.parse()?;
    let find = || {
        let mut packages = lock.get("package")?.as_array()?.iter();
        let entry = packages.find(|entry| entry["name"].as_str() == Some(package))?;
        entry["version"].as_str().map(str::to_owned)
    };
    find().with_context(|| format!("Cargo.lock does not list {package}"))
}
