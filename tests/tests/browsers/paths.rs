//! What a visitor, an educator and a trainer each do, checked against the trainer's own figures.

use std::fs;
use std::path::Path;

use candor_page_core::address::{Address, View};
use data_encoding::BASE64;
use serde_json::json;

use crate::browser::{KEEP_DOWNLOADS, Server};
use crate::candor::{
    TINY_RUN, binned, bundled_predictions, json_lines, predict, predictions, succeed, test_pictures,
};
use crate::webdriver::Session;

const RIGHT_ARROW: &str = "\u{e014}";
const ENTER: &str = "\u{e007}";

/// It leaves a screenshot of each view in a folder that is named after the browser.
pub(crate) fn take_all(page: &Session, browser: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(browser);
    fs::create_dir_all(&folder).unwrap();
    let (_server, address) = Server::start(&TINY_RUN);
    page.post("/window/rect", &json!({ "width": 1280, "height": 820 }));
    page.post("/url", &json!({ "url": address }));
    try_a_photo(page);
    compare(page);
    stress_test(page);
    quiz(page);
    import(page);
    for (number, view) in View::all().enumerate() {
        go(page, &Address::from(view).to_string());
        page.until("!document.querySelector('progress:not([value]), .status progress')");
        assert_eq!(page.run("document.documentElement.scrollWidth <= innerWidth && !document.querySelector('.error')"), true, "{view:?}");
        fs::write(folder.join(format!("view-{number}.png")), page.screenshot()).unwrap();
    }
    review(page, &folder);
    teach(page, &folder);
    println!("Screenshots are in {}", folder.display());
}

fn id(name: &str) -> String {
    format!("[data-testid={name}]")
}

fn go(page: &Session, hash: &str) {
    page.run(&format!(
        "new Promise(done => {{ location.hash = {hash:?}; setTimeout(done, 200) }})"
    ));
}

#[track_caller]
fn assert_value(page: &Session, name: &str, expected: f64) {
    page.until(&format!(
        "Math.abs(document.querySelector('{}')?.dataset.value - {expected}) < 1e-4",
        id(name)
    ));
}

fn download(page: &Session, name: &str) -> Vec<u8> {
    page.run(&format!("(() => {{ {KEEP_DOWNLOADS} }})()"));
    page.click(&id(name));
    let saved = page.until("window.saved");
    BASE64
        .decode(
            saved
                .as_str()
                .unwrap()
                .rsplit(' ')
                .next()
                .unwrap()
                .as_bytes(),
        )
        .unwrap()
}

#[track_caller]
fn assert_answers_as(page: &Session, model: &Path) {
    let photo = TINY_RUN.join("bundle/example-2.png");
    page.choose(&id("upload"), &[&photo]);
    let (answer, expected) = (
        "[data-file='example-2.png']",
        &json_lines(&succeed(predict(model).arg(&photo)))[0],
    );
    assert_eq!(page.data(answer, "label"), expected["label"]);
    let confidence: f64 = page.data(answer, "confidence").parse().unwrap();
    assert!((confidence - expected["confidence"].as_f64().unwrap()).abs() < 1e-3);
}

fn try_a_photo(page: &Session) {
    assert_answers_as(page, &TINY_RUN);
    page.click(".examples button");
    page.find("[data-file='example-1.png']");
    page.press(&id("blur"), RIGHT_ARROW);
    page.until("document.querySelector('[data-testid=decision]')?.innerText == 'Spoiled'");
    assert_eq!(
        page.run("getComputedStyle(document.querySelector('.term')).textDecorationLine"),
        "underline"
    );
    page.click(".invitation .term");
    page.click("dialog[open] button");
    page.until("!document.querySelector('dialog[open]')");
    for (theme, paper) in [("dark", "rgb(20, 23, 28)"), ("light", "rgb(247, 246, 242)")] {
        go(page, &format!("#/?theme={theme}"));
        assert_eq!(
            page.run("getComputedStyle(document.body).backgroundColor"),
            paper
        );
    }
    page.find(&id("offline"));
}

