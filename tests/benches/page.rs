//! How long the page takes to follow each slider, and how long it stalls during inference, as shares of a frame.
#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/end_to_end/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/end_to_end/candor.rs"]
mod candor;

use browser::{Page, WebGpu};

/// Each slider's view, its test id, and two values to sweep between.
const SLIDERS: [(&str, &str, [f64; 2]); 8] = [
    ("#/lab", "bins", [10.0, 20.0]),
    ("#/lab", "bins", [25.0, 30.0]),
    ("#/lab?show=ranking", "bins", [10.0, 20.0]),
    ("#/lab", "images", [7.0, 9.0]),
    ("#/lab?b=your-temperature", "temperature", [1.0, 3.0]),
    ("#/lab?b=your-average", "images", [7.0, 9.0]),
    ("#/lab?show=risk", "accept", [0.1, 0.9]),
    ("#/cascade", "threshold-1", [0.0, 0.5]),
];

/// The gaps between frames, in milliseconds.
fn frames(page: &Page, count: usize) -> Vec<f64> {
    sorted(page, &format!(
        "const gaps = []; let last = await frame();
         while (gaps.length < {count}) {{ const now = await frame(); gaps.push(now - last); last = now }}
         return gaps"
    ))
}

/// From the slider's event until the page is laid out anew, in milliseconds. The browser often paints within that time too.
fn redraws(page: &Page, id: &str, [low, high]: [f64; 2]) -> Vec<f64> {
    sorted(page, &format!(
        "const slider = document.querySelector('[data-testid={id}]'), times = [];
         // A run with fewer images has fewer stops.
         const excess = Math.max(0, {high} - slider.max);
         for (let step = 0; times.length < 100; step++) {{
             if (step > 1000) throw new Error('the slider does not move');
             await frame();
             const before = slider.value, picture = document.querySelector('main').innerHTML;
             slider.value = {low} - excess + ({high} - {low}) * (step * 0.618 % 1);
             if (slider.value == before) continue;
             const start = performance.now();
             slider.dispatchEvent(new Event('input', {{ bubbles: true }}));
             // The page updates itself in microtasks, which all run before this message arrives.
             await new Promise(done => {{ const {{ port1, port2 }} = new MessageChannel(); port1.onmessage = done; port2.postMessage(0) }});
             document.body.getBoundingClientRect();
             times.push(performance.now() - start);
             if (document.querySelector('main').innerHTML == picture) throw new Error('nothing was redrawn');
         }}
         return times"
    ))
}

fn sorted(page: &Page, body: &str) -> Vec<f64> {
    let json = page.run(&format!(
        "const frame = () => new Promise(requestAnimationFrame); (async () => {{ {body} }})().then(JSON.stringify)"
    ));
    let mut times: Vec<f64> = serde_json::from_str(json.as_str().unwrap()).unwrap();
    times.sort_by(f64::total_cmp);
    times
}

fn main() {
    let Some(run) = std::env::args()
        .nth(1)
        .filter(|argument| !argument.starts_with('-'))
    else {
        return println!("run `cargo xtask bench-page`");
    };
    let page = Page::open(run.as_ref(), WebGpu::Missing, "#/lab");
    page.find("offline", "");
    let frame = frames(&page, 60)[30];
    let images = page.run("document.querySelector('[data-testid=images]').ariaValueText");
    println!(
        "{} test images. An idle frame takes {frame:.1} ms, and times are shares of that.",
        images.as_str().unwrap()
    );
    println!("{:52}{:>8}{:>8}{:>8}", "", "median", "95%", "worst");
    let report = |what: &str, times: Vec<f64>| {
        let [median, high, worst] =
            [50, 95, 100].map(|percent| times[(times.len() - 1) * percent / 100] / frame);
        println!("{what:52}{median:8.2}{high:8.2}{worst:8.2}");
    };
    for (view, id, range) in SLIDERS {
        page.go(view);
        page.find(id, "");
        page.until("!document.querySelector('progress')");
        report(
            &format!("{id} from {} to {} in {view}", range[0], range[1]),
            redraws(&page, id, range),
        );
    }
    page.go("#/shift?sample=2000");
    page.find("backend", "");
    page.click("shift-run", "");
    report(
        "frames while the network runs on the CPU",
        frames(&page, 600),
    );
    page.find("shift-progress", "[data-running=true]");
}
