//! Finds the data that some tests read. It is too large, or not ours, to keep in the repository.

use std::io::Write;
use std::path::PathBuf;

/// The path of `name` under `CANDOR_TEST_DATA`.
pub fn path(name: &str) -> Option<PathBuf> {
    Some(folder("CANDOR_TEST_DATA")?.join(name))
}

/// The folder that a variable names. Where it is unset, reports the test as skipped.
pub fn folder(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable).filter(|folder| !folder.is_empty());
    if folder.is_none() {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // Not `eprintln!`, which the test harness would swallow.
        writeln!(std::io::stderr(), "skipped {test}: {variable} is not set").ok();
    }
    folder.map(PathBuf::from)
}