fn compare(page: &Session) {
    page.click("nav [href^='#/lab']");
    page.press(&id("bins"), RIGHT_ARROW);
    assert_value(
        page,
        "a-ece",
        binned(&bundled_predictions(&TINY_RUN, "base"), 16).ece(),
    );
    let chart = image::load_from_memory(&download(page, "a-diagram-png"))
        .unwrap()
        .into_rgb8();
    assert!(chart.pixels().any(|pixel| pixel.0 == [0x23, 0x61, 0x9e]));
    page.click(&id("show-mistakes"));
    page.find(".gallery img");
    page.until("[...document.images].every(picture => picture.naturalWidth)");
    go(page, "#/cascade");
    assert_value(
        page,
        "cascade-ece",
        binned(&bundled_predictions(&TINY_RUN, "cascade"), 15).ece(),
    );
}

fn stress_test(page: &Session) {
    go(page, "#/shift?noise=0&sample=20&method=base");
    page.click(&id("shift-run"));
    assert_value(
        page,
        "shifted-ece",
        binned(&bundled_predictions(&TINY_RUN, "base")[..20], 5).ece(),
    );
}

fn quiz(page: &Session) {
    go(page, "#/lessons/quiz");
    page.press("[data-testid=question] fieldset", &"4d".repeat(20));
    let cats = bundled_predictions(&TINY_RUN, "base")[..20]
        .iter()
        .filter(|row| row.0 == 3)
        .count();
    assert_value(page, "student-accuracy", cats as f64 / 20.0);
}

fn import(page: &Session) {
    go(page, "#/yours");
    page.choose(&id("results-files"), &[TINY_RUN.join("predictions/sl.csv")]);
    assert_value(
        page,
        "a-ece",
        binned(&predictions(&TINY_RUN, "sl"), 15).ece(),
    );
}

fn review(page: &Session, folder: &Path) {
    go(page, "#/review");
    let photos =
        Vec::from_iter((1..=6).map(|number| TINY_RUN.join(format!("bundle/example-{number}.png"))));
    page.choose(&id("review-files"), &photos);
    page.find("[data-testid=review-sorted][data-done='6']");
    page.until(
        "[...document.querySelectorAll('.slide img')].every(picture => picture.naturalWidth)",
    );
    fs::write(folder.join("review.png"), page.screenshot()).unwrap();
    page.press(&id("review-skip"), "44n");
    let saved = String::from_utf8(download(page, "review-save")).unwrap();
    let labels = Vec::from_iter(
        saved
            .lines()
            .skip(1)
            .map(|row| row.split(',').nth(2).unwrap()),
    );
    assert!(
        labels.len() == 3 && labels.contains(&"cat") && labels.contains(&"(none of these)"),
        "{saved}"
    );
    page.click(&id("review-monitor"));
    page.find(&id("review-findings"));
}

fn teach(page: &Session, folder: &Path) {
    go(page, "#/teach");
    let save = |(number, picture): (usize, image::RgbImage)| {
        let file = folder.join(format!("photo-{number}.jpg"));
        picture.save(&file).unwrap();
        file
    };
    let photos = Vec::from_iter(test_pictures(&TINY_RUN).take(8).enumerate().map(save));
    for (class, photos) in (1..).zip(photos.chunks(4)) {
        page.choose(
            &format!("[data-name='Class {class}'] {}", id("class-files")),
            photos,
        );
    }
    page.find("[data-testid=teach-result][data-tested='8']");
    page.type_into(&id("class-name"), &format!("!{ENTER}"));
    let model = folder.join("model.zip");
    fs::write(&model, download(page, "export")).unwrap();
    fs::write(folder.join("taught.png"), page.screenshot()).unwrap();

    go(page, "#/lessons");
    page.post("/refresh", &json!({}));
    page.click("nav [href='#/']");
    page.click("[data-testid=taught-offer] a");
    assert_answers_as(page, &model);
    go(page, "#/teach");
    page.find("[data-name*='!']");
    page.click(&id("erase"));
    page.post("/alert/accept", &json!({}));
    page.until("!document.querySelector('.shots li, .error, [data-testid=not-stored]')");
}
