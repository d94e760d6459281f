//! What `candor serve` gives out, and what it keeps to itself.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use crate::browser::Server;
use crate::candor::{TINY_RUN, copy_of_bundle};

const SECRET: &str = "not for the page";

/// The path is sent as it is, which a browser would not do.
fn get(address: &str, path: &str) -> String {
    get_with(address, path, "")
}

fn get_with(address: &str, path: &str, headers: &str) -> String {
    let host = address.trim_start_matches("http://").trim_end_matches('/');
    let mut connection = TcpStream::connect(host).unwrap();
    write!(connection, "GET {path} HTTP/1.0\r\n{headers}\r\n").unwrap();
    let mut response = Vec::new();
    connection.read_to_end(&mut response).unwrap();
    String::from_utf8_lossy(&response).into_owned()
}

fn run_folder(address: &str) -> String {
    let page = get(address, "/");
    let start = page.find("\"run-").unwrap() + 1;
    page[start..].split('/').next().unwrap().to_owned()
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn only_the_page_and_the_files_that_a_manifest_lists_are_served() {
    let run = copy_of_bundle(&TINY_RUN);
    for name in ["splits.csv", "bundle/notes.txt"] {
        fs::write(run.path().join(name), SECRET).unwrap();
    }
    let (_server, address) = Server::start(run.path());
    let folder = run_folder(&address);
    assert!(get(&address, &format!("/{folder}/manifest.json")).contains("format_version"));
    let absolute = run.path().join("splits.csv");
    for path in [
        "",
        "notes.txt",
        "../splits.csv",
        "%2e%2e/splits.csv",
        "..%2fsplits.csv",
        "..%5csplits.csv",
        "manifest.json/../notes.txt",
        absolute.to_str().unwrap(),
    ] {
        let response = get(&address, &format!("/{folder}/{path}"));
        assert!(response.starts_with("HTTP/1.0 404"), "{path}: {response}");
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_request_that_names_another_host_is_refused() {
    let (_server, address) = Server::start(&TINY_RUN);
    let photo = format!("/{}/example-1.png", run_folder(&address));
    for (host, status) in [
        ("localhost:9000", 200),
        ("127.0.0.1", 200),
        ("other.example", 403),
        ("localhost.other.example:8080", 403),
    ] {
        let response = get_with(&address, &photo, &format!("Host: {host}\r\n"));
        assert!(
            response.starts_with(&format!("HTTP/1.0 {status}")),
            "{host}"
        );
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_link_in_a_bundle_is_not_followed() {
    for name in ["manifest.json", "example-1.png"] {
        let run = copy_of_bundle(&TINY_RUN);
        let [secret, link] = [
            run.path().join("secret"),
            run.path().join("bundle").join(name),
        ];
        fs::write(&secret, SECRET).unwrap();
        fs::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(secret, link).unwrap();
        let (_server, address) = Server::start(run.path());
        let response = get(&address, &format!("/{}/{name}", run_folder(&address)));
        assert!(response.starts_with("HTTP/1.0") && !response.contains(SECRET));
        crate::candor::fail(
            crate::candor::predict(run.path()).arg("a.png"),
            &[name, "a link"],
        );
    }
}
