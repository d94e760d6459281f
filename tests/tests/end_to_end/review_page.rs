//! From a folder, through the page's Review, to a better model.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use candor_page_core::address::Address;

use crate::accessibility::assert_accessible;
use crate::browser::{Page, WebGpu, data};
use crate::candor::{TINY_RUN, json_lines, predict, succeed};
use crate::host::{Host, SUB_PATH, publish};
use crate::photos::add;
use crate::plain_words::assert_plain;
use crate::reviewed::{COLOURS, Project};
use crate::teach::{assert_no_photo_was_sent, folder_of};

/// Labels up to so many photos by their keys, as a person who counts blue photos as `blue`. A spot check must show no guess.
fn label(page: &Page, blue: &str, most: usize) {
    let leaks = page.run(&format!(
        "(async () => {{
            const card = () => document.querySelector('[data-testid=review-photo]:not([hidden])');
            let leaks = 0;
            for (let done = 0; done < {most} && !document.querySelector('[data-testid=review-done]'); ) {{
                await new Promise(done => setTimeout(done, 5));
                if (!card()) continue;
                const name = card().dataset.file.split('/')[0].replace('blue', {blue:?});
                const buttons = [...card().querySelectorAll('[data-testid=review-class]')];
                leaks += card().dataset.reason == 'spot-check' && buttons.some(button => button.innerText.includes('%'));
                const key = buttons.find(button => button.innerText.includes(name)).getAttribute('aria-keyshortcuts');
                dispatchEvent(new KeyboardEvent('keydown', {{ key }}));
                done++;
            }}
            return leaks }})()"
    ));
    assert_eq!(leaks, 0);
}

fn labels(page: &Page) -> usize {
    let done = |id| data(&page.find(id, ""), "done").parse::<usize>().unwrap();
    done("review-doubtful") + done("review-spot-checks")
}

/// How many of these photos a model gives this class.
fn answered(model: &Path, photos: &Path, class: &str) -> usize {
    let lines = json_lines(&succeed(predict(model).arg(photos)));
    lines.iter().filter(|line| line["label"] == class).count()
}

/// The class that a model is less inclined to give these ten photos, so that it has something to learn.
fn unlikely_class(model: &Path, photos: &Path) -> &'static str {
    COLOURS[usize::from(answered(model, photos, COLOURS[0]) > 5)]
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_review_survives_a_reload_and_its_file_trains_a_better_model() {
    let (project, site) = (Project::new(&[]), tempfile::tempdir().unwrap());
    let (inbox, unseen) = (
        project.inbox("inbox", 100, [45, 45, 60]),
        project.inbox("unseen", 900, [0, 0, 10]),
    );
    fs::write(inbox.join("broken.jpg"), "no image").unwrap();
    let blue = unlikely_class(&project.run(), &unseen);
    publish(&[&project.run()], site.path());
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "#/review",
    );
    let other = page.other_tab("#/review");
    let chooser = other
        .wait_for_element("[data-testid=review-files]")
        .unwrap();
    page.tab.activate().unwrap();
    page.choose("review-folder", &[&inbox]);
    label(&page, blue, 10);
    page.find("review-sorted", "[data-done=\"151\"]");
    assert!(
        page.text("review-unreadable")
            .contains("broken.jpg: this is not a JPEG")
    );
    assert_plain(&page);
    assert_accessible(&page, &[Address::parse("#/review").unwrap()]);

    // A tab that was opened before the review began must not erase it.
    chooser
        .set_input_files(&[unseen.join("blue/900.png").to_str().unwrap()])
        .unwrap();
    other.wait_for_element("[data-testid=error]").unwrap();
    other.close(false).unwrap();

    page.tab.press_key("s").unwrap();
    page.tab.press_key("Backspace").unwrap();
    page.run("new Promise(done => setTimeout(done, 500))");
    page.reload();
    page.assert_says("Your labels are still here");
    assert_eq!(labels(&page), 10);
    page.choose("review-folder", &[&unseen]);
    page.assert_says("labels that you have not saved");
    page.choose("review-folder", &[&inbox]);
    label(&page, blue, 200);

    page.click("review-monitor", "");
    page.find("review-findings", "[data-drift=true]");
    assert_plain(&page);
    assert_accessible(&page, &[Address::parse("#/review").unwrap()]);
    let sorted = zip::ZipArchive::new(Cursor::new(page.download("review-save-photos").1)).unwrap();
    let in_class = sorted.file_names().filter(|name| name.starts_with(blue));
    assert!(sorted.len() == 151 && in_class.count() > 95);
    let (name, contents) = page.download("review-save");
    assert_no_photo_was_sent(&page, &host, site.path());

    fs::write(project.at(&name), contents).unwrap();
    succeed(project.train().args(["--reviewed", &name]));
    let results = project.results();
    assert_eq!(results["comparison"]["verdict"], "better");
    assert!(results["abstention"]["certify"]["accepted"].as_u64() > Some(60));
    assert_eq!(answered(&project.run(), &unseen, blue), 10);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn in_teach_the_labels_go_straight_into_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for (place, class, numbers) in [
        ("photos", 0, 0..6),
        ("photos", 1, 0..6),
        ("inbox", 2, 0..8),
        ("unseen", 2, 10..20),
    ] {
        add(&at(place), COLOURS[class], class, numbers);
    }
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    let export = |name| fs::write(at(name), page.download("export").1).unwrap();
    page.choose("teach-folder", &[at("photos")]);
    assert_eq!(page.taught().1, 12);
    export("before.zip");
    let blue = unlikely_class(&at("before.zip"), &at("unseen"));

    page.go("#/review?run=taught");
    page.choose("review-folder", &[at("inbox")]);
    label(&page, blue, 8);
    page.click("review-teach", "");
    // The four spot checks are tested too, and the doubtful photos only train.
    page.find("teach-result", "[data-tested=\"16\"]");
    export("after.zip");
    assert_eq!(answered(&at("after.zip"), &at("unseen"), blue), 10);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_grid_confirms_many_photos_in_one_step() {
    let folder = folder_of(&[("inbox", 8, 40)]);
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/review");
    page.choose("review-folder", &[folder.path()]);
    page.find("review-sorted", "[data-done=\"40\"]");
    page.click("review-many", "");
    page.click("review-tile", "");
    let tiles = page.count("[data-testid=review-tile][aria-pressed=true]");
    assert_accessible(&page, &[Address::parse("#/review").unwrap()]);
    page.click("review-confirm", "");
    assert!(tiles > 1 && labels(&page) == tiles);
    page.click("undo", "");
    assert_eq!(labels(&page), 0);
}
