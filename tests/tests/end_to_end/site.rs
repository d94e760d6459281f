//! `candor site`, served as a plain host would: under a sub-path, with no special headers.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::pin::pin;
use std::thread::{self, JoinHandle};

use futures::channel::oneshot;
use futures::future::select;
use tower_http::services::ServeDir;

use crate::browser::{Page, WebGpu};
use crate::candor::{
    DEFAULT_RUN, TINY_RUN, binned, candor, copy_of_bundle, fail, predictions, succeed,
};
use crate::parity::assert_matches_predict;

const SUB_PATH: &str = "/school/year-9/";

struct Host {
    address: SocketAddr,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Host {
    fn start(site: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (address, (stop, stopped)) = (listener.local_addr().unwrap(), oneshot::channel());
        let router = axum::Router::new().nest_service(SUB_PATH, ServeDir::new(site));
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            runtime.unwrap().block_on(async {
                let serve =
                    axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router);
                select(pin!(serve.into_future()), stopped).await;
            });
        });
        Self {
            address,
            stop,
            thread,
        }
    }

    fn stop(self) {
        drop(self.stop);
        self.thread.join().unwrap();
    }
}

fn publish(runs: &[&Path], out: &Path) {
    succeed(candor().args(["site", "--out"]).arg(out).args(runs));
}

fn assert_answers_as(page: &Page, run: &Path) {
    page.upload(&run.join("bundle/example-1.png"));
    assert_matches_predict(page, run, &run.join("bundle/example-1.png"));
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_new_deployment_replaces_the_old_one_and_works_offline() {
    let site = tempfile::tempdir().unwrap();
    fs::write(site.path().join("CNAME"), "mine").unwrap();
    publish(&[&DEFAULT_RUN], site.path());
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "#/lessons",
    );
    page.find("offline", "");

    publish(&[&TINY_RUN], site.path());
    // The page, the service worker, .nojekyll, the two folders, and the user's own file.
    assert_eq!(fs::read_dir(site.path()).unwrap().count(), 6);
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
            .contains("WebGPU, the webcam and offline use are off")
    );
    page.assert_shows(
        "record",
        &binned(&predictions(&DEFAULT_RUN, "assessor"), 15),
        1e-12,
    );
    page.set("run", other.path().file_name().unwrap().to_str().unwrap());
    page.assert_shows(
        "record",
        &binned(&predictions(&TINY_RUN, "assessor"), 15),
        1e-12,
    );
    assert_answers_as(&page, &TINY_RUN);
    assert!(page.text("backend").contains("WebGPU needs HTTPS"));
    assert_eq!(page.count("[data-testid=webcam]"), 0);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn another_site_and_runs_of_one_name_are_refused() {
    let site = tempfile::tempdir().unwrap();
    fs::write(site.path().join("index.html"), "<h1>My blog</h1>").unwrap();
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
