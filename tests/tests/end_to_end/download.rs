//! The pretrained weights, against a hub on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use crate::candor::{TINY_RUN, candor, fail};

/// A training command with an empty cache, whose hub gives this response once.
fn train_with_hub(response: &'static str) -> (Command, TempDir) {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut command = candor();
    command
        .env(
            "HF_ENDPOINT",
            format!("http://{}", hub.local_addr().unwrap()),
        )
        .env("NO_PROXY", "127.0.0.1")
        .env("CANDOR_CACHE_DIR", folder.path().join("weights"))
        .current_dir(folder.path());
    thread::spawn(move || {
        let (mut connection, _) = hub.accept().unwrap();
        BufReader::new(&connection)
            .lines()
            .map(Result::unwrap)
            .find(String::is_empty);
        connection.write_all(response.as_bytes()).unwrap();
    });
    (command, folder)
}

#[test]
fn a_failed_download_says_how_to_name_a_file_and_keeps_nothing() {
    for (response, cause) in [
        ("", "could not download"),
        ("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
        (
            "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nlogin",
            "wrong checksum",
        ),
        (
            "HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\ncut",
            "could not download",
        ),
    ] {
        let (mut train, folder) = train_with_hub(response);
        fail(&mut train, &[cause, "timm/resnet18.a1_in1k", "--weights"]);
        assert!(!folder.path().join("weights").exists());
    }
}

#[test]
fn a_named_file_that_is_no_resnet_is_refused() {
    let (mut train, folder) = train_with_hub("");
    fs::write(folder.path().join("model.bin"), "a pickle").unwrap();
    fail(
        train.args(["--weights", "model.bin"]),
        &["model.bin", "not a whole safetensors file"],
    );
    let heads = TINY_RUN.join("bundle/ensemble.safetensors");
    let (mut train, _folder) = train_with_hub("");
    fail(
        train.arg("--weights").arg(heads),
        &["ensemble.safetensors", "has no weights for"],
    );
}
