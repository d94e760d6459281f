//! The CPU takes over wherever WebGPU cannot be trusted.

use crate::browser::{Page, WebGpu, data};
use crate::candor::TINY_RUN;
use crate::parity::assert_matches_predict;

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_cpu_runs_where_webgpu_is_missing_or_slow_and_the_page_says_why() {
    for (webgpu, query, reason) in [
        (WebGpu::Missing, "?backend=webgpu", "has no WebGPU"),
        (WebGpu::Software, "", "only emulated"),
        (WebGpu::Software, "?backend=cpu", "asks for it"),
    ] {
        let page = Page::open(&TINY_RUN, webgpu, query);
        assert_eq!(data(&page.find("backend", ""), "backend"), "cpu");
        assert!(page.text("backend").starts_with("Ready."));
        assert!(page.unfolded("backend-reason").contains(reason), "{reason}");
    }
}

/// Opens the page on software WebGPU, with `fault` run inside each worker before its own program.
fn open_with_faulty_gpu(query: &str, fault: &str) -> Page {
    let page = Page::open(&TINY_RUN, WebGpu::Software, "?backend=cpu");
    page.reopen_with(query,
        &format!(
            "const Real = Worker;
             Worker = function (url, options) {{
                 const source = `{fault}; await import('${{new URL(url, location)}}')`;
                 return new Real(URL.createObjectURL(new Blob([source], {{ type: 'text/javascript' }})), options);
             }}"
        ),
    );
    page
}

fn assert_the_cpu_takes_over(page: &Page, reason: &str) {
    let photo = TINY_RUN.join("bundle/example-1.png");
    page.upload(&photo);
    assert_matches_predict(page, &TINY_RUN, &photo);
    page.find("backend", "[data-backend=cpu]");
    let backend = page.unfolded("backend-reason");
    assert!(backend.contains(reason), "{backend}");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_gpu_that_silently_computes_wrong_values_fails_the_start_up_check() {
    let page = open_with_faulty_gpu(
        "?backend=webgpu",
        "GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {}",
    );
    assert_the_cpu_takes_over(&page, "WebGPU failed");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_worker_that_gets_no_memory_is_an_error_with_a_way_on() {
    let page = open_with_faulty_gpu(
        "?backend=webgpu",
        "WebAssembly.instantiateStreaming = () => { throw new RangeError('out of memory') }",
    );
    assert!(page.text("error").contains("lack of memory"));
    assert!(page.unfolded("cause").contains("out of memory"));
    page.find("error", " button");
    page.go("#/lab");
    page.find("a-ece", "[data-value]");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_gpu_that_is_lost_later_hands_over_to_the_cpu() {
    let page = open_with_faulty_gpu("?backend=webgpu", "const request = GPUAdapter.prototype.requestDevice; let device;
         GPUAdapter.prototype.requestDevice = async function (options) { return device = await request.call(this, options) };
         addEventListener('message', event => event.data.Classify && device?.destroy())",
    );
    page.find("backend", "[data-backend=webgpu]");
    assert_the_cpu_takes_over(&page, "WebGPU failed");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_gpu_that_proves_slower_than_the_cpu_is_not_used() {
    // It claims to be real hardware, and is as slow to read back as Firefox.
    let page = open_with_faulty_gpu(
        "?fastest",
        "Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', { get: () => false });
         const map = GPUBuffer.prototype.mapAsync;
         GPUBuffer.prototype.mapAsync = async function (...all) { await map.apply(this, all); await new Promise(done => setTimeout(done, 100)) }",
    );
    assert_the_cpu_takes_over(&page, "proved faster");
}
