//! The same command goes on where it stopped, and repeats no finished work.

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::candor::{read_json, tiny};

fn log_of(mut command: Command) -> String {
    let output = command.output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    log
}

#[test]
fn a_killed_run_resumes_and_ends_as_an_unbroken_one() {
    let [unbroken, killed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let settings = [
        "base.epochs=6",
        "base.augmentation=[crop, flip]",
        "heads.count=1",
    ];
    let mut child = tiny(killed.path(), &settings)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !killed.path().join("cache/training-the-base-model").exists() {
        assert!(
            child.try_wait().unwrap().is_none(),
            "it ended without a checkpoint"
        );
        sleep(Duration::from_millis(10));
    }
    child.kill().and_then(|()| child.wait()).unwrap();

    assert!(log_of(tiny(killed.path(), &settings)).contains("resumes after epoch"));
    log_of(tiny(unbroken.path(), &settings));
    let [unbroken, killed] =
        [unbroken, killed].map(|run| read_json(&run.path().join("bundle/manifest.json")));
    assert_eq!(killed, unbroken);
}

#[test]
fn only_stages_whose_inputs_changed_are_trained_again() {
    let run = tempfile::tempdir().unwrap();
    let trained = |settings: &[&str]| {
        let log = log_of(tiny(run.path(), settings));
        let fits = log
            .lines()
            .filter(|line| line.starts_with("Training") && line.contains("done in"));
        Vec::from_iter(fits.map(|line| line[..38].trim().replace("Training ", "")))
    };
    assert_eq!(trained(&["heads.count=1"]).len(), 9);
    assert_eq!(
        trained(&["heads.count=1", "cascade.consensus=last"]),
        [""; 0]
    );
    assert_eq!(
        trained(&["heads.count=2"]),
        [
            "head 2",
            "metamodel sl",
            "metamodel dl",
            "metamodel dll",
            "metamodel slpc"
        ]
    );
}

/// A limit on a file's size stands in for the disk's.
#[cfg(unix)]
#[test]
fn a_failed_write_is_named_and_leaves_the_earlier_run_as_it_was() {
    let run = crate::candor::copy_of_bundle(&crate::candor::TINY_RUN);
    let manifest = || read_json(&run.path().join("bundle/manifest.json"));
    let (before, train) = (manifest(), tiny(run.path(), &["heads.count=1"]));
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 10000; exec \"$@\"", "sh"]);
    limited.arg(train.get_program()).args(train.get_args());
    crate::candor::fail(
        &mut limited,
        &["cannot write", "training-the-base-model", "File too large"],
    );
    assert_eq!(manifest(), before);
    log_of(train);
    assert_ne!(manifest(), before);
}
