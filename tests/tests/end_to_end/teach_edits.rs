//! Teach takes folders as the trainer does, and lets a visitor mend what they have added.

use std::fs;

use crate::browser::{PASTE, Page, WebGpu};
use crate::candor::{DEFAULT_RUN, TINY_RUN, candor, json_lines, predict, succeed};
use crate::teach::{assert_classes, folder_of};
use crate::try_photo::{SLOW_CAMERA, assert_a_late_camera_stays_off};

const CAR: &str = "[data-name=car]";
/// Records from now on whether Teach starts to train.
const WATCH_TRAINING: &str = "window.hasTrained = false;
    new MutationObserver(() => hasTrained ||= !!document.querySelector('[data-testid=teach-progress]')).observe(document.body, { subtree: true, childList: true })";

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn folders_give_the_classes_that_audit_finds() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    page.run("window.confirm = () => true");
    let layouts: [&[_]; 3] = [
        &[("car", 1, 12), ("frog", 6, 12), ("", 8, 24)],
        &[("train/car", 1, 12), ("train/frog", 6, 12), ("test", 8, 12)],
        &[
            ("images/car", 1, 12),
            ("images/frog", 6, 12),
            ("thumbnails/car", 1, 12),
            ("thumbnails/frog", 6, 12),
        ],
    ];
    for layout in layouts {
        let folder = folder_of(layout);
        let audit = &json_lines(&succeed(
            candor().args(["audit", "--json"]).arg(folder.path()),
        ))[0];
        let classes = audit["classes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|class| class["class"].as_str().unwrap());
        let classes = Vec::from_iter(classes).join(" ");
        assert_eq!(classes, "car frog");
        page.choose("teach-folder", &[folder.path()]);
        page.until(&format!("[...document.querySelectorAll('[data-testid=class]')].map(card => card.dataset.name).join(' ') == {classes:?}"));
        page.click("erase", "");
        page.find("class", "[data-name='Class 1']");
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn all_that_is_left_out_is_named() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    let folder = folder_of(&[("car", 1, 3), (" ", 6, 3), (".22", 8, 3), ("nothing", 0, 0)]);
    for number in 1..=8 {
        fs::write(
            folder.path().join(format!("car/bad-{number}.jpg")),
            "no image",
        )
        .unwrap();
    }
    page.drop_on("h2", folder.path());
    page.taught();
    for words in ["nothing holds no images", ".22", "only spaces for a name"] {
        page.assert_says(words);
    }
    let faults = page.text("error");
    assert!(
        (1..=8).all(|number| faults.contains(&format!("bad-{number}.jpg"))),
        "{faults}"
    );
    page.click("add-class", "");
    page.assert_says("has no photos: Class 1");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_renamed_class_is_exported_at_once_and_keeps_its_folder() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    let folder = folder_of(&[("car", 1, 5), ("frog", 6, 5)]);
    let (late, aside) = (
        folder.path().join("car/4.png"),
        tempfile::tempdir().unwrap(),
    );
    fs::rename(&late, aside.path().join("late.png")).unwrap();
    page.choose("teach-folder", &[folder.path()]);
    let taught = page.taught();

    page.run(WATCH_TRAINING);
    page.press("[data-testid=class-name]", 3);
    page.tab.type_str("auto").unwrap();
    let (_, archive) = page.saved_by(|| page.press("[data-testid=export]", 1));
    let model = aside.path().join("model.zip");
    fs::write(&model, archive).unwrap();
    let answer = succeed(predict(&model).arg(folder.path().join("car/0.png")));
    assert_eq!(json_lines(&answer)[0]["label"], "auto");
    assert_eq!(page.run("hasTrained"), false);

    page.reload();
    assert_eq!(page.taught(), taught);
    fs::rename(aside.path().join("late.png"), late).unwrap();
    page.choose("teach-folder", &[folder.path()]);
    assert_classes(&page, "auto: 5 photos; frog: 5 photos");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn photos_join_the_class_they_are_given_to_and_leave_one_at_a_time() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    let folders = [folder_of(&[("car", 1, 2)]), folder_of(&[("monday", 9, 3)])];
    page.choose("teach-folder", &[folders[0].path()]);
    assert_classes(&page, "car: 2 photos. It needs 1 more.");
    page.drop_on(CAR, &folders[1].path().join("monday"));
    assert_classes(&page, "car: 5 photos");
    page.press(&format!("{CAR} [data-testid=class-size]"), 1);
    page.hand_in(&DEFAULT_RUN.join("bundle/example-2.png"), PASTE);
    assert_classes(&page, "car: 6 photos");

    page.press("[data-testid=remove-photo]", 2);
    assert_classes(&page, "car: 5 photos");
    page.click("remove-photo", "");
    for photos in ["car: 5 photos", "car: 6 photos"] {
        page.click("undo", "");
        assert_classes(&page, photos);
    }

    page.run(SLOW_CAMERA);
    page.click("class-webcam", "");
    page.until("window.grant");
    page.click("class-webcam", "");
    assert_a_late_camera_stays_off(&page);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_photo_in_the_wrong_class_is_marked_and_can_be_moved() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/teach");
    let folder = folder_of(&[("car", 1, 20), ("frog", 6, 21)]);
    fs::rename(
        folder.path().join("frog/0.png"),
        folder.path().join("car/stray.png"),
    )
    .unwrap();
    page.choose("teach-folder", &[folder.path()]);
    page.find("class", &format!("{CAR} .suspect[title$='stray.png']"));
    page.click(
        "suspect",
        "[data-name$=\"stray.png\"] [data-testid=move-suspect]",
    );
    assert_classes(&page, "car: 20 photos; frog: 21 photos");

    page.click("choose-photo", "");
    let frog = page.run("document.querySelector('[data-name=frog]').dataset.class");
    page.set("move-photo", frog.as_str().unwrap());
    assert_classes(&page, "car: 19 photos; frog: 22 photos");
    page.click("undo", "");
    assert_classes(&page, "car: 20 photos; frog: 21 photos");
    page.taught();
    page.reload();
    assert_classes(&page, "car: 20 photos; frog: 21 photos");
}
