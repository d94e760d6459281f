//! One photo in the browser, and what must be downloaded first.

use std::path::Path;
use std::process::Command;

use crate::browser::{Page, WebGpu};
use crate::candor::{DEFAULT_RUN, DEMO_RUN, candor, succeed};
use crate::exported::write_runtime_page;
use crate::link::Link;
use crate::{ROUNDS, median, report};

const MEGABITS_A_SECOND: f64 = 20.0;

/// Lets `once()` repeat the page's last request for an answer, and has each worker report its use of WebGPU.
const SPY: &str = "
    const spy = `const counts = { dispatchWorkgroups: 0, mapAsync: 0, createComputePipeline: 0 }, post = postMessage;
        for (const kind of self.GPUDevice ? [GPUComputePassEncoder, GPUBuffer, GPUDevice] : [])
            for (const name in counts) {
                const call = kind.prototype[name];
                if (call) kind.prototype[name] = function (...all) { counts[name]++; return call.apply(this, all) };
            }
        const channel = new BroadcastChannel('gpu');
        self.postMessage = reply => { channel.postMessage(counts); post(reply) };`;
    window.counts = [];
    window.channel = new BroadcastChannel('gpu');
    channel.onmessage = event => counts.push(event.data);
    window.Worker = class extends Worker {
        constructor(url, options) {
            const script = `${spy} await import('${new URL(url, location)}')`;
            super(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })), options);
        }
        postMessage(request) {
            if (request.Classify) window.once = () => new Promise(done => { this.onmessage = done; super.postMessage(request) });
            super.postMessage(request);
        }
    }";

fn answered(run: &Path, webgpu: WebGpu, query: &str) -> Page {
    let page = Page::open(run, webgpu, "#/lessons");
    page.find("offline", "");
    page.reopen_with(query, SPY);
    page.upload(&run.join("bundle/example-1.png"));
    page.answer("example-1.png");
    page
}

/// Of the page's `once()`, in images a second.
fn speed(page: &Page) -> f64 {
    let times = page.run(
        "(async () => {
            const times = [];
            while (times.length < 31) { const start = performance.now(); await once(); times.push(performance.now() - start) }
            return JSON.stringify(times) })()",
    );
    1000.0 / median(serde_json::from_str(times.as_str().unwrap()).unwrap())
}

/// `run` and `onnx` hold the same network, whose input has this `side`.
pub(crate) fn compare(what: &str, run: &Path, runtime: &Path, onnx: &Path, side: usize) {
    let folder = onnx.parent().unwrap();
    write_runtime_page(runtime, folder);
    let host = Link::serve(folder, f64::INFINITY);
    let peer = Page::at(
        format!("http://127.0.0.1:{}/", host.port),
        WebGpu::Missing,
        "",
    );
    peer.until("window.ort");
    peer.run(&format!(
        "ort.env.wasm.numThreads = 1;
         const images = new ort.Tensor(Float32Array.from({{ length: 3 * {side} * {side} }}, Math.random), [1, 3, {side}, {side}]);
         ort.InferenceSession.create('{}').then(session => {{ window.once = () => session.run({{ images }}) }})",
        onnx.file_name().unwrap().display()
    ));
    let ours = answered(run, WebGpu::Missing, "?backend=cpu");
    let rounds = (0..ROUNDS).map(|_| [&ours, &peer].map(speed));
    report(what, rounds);
}

pub(crate) fn count_gpu_work() {
    let page = answered(&DEFAULT_RUN, WebGpu::Software, "?backend=webgpu");
    page.find("backend", "[data-backend=webgpu]");
    // It has replied that it listens, has loaded, has opened the photo, and has answered.
    page.until("counts.length == 4");
    let [dispatches, reads, shaders] = ["dispatchWorkgroups", "mapAsync", "createComputePipeline"]
        .map(|call| page.run(&format!("counts[3].{call} - counts[1].{call}")));
    println!(
        "The first photo on WebGPU: dispatches {dispatches}, read-backs {reads}, shaders compiled {shaders}."
    );
}

pub(crate) fn measure_downloads(brotli: &Path) {
    let site = tempfile::tempdir().unwrap();
    succeed(
        candor()
            .arg("site")
            .arg("--out")
            .arg(site.path())
            .arg(&*DEMO_RUN),
    );
    let visit = |view: &str, until: &str| {
        let link = Link::serve(site.path(), MEGABITS_A_SECOND);
        let page = Page::at(
            format!("http://127.0.0.1:{}/", link.port),
            WebGpu::Missing,
            view,
        );
        let seconds = page.run(&format!(
            "new Promise(function look(done) {{
                document.querySelector('{until}') ? done(performance.now() / 1000) : setTimeout(look, 5, done) }})"
        ));
        (seconds.as_f64().unwrap(), link.sent())
    };
    println!("A first visit at {MEGABITS_A_SECOND} Mbit/s, with gzip:");
    for (what, view, until) in [
        ("Compare shows its charts", "#/lab", "main .diagram .bin"),
        ("Lessons shows its list", "#/lessons", "main h2"),
        ("The first answer", "#/?example=1", "[data-testid=answer]"),
        (
            "The final answer",
            "#/?example=1",
            "[data-testid=answer][data-label]",
        ),
    ] {
        let (seconds, mut files) = visit(view, until);
        // That download has only just begun at the first answer.
        files.retain(|(name, _)| until.contains("data-label") || !name.contains("member-2"));
        let megabytes = |size: &dyn Fn(&(String, usize)) -> usize| {
            files.iter().map(size).sum::<usize>() as f64 / 1e6
        };
        let with_brotli = |(name, _): &(String, usize)| {
            let mut command = Command::new(brotli);
            command
                .arg("--stdout")
                .arg(site.path().join(name))
                .output()
                .unwrap()
                .stdout
                .len()
        };
        println!(
            "{what:24} after {seconds:4.1} s and {:5.2} MB, of which weights {:5.2}. Brotli would send {:5.2}",
            megabytes(&|&(_, size)| size),
            megabytes(&|(name, size)| size * usize::from(name.ends_with(".safetensors"))),
            megabytes(&with_brotli),
        );
    }
}
