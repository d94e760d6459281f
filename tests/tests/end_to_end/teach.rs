//! Teaching a model in the browser.

use std::fs;
use std::path::{Path, PathBuf};

use axum::http::Method;
use candor_page_core::address::Address;
use tempfile::TempDir;

use crate::accessibility::assert_accessible;
use crate::browser::{Page, WebGpu, data};
use crate::candor::{DEFAULT_RUN, TINY_RUN, bundled_predictions, fail, predict, test_pictures};
use crate::host::{Host, SUB_PATH, publish};
use crate::parity::assert_matches_predict;
use crate::plain_words::assert_plain;

const CLASSES: &str = "[...document.querySelectorAll('[data-testid=class]')].map(card =>
    `${card.dataset.name}: ${card.querySelector('[data-testid=class-size]').innerText}`).join('; ')";
pub(crate) const STORED: &str = "(await new Promise(done => indexedDB.open(`candor ${location.pathname}`).onsuccess = ({ target }) =>
    target.result.transaction('values').objectStore('values').count().onsuccess = ({ target }) => done(target.result)))";

/// A folder for each name, with so many test pictures of that class of CIFAR-10.
pub(crate) fn folder_of(classes: &[(&str, usize, usize)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("photos").tempdir().unwrap();
    let labels = bundled_predictions(&DEFAULT_RUN, "base");
    for &(name, class, photos) in classes {
        fs::create_dir_all(folder.path().join(name)).unwrap();
        let own = test_pictures(&DEFAULT_RUN)
            .zip(&labels)
            .filter(|(_, row)| row.0 == class);
        for (number, (picture, _)) in own.take(photos).enumerate() {
            picture
                .save(folder.path().join(format!("{name}/{number}.png")))
                .unwrap();
        }
    }
    folder
}

pub(crate) fn assert_classes(page: &Page, expected: &str) {
    page.until(&format!("{CLASSES} == {expected:?}"));
}

fn export(page: &Page, folder: &Path) -> PathBuf {
    let (name, contents) = page.download("export");
    fs::write(folder.join(&name), contents).unwrap();
    folder.join(name)
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_folder_becomes_a_model_that_survives_a_reload_and_opens_everywhere() {
    let (site, folder) = (
        tempfile::tempdir().unwrap(),
        folder_of(&[("<b>car", 1, 15), ("frog", 6, 15), ("lone", 8, 1)]),
    );
    fs::write(folder.path().join("frog/notes.txt"), "green").unwrap();
    fs::write(folder.path().join("frog/fake.JPG"), "no image").unwrap();
    publish(&[&TINY_RUN], site.path());
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "#/teach",
    );
    page.find("offline", "");
    let asked_for_the_backbone = || host.was_asked_for("general-");
    assert!(!asked_for_the_backbone());
    page.run("setInterval(() => window.look ??= document.querySelector('[data-testid=first-look]')?.innerText, 50)");

    page.choose("teach-folder", &[folder.path()]);
    let taught = page.taught();
    assert!(
        taught.0 > 0.8 && taught.1 == 30 && asked_for_the_backbone(),
        "{taught:?}"
    );
    assert!(
        page.text("error")
            .contains("frog/fake.JPG: this is not a JPEG")
    );
    page.until("/gets \\d+ of \\d+ photos right/.test(window.look)");
    let words = page
        .run("document.querySelector('main').innerText")
        .to_string();
    for expected in [
        "frog/notes.txt",
        "Too little data for lone (1)",
        "Too little data to judge",
    ] {
        assert!(words.contains(expected), "{words}");
    }
    let ece = data(&page.find("calibrated-ece", ""), "value")
        .parse()
        .unwrap();
    let (model, photo) = (
        export(&page, site.path()),
        DEFAULT_RUN.join("bundle/example-7.png"),
    );
    page.go("#/");
    page.upload(&photo);
    assert_matches_predict(&page, &model, &photo);
    assert_eq!(page.answer("example-7.png").0, "frog");
    page.go("#/lab");
    page.assert_value("b-accuracy", taught.0, 1e-12);
    page.assert_value("b-ece", ece, 1e-5);
    page.go("#/shift?run=taught");
    assert!(page.text("lacking").contains("would flatter"));
    let views = [
        "#/teach",
        "#/lessons/teach",
        "#/?run=taught",
        "#/cascade?run=taught",
    ];
    page.go("#/teach");
    assert_plain(&page);
    assert_accessible(&page, &views.map(|hash| Address::parse(hash).unwrap()));

    assert_no_photo_was_sent(&page, &host, site.path());

    // From here on it is offline too.
    host.stop();
    page.reload();
    page.find("cascade-accuracy", "[data-value]");
    page.go("#/teach");
    assert_eq!(page.taught(), taught);
    page.set("class-name", "FROG");
    page.assert_in_view("[data-testid=class] [data-testid=error]");
    page.assert_says("Another class is called frog");
    page.set("class-name", "auto");
    page.click("remove-photo", "");
    assert_classes(
        &page,
        "auto: 14 photos; frog: 15 photos; lone: 1 photo. It needs 2 more.",
    );
    assert_eq!(page.taught().1, 29);

    let other = page.other_tab("#/teach");
    other
        .wait_for_element("[data-testid=teach-result]")
        .unwrap();
    other
        .evaluate(
            "window.confirm = () => true; document.querySelector('[data-testid=erase]').click()",
            false,
        )
        .unwrap();
    page.tab.activate().unwrap();
    page.until(&format!("{STORED} == 0"));
    page.click("restore", "");
    assert_classes(
        &page,
        "Class 1: No photos yet. Drop some here.; Class 2: No photos yet. Drop some here.",
    );
    assert_opens_elsewhere(&model, &photo);
}

/// Each request is a plain one for a file of the site, so none can carry a photo.
pub(crate) fn assert_no_photo_was_sent(page: &Page, host: &Host, site: &Path) {
    let resources =
        page.run("performance.getEntriesByType('resource').map(entry => entry.name).join(' ')");
    assert!(resources.as_str().unwrap().split(' ').all(|url| {
        url.trim_start_matches("blob:")
            .starts_with(&format!("http://{}/", host.address))
    }));
    for (method, url, has_body) in host.requests.lock().unwrap().iter() {
        let is_ours = url
            .strip_prefix(SUB_PATH)
            .is_some_and(|file| site.join(file).exists());
        assert!(
            method == Method::GET && !has_body && is_ours,
            "{method} {url}"
        );
    }
}

fn assert_opens_elsewhere(model: &Path, photo: &Path) {
    let page = Page::open(model, WebGpu::Missing, "");
    page.upload(photo);
    assert_matches_predict(&page, model, photo);
    page.go("#/yours");
    page.choose("results-archive", &[model]);
    page.find("a-ece", "[data-value]");
    page.go("#/?run=yours.1");
    page.upload(photo);
    assert_matches_predict(&page, model, photo);

    let cut = model.with_file_name("cut.zip");
    fs::write(&cut, &fs::read(model).unwrap()[..100_000]).unwrap();
    fail(
        predict(&cut).arg(photo),
        &["cut.zip", "not a whole zip archive"],
    );
    page.go("#/yours");
    page.choose("results-archive", &[&cut]);
    assert!(
        page.text("error")
            .starts_with("cut.zip: it is not a whole zip archive")
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn one_class_is_refused_and_training_can_be_cancelled_and_needs_no_storage() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/lessons");
    page.reopen_with(
        "?forbidden#/teach",
        "IDBFactory.prototype.open = () => { throw new DOMException('no', 'SecurityError') }",
    );
    page.find("not-stored", "");
    let [cars, frogs] = [("car", 1, 4), ("frog", 6, 4)].map(|class| folder_of(&[class]));
    page.choose("teach-folder", &[cars.path()]);
    assert!(page.text("error").contains("There is only one class, car"));

    page.choose("teach-folder", &[frogs.path()]);
    page.find("teach-progress", "[data-training=true]");
    page.click("cancel", "");
    page.find("train", "");
    assert_eq!(
        page.count("[data-testid=teach-result], [data-testid=teach-progress]"),
        0
    );
    assert_classes(&page, "car: 4 photos; frog: 4 photos");
    page.go("#/");
    assert_eq!(page.run("location.hash"), "#/");
    page.go("#/teach");
    page.click("train", "");
    assert_eq!(page.taught().1, 8);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_reload_while_reading_says_that_photos_are_missing() {
    let (page, folder) = (
        Page::open(&TINY_RUN, WebGpu::Missing, "#/teach"),
        folder_of(&[("car", 1, 3), ("frog", 6, 3)]),
    );
    page.run("const read = Blob.prototype.arrayBuffer; let files = 0;
              Blob.prototype.arrayBuffer = function () { return ++files > 4 ? new Promise(() => {}) : read.call(this) }");
    page.choose("teach-folder", &[folder.path()]);
    // Two classes, four photos, and the mark that more were waiting.
    page.until(&format!("{STORED} == 7"));
    page.reload();
    page.until("document.body.innerText.includes('some photos are missing')");
    page.choose("teach-folder", &[folder.path()]);
    assert_eq!(page.taught().1, 6);
    assert_classes(&page, "car: 3 photos; frog: 3 photos");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_burst_counts_once_and_full_storage_stops_nothing() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    page.find("class", "");
    page.run("IDBObjectStore.prototype.put = function () { this.transaction.abort() }");
    // Chromium's fake camera repeats itself, which would make all bursts copies.
    page.run(
        "const canvas = document.createElement('canvas'), pen = canvas.getContext('2d');
         setInterval(() => { pen.fillStyle = `hsl(${Math.random() * 360} 90% 50%)`; pen.fillRect(Math.random() * 200, 0, 99, 150) }, 30);
         navigator.mediaDevices.getUserMedia = async () => canvas.captureStream()",
    );
    for class in ["Class 1", "Class 2"] {
        let card = format!("[data-name=\"{class}\"]");
        page.click("class", &format!("{card} [data-testid=class-webcam]"));
        for bursts in 1..=3 {
            page.click(
                "class",
                &format!("{card} [data-testid=record][aria-disabled=false]"),
            );
            page.until(&format!(
                "document.querySelectorAll('{card} .shots li').length == {bursts}"
            ));
        }
    }
    assert_eq!(page.taught().1, 6);
    page.assert_says("and 6 were tested");
    page.find("not-stored", "");
    page.until("(window.stream = document.querySelector('video').srcObject).active");
    page.go("#/lab");
    page.until("!window.stream.active");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_lesson_shows_overconfidence_that_a_temperature_mends() {
    let page = Page::open(&DEFAULT_RUN, WebGpu::Missing, "#/lessons/teach");
    page.click("borrow", "");
    let ece = || {
        data(&page.find("b-ece", "[data-value]"), "value")
            .parse::<f64>()
            .unwrap()
    };
    let before = ece();
    page.set("temperature", "2");
    assert_ne!(ece(), before);
    page.click("what-to-notice", " summary");
    let finding = page.text("finding");
    let percent = |word: &str| {
        word.trim_end_matches(['.', ','])
            .strip_suffix('%')?
            .parse::<f64>()
            .ok()
    };
    let [sure, right, mended, ..] = Vec::from_iter(finding.split(' ').filter_map(percent))[..]
    else {
        panic!("{finding}");
    };
    assert!(
        sure > right + 3.0 && (mended - right).abs() < sure - right,
        "{finding}"
    );
}
