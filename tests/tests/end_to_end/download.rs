//! The pretrained weights, against a hub on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use tempfile::TempDir;

use crate::candor::{TINY_RUN, candor, fail};

const NOT_FOUND: &str = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";

/// A training command with an empty cache, whose hub always gives this response.
fn train_with_hub(response: &'static str) -> (Command, TempDir) {
    let (command, folder, _) = train_with_logging_hub(response);
    (command, folder)
}

/// With each request that the hub got.
fn train_with_logging_hub(response: &'static str) -> (Command, TempDir, Receiver<String>) {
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
        .env("HF_HUB_CACHE", folder.path().join("hub"))
        .env_remove("HF_HUB_OFFLINE")
        .env_remove("HF_TOKEN")
        .current_dir(folder.path());
    let (log, requests) = mpsc::channel();
    thread::spawn(move || {
        for mut connection in hub.incoming().flatten() {
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            log.send(Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n"))
                .ok();
            connection.write_all(response.as_bytes()).ok();
        }
    });
    (command, folder, requests)
}

#[test]
fn it_asks_for_a_pinned_revision_with_the_users_token_and_then_for_main() {
    let (mut train, _folder, requests) = train_with_logging_hub(NOT_FOUND);
    fail(train.env("HF_TOKEN", "hf_made_up"), &["404"]);
    let [pinned, main] = <[String; 2]>::try_from(Vec::from_iter(requests.try_iter())).unwrap();
    assert!(
        pinned.contains("/resolve/491b427b") && pinned.contains("Bearer hf_made_up"),
        "{pinned}"
    );
    assert!(main.contains("/resolve/main/"));
}

#[test]
fn offline_mode_asks_nobody() {
    let (mut train, _folder, requests) = train_with_logging_hub(NOT_FOUND);
    fail(
        train.env("HF_HUB_OFFLINE", "1"),
        &["HF_HUB_OFFLINE", "--weights"],
    );
    assert_eq!(requests.try_iter().count(), 0);
}

#[test]
fn a_proxy_that_fails_is_named_without_its_password() {
    let (mut train, _folder) = train_with_hub(NOT_FOUND);
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    train.env("ALL_PROXY", format!("socks5://me:hidden@{closed}"));
    let output = train
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        message.contains(&format!("SOCKS5 proxy {closed}")) && !message.contains("hidden"),
        "{message}"
    );
}

#[test]
fn a_failed_download_says_how_to_name_a_file_and_keeps_nothing() {
    for (response, cause) in [
        (
            "HTTP/1.1 429 Busy\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n",
            "it failed 5 times in a row",
        ),
        (NOT_FOUND, "404"),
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
