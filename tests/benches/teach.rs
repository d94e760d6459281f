//! Teaching in the browser beside the trainer, on 300 photos of TrashNet.
#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/end_to_end/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/end_to_end/candor.rs"]
mod candor;
#[allow(dead_code, reason = "another benchmark uses the rest")]
#[path = "trials/memory.rs"]
mod memory;
#[allow(dead_code, reason = "another benchmark uses the rest")]
#[path = "trials/results.rs"]
mod results;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use browser::{Page, WebGpu};
use candor::{TINY_RUN, candor, json_lines, predict, succeed};
use candor_calibration::order::shuffled;
use serde_json::Value;

/// The three that look most alike, and the other three.
const TRIOS: [[&str; 3]; 2] = [
    ["glass", "metal", "plastic"],
    ["cardboard", "paper", "trash"],
];
const OF_EACH: usize = 100;
const MANY: usize = 3000;

const WATCH_FRAMES: &str = "window.frames_ms = []; let last = performance.now();
    const frame = now => { frames_ms.push(now - last); last = now; requestAnimationFrame(frame) }; requestAnimationFrame(frame)";

/// In a random order.
fn photos(class: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(
        fs::read_dir(class)
            .unwrap()
            .map(|file| file.unwrap().path()),
    );
    files.sort();
    shuffled(files.len(), 0)
        .into_iter()
        .map(|file| files[file].clone())
        .collect()
}

/// Copies the photos to which `place` gives a folder, by their positions in their class.
fn arrange(data: &Path, classes: [&str; 3], place: impl Fn(usize) -> Option<PathBuf>) {
    for class in classes {
        for (position, photo) in photos(&data.join(class)).iter().enumerate() {
            if let Some(folder) = place(position).map(|folder| folder.join(class)) {
                fs::create_dir_all(&folder).unwrap();
                fs::copy(photo, folder.join(photo.file_name().unwrap())).unwrap();
            }
        }
    }
}

fn teach(folder: &Path) -> (Page, f64) {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    page.tab
        .set_default_timeout(std::time::Duration::from_secs(3600));
    page.find("class", "");
    page.run(WATCH_FRAMES);
    let start = Instant::now();
    page.choose("teach-folder", &[folder]);
    let ((accuracy, tested), seconds) = (page.taught(), start.elapsed().as_secs_f64());
    let frames = page.run("`${(100 * frames_ms.filter(ms => ms < 20).length / frames_ms.length).toFixed(1)}% of frames on time, the longest ${Math.max(...frames_ms).toFixed()} ms`");
    println!(
        "  Page: {:.1}% of {tested} held out, in {seconds:.0} s; {frames}",
        accuracy * 100.0
    );
    println!("  {}", page.text("abstention"));
    (page, seconds)
}

/// Trains on `photos/`, and tries the model on `others/`. Gives the seconds that training took.
fn train(folder: &Path) -> f64 {
    let (run, start) = (folder.join("runs/default"), Instant::now());
    succeed(candor().arg("--data=photos").current_dir(folder));
    let seconds = start.elapsed().as_secs_f64();
    let results = results::results(&run);
    println!(
        "  Trainer: {:.1}% of {} held out, in {seconds:.0} s",
        results::accuracy(&results) * 100.0,
        results::recommended(&results)["rows"]
    );
    evaluate("Its model", &run, &folder.join("others"));
    seconds
}

fn evaluate(who: &str, model: &Path, data: &Path) {
    let output = succeed(
        candor()
            .args(["evaluate", "--json", "--model"])
            .arg(model)
            .arg("--data")
            .arg(data),
    );
    let found = &json_lines(&output)[0];
    let percent = |figure: &Value| {
        figure
            .as_f64()
            .map_or("none".to_owned(), |share| format!("{:.1}%", share * 100.0))
    };
    let [accuracy, ece, accepted, error] = [
        &found["accuracy"],
        &found["ece"],
        &found["abstention"]["coverage"],
        &found["abstention"]["error"],
    ]
    .map(percent);
    println!(
        "  {who} on {} other photos: {accuracy} right, ECE {ece}; accepted {accepted}, of which {error} wrong",
        found["rows"]
    );
}

fn compare(data: &Path, classes: [&str; 3]) {
    println!("{}", classes.join(", "));
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    arrange(data, classes, |photo| {
        Some(at(if photo < OF_EACH { "photos" } else { "others" }))
    });
    let (page, ours) = teach(&at("photos"));
    fs::write(at("model.zip"), page.download("export").1).unwrap();
    drop(page);

    evaluate("Its model", &at("model.zip"), &at("others"));
    let seconds = train(scratch.path());
    println!(
        "  The page takes {:.2} times as long as the trainer",
        ours / seconds
    );
    let flagged = |images: &[PathBuf]| {
        let lines = json_lines(&succeed(predict(&at("model.zip")).args(images)));
        let flagged = lines.iter().filter(|line| line["none_of_these"] == true);
        format!("{} of {}", flagged.count(), lines.len())
    };
    let foreign = data.with_file_name("tiny-imagenet-200").join("val/images");
    println!(
        "  None of these: {} other photos, and {} of Tiny ImageNet",
        flagged(&[at("others")]),
        flagged(&photos(&foreign)[..200])
    );
}

/// All of TrashNet, and enough of it mirrored.
fn many(data: &Path) {
    println!("{MANY} photos");
    let folder = tempfile::Builder::new().prefix("photos").tempdir().unwrap();
    TRIOS
        .into_iter()
        .for_each(|classes| arrange(data, classes, |_| Some(folder.path().to_owned())));
    let all = TRIOS
        .as_flattened()
        .iter()
        .flat_map(|class| photos(&folder.path().join(class)));
    let all = Vec::from_iter(all);
    for photo in shuffled(all.len(), 0)
        .into_iter()
        .take(MANY - all.len())
        .map(|photo| &all[photo])
    {
        image::open(photo)
            .unwrap()
            .fliph()
            .save(photo.with_extension("mirrored.jpg"))
            .unwrap();
    }
    let (page, _) = teach(folder.path());
    println!(
        "  The tab's peak memory: {} MB",
        memory::of_tab(&page, memory::PEAK)
    );
}

fn main() {
    let Some(data) = candor_test_support::path("trashnet")
        .filter(|_| std::env::args().any(|argument| argument == "teach"))
    else {
        return println!("run `cargo xtask bench teach`, with CANDOR_TEST_DATA set");
    };
    TRIOS
        .into_iter()
        .for_each(|classes| compare(&data, classes));
    many(&data);
}
