//! How soon the next photo appears in a folder of 5,000, and whether memory grows.

use std::fs;
use std::path::Path;

use crate::browser::{Page, WebGpu};
use crate::candor::TINY_RUN;
use crate::{memory, photos, workplace};

const PHOTOS: usize = 5000;

/// Presses a key five times a second, and counts the frames until another photo is in view and decoded.
const REVIEW: &str = "(async () => {
    const frame = () => new Promise(requestAnimationFrame), frames = [];
    const shown = () => document.querySelector('.slide[aria-hidden=false] img');
    while (frames.length < 250) {
        await new Promise(done => setTimeout(done, 200));
        const before = shown().src;
        dispatchEvent(new KeyboardEvent('keydown', { key: '1' }));
        let count = 0;
        do { await frame(); count++ } while (shown()?.src == before || !shown()?.complete);
        frames.push(count);
    }
    return `${frames.filter(count => count <= 2).length} of 250 within two frames, and the slowest in ${Math.max(...frames)}`;
})()";

pub(crate) fn time(trashnet: &Path) {
    let (inbox, all) = (workplace("large-folder"), photos(trashnet, 0));
    for (number, (file, _)) in all.iter().cycle().take(PHOTOS).enumerate() {
        fs::copy(file, inbox.join(format!("{number}.jpg"))).unwrap();
    }
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/review");
    page.choose("review-folder", &[&inbox]);
    let sorted = "document.querySelector('[data-testid=review-sorted]')?.dataset.done";
    page.until(&format!("{sorted} > 20"));
    for _ in 0..6 {
        let (frames, sorted) = (page.run(REVIEW), page.run(sorted));
        println!(
            "{frames}; {sorted} sorted; the tab has {} MB",
            memory::of_tab(&page, memory::NOW)
        );
    }
}
