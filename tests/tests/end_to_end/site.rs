//! `candor site`, served as a plain host would: under a sub-path, with no special headers.

use std::fs;
use std::path::Path;

use crate::browser::{Page, WebGpu};
use crate::candor::{
    DEFAULT_RUN, TINY_RUN, binned, bundled_predictions, candor, copy_of_bundle, fail,
};
use crate::host::{Host, SUB_PATH, publish};
use crate::parity::assert_matches_predict;

fn assert_answers_as(page: &Page, run: &Path) {
    page.upload(&run.join("bundle/example-1.png"));
    assert_matches_predict(page, run, &run.join("bundle/example-1.png"));
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_new_deployment_replaces_the_old_one_and_works_offline() {
    let site = tempfile::tempdir().unwrap();
    fs::write(site.path().join("CNAME"), "mine").unwrap();
    fs::create_dir(site.path().join("run-202501311200")).unwrap();
    publish(&[&DEFAULT_RUN], site.path());
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "#/lessons",
    );
    page.find("offline", "");

    publish(&[&TINY_RUN], site.path());
    // The page, the service worker, .nojekyll, the three folders, and the user's own file and folder.
    assert_eq!(fs::read_dir(site.path()).unwrap().count(), 11);
    // A tab that was open goes on with the whole of its own deployment, which the server has lost.
    page.go("#/");
    assert_answers_as(&page, &DEFAULT_RUN);
    page.reload();
    assert_answers_as(&page, &TINY_RUN);
    let version = "document.querySelector('meta[name=candor-version]').content";
    page.until(&format!(
        "(await caches.keys()).every(name => name.endsWith({version}))"
    ));
    assert_eq!(page.run("caches.keys().then(names => names.length)"), 1);

    host.stop();
    page.reload();
    assert_answers_as(&page, &TINY_RUN);
    page.go("#/lessons/heads");
    page.find("b-ece", "[data-value]");
    page.go("#/lab?show=mistakes");
    page.until("document.querySelector('.gallery img')?.naturalWidth");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn plain_http_works_on_the_cpu_and_says_what_is_off_and_runs_have_a_picker() {
    let (site, other) = (tempfile::tempdir().unwrap(), copy_of_bundle(&TINY_RUN));
    publish(&[&DEFAULT_RUN, other.path()], site.path());
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://classroom.test:{}{SUB_PATH}", host.address.port()),
        WebGpu::Software,
        "",
    );
    assert!(
        page.text("insecure")
            .contains("the graphics card, the webcam and offline use are off")
    );
    page.assert_shows(
        "record",
        &binned(&bundled_predictions(&DEFAULT_RUN, "assessor"), 15),
        1e-12,
    );
    page.set("run", other.path().file_name().unwrap().to_str().unwrap());
    page.assert_shows(
        "record",
        &binned(&bundled_predictions(&TINY_RUN, "assessor"), 15),
        1e-12,
    );
    assert_answers_as(&page, &TINY_RUN);
    assert!(
        page.unfolded("backend-reason")
            .contains("WebGPU needs HTTPS")
    );
    assert_eq!(page.count("[data-testid=webcam]"), 0);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn another_site_and_runs_of_one_name_are_refused() {
    let site = tempfile::tempdir().unwrap();
    fs::write(site.path().join("index.html"), "<h1>My blog on candor</h1>").unwrap();
    let command = || {
        let mut command = candor();
        command
            .args(["site", "--out"])
            .arg(site.path())
            .arg(&*TINY_RUN);
        command
    };
    fail(&mut command(), &["another site's index.html"]);
    fail(
        command().arg(&*DEFAULT_RUN),
        &["another run is called default"],
    );
    assert_eq!(fs::read_dir(site.path()).unwrap().count(), 1);
}
