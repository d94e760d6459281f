//! Finds the real data that some tests read. It is too large, and not ours, to keep in the repository.

use std::io::Write;
use std::path::PathBuf;

/// The path of `name` under `CANDOR_TEST_DATA`. Where that is unset, reports the test as skipped.
pub fn path(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("CANDOR_TEST_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // Not `eprintln!`, which the test harness would swallow.
        writeln!(
            std::io::stderr(),
            "skipped {test}: CANDOR_TEST_DATA is not set"
        )
        .ok();
    }
    Some(PathBuf::from(folder?).join(name))
}
