//! What is downloaded, and what happens when the connection breaks meanwhile.

use std::time::Duration;

use headless_chrome::util::Wait;

use crate::browser::{Page, WebGpu};
use crate::candor::{DEMO_RUN, TINY_RUN};
use crate::host::{Host, SUB_PATH, publish};
use crate::link::Link;
use crate::parity::assert_matches_predict;
use crate::plain_words::assert_plain;

const PICTURES_ARE_THERE: &str =
    "[...document.querySelectorAll('main img')].every(picture => picture.naturalWidth)";

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn every_download_waits_for_the_connection_and_goes_on() {
    let site = tempfile::tempdir().unwrap();
    publish(&[&TINY_RUN], site.path());
    let host = Host::start(site.path());
    // The offline copy needs the lessons too, so it stays incomplete until the end.
    host.cut(&["lessons", "worker_bg", "backbone", "example-", "sheet"]);
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "",
    );
    let photo = TINY_RUN.join("bundle/example-1.png");
    page.upload(&photo);
    page.assert_says("The photo is waiting");
    page.assert_says("Check your connection");
    page.assert_in_view("[data-testid=connection]");
    assert_plain(&page);
    assert_eq!(page.count("[data-testid=error]"), 0);

    host.cut(&["lessons", "worker_bg", "example-", "sheet"]);
    page.click("retry", "");
    page.assert_says("Starting the model");
    host.cut(&["lessons", "example-", "sheet"]);
    assert_matches_predict(&page, &TINY_RUN, &photo);

    page.go("#/?example=2");
    page.assert_says("Looking at the photo");
    host.cut(&["lessons", "sheet"]);
    page.answer("example-2.png");
    page.until(PICTURES_ARE_THERE);

    page.go("#/lessons/quiz");
    page.find("question", " img");
    page.find("connection", "");
    assert_eq!(page.run(PICTURES_ARE_THERE), false);
    host.cut(&["lessons"]);
    page.until(PICTURES_ARE_THERE);
    page.until("!document.querySelector('[data-testid=connection]')");

    Wait::with_timeout(Duration::from_secs(300))
        .until(|| host.was_asked_for("lessons").then_some(()))
        .unwrap();
    assert_eq!(page.count("[data-testid=offline]"), 0);
    host.cut(&[]);
    page.find("offline", "");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn at_most_a_megabyte_arrives_before_two_methods_can_be_compared() {
    let site = tempfile::tempdir().unwrap();
    publish(&[&DEMO_RUN], site.path());
    let link = Link::serve(site.path(), f64::INFINITY);
    let page = Page::at(
        format!("http://127.0.0.1:{}/", link.port),
        WebGpu::Missing,
        "#/lab",
    );
    page.find("b-ece", "[data-value]");
    // The offline copy follows, by requests that are not the page's own.
    let asked_for =
        page.run("performance.getEntriesByType('resource').map(entry => entry.name).join(' ')");
    let mut files = link.sent();
    files.retain(|(name, _)| name == "index.html" || asked_for.as_str().unwrap().contains(name));
    files.sort();
    files.dedup();
    let bytes: usize = files.iter().map(|(_, size)| size).sum();
    assert!(
        (500_000..=1_000_000).contains(&bytes),
        "{bytes} bytes: {files:#?}"
    );
}
