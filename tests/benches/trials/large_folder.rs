//! How soon the next photo appears in a folder of 5,000, and whether memory grows.

use std::fs;
use std::path::{Path, PathBuf};

use image::imageops::FilterType;

use crate::browser::{Page, WebGpu};
use crate::candor::TINY_RUN;
use crate::folders::{photos, workplace};
use crate::memory;

const PHOTOS: usize = 5000;
/// So many different ones fill the folder, each under many names.
const LARGE_PHOTOS: usize = 50;

/// Presses a key after each pause, and counts the frames until another photo is in view and decoded.
const REVIEW: &str = "async (photos, pause) => {
    const frame = () => new Promise(requestAnimationFrame), frames = [];
    const shown = () => document.querySelector('.slide[aria-hidden=false] img');
    let longest = 0;
    while (frames.length < photos) {
        await new Promise(done => setTimeout(done, pause));
        const [before, start] = [shown().src, performance.now()];
        dispatchEvent(new KeyboardEvent('keydown', { key: '1' }));
        let count = 0;
        do { await frame(); count++ } while (shown()?.src == before || !shown()?.complete);
        frames.push(count);
        longest = Math.max(longest, performance.now() - start);
    }
    return `${frames.filter(count => count <= 2).length} of ${photos} within two frames, and the slowest in ${Math.round(longest)} ms`;
}";

pub(crate) fn time(trashnet: &Path) {
    let small = Vec::from_iter(photos(trashnet, 0).into_iter().map(|(file, _)| file));
    println!("Small photos, five a second");
    review(&small, "250, 200");

    let folder = workplace("large-photos");
    let enlarge = |file: &PathBuf| {
        let copy = folder.join(file.file_name().unwrap());
        let large = image::open(file)
            .unwrap()
            .resize_exact(4000, 3000, FilterType::Triangle);
        large.save(&copy).unwrap();
        copy
    };
    println!("Photos of 12 megapixels, two a second, while the model sorts");
    review(
        &Vec::from_iter(small[..LARGE_PHOTOS].iter().map(enlarge)),
        "100, 500",
    );
}

/// `pace` holds the arguments of [`REVIEW`].
fn review(files: &[PathBuf], pace: &str) {
    let inbox = workplace("large-folder");
    for (number, file) in files.iter().cycle().take(PHOTOS).enumerate() {
        let name = inbox.join(format!("{number}.jpg"));
        fs::hard_link(file, &name)
            .or_else(|_| fs::copy(file, &name).map(drop))
            .unwrap();
    }
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/review");
    page.choose("review-folder", &[&inbox]);
    let sorted = "document.querySelector('[data-testid=review-sorted]')?.dataset.done";
    page.until(&format!("{sorted} > 20"));
    for _ in 0..6 {
        let (frames, sorted) = (page.run(&format!("({REVIEW})({pace})")), page.run(sorted));
        println!(
            "  {frames}; {sorted} sorted; the tab has {} MB",
            memory::of_tab(&page, memory::NOW)
        );
    }
}
