//! How every command behaves in a shell.

use std::process::Command;

use crate::candor::{TINY_RUN, candor, succeed};

fn each_kind_of_output() -> [Command; 8] {
    [
        "--help",
        "completions bash",
        "predict --model . bundle/example-1.png",
        "predict --model . --csv bundle/example-1.png",
        "predict --model . --json bundle/example-1.png",
        "score predictions/base.csv",
        "calibrate --fit predictions/sl.csv --apply predictions/base.csv --json",
        "cascade --threshold 0.2 predictions/sl.csv predictions/base.csv",
    ]
    .map(|line| {
        let mut command = candor();
        command.args(line.split(' ')).current_dir(&*TINY_RUN);
        command.env_remove("CLICOLOR_FORCE");
        command
    })
}

#[test]
fn a_pipe_gets_no_colours_and_may_be_closed() {
    for mut command in each_kind_of_output() {
        let output = command.output().unwrap();
        assert!(
            output.status.success() && !output.stdout.is_empty(),
            "{command:?}"
        );
        assert!(
            ![output.stdout, output.stderr].concat().contains(&0x1b),
            "{command:?}"
        );

        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        succeed(command.stdout(writer));
    }
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    assert!(succeed(candor().args(["predict", "--help"])).contains("candor predict photo.jpg"));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            succeed(candor().args(["completions", shell])).contains("coverage"),
            "{shell}"
        );
    }
}
