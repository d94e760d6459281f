//! Try never misleads about which photo it answers, or about what was done to it.

use std::fs;

use crate::browser::{Page, WebGpu, data};
use crate::candor::{DEMO_RUN, TINY_RUN};
use crate::gestures::PHONE;
use crate::parity::assert_matches_predict;

/// The camera is granted only when `grant()` is called.
pub(crate) const SLOW_CAMERA: &str = "
    const ask = MediaDevices.prototype.getUserMedia;
    window.stream = window.grant = null;
    navigator.mediaDevices.getUserMedia = async function (wish) {
        await new Promise(done => window.grant = done);
        return window.stream = await ask.call(this, wish) }";

/// Grants the camera, which must then be switched off at once.
pub(crate) fn assert_a_late_camera_stays_off(page: &Page) {
    page.until("window.grant");
    page.run("grant()");
    page.until("window.stream && !stream.active");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_new_photo_is_clean_and_a_link_says_that_it_lacks_the_photo() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/?example=8");
    page.resize(PHONE);
    page.set("noise", "80");
    page.assert_says("Spoiled");
    page.run("document.querySelector('.examples button').click()");
    assert_matches_predict(&page, &TINY_RUN, &TINY_RUN.join("bundle/example-1.png"));
    page.set("blur", "80");
    let photo = TINY_RUN.join("bundle/example-6.png");
    page.upload(&photo);
    assert_matches_predict(&page, &TINY_RUN, &photo);
    page.assert_in_view(".verdict");

    page.set("blur", "10");
    assert!(page.text("not-in-link").contains("not in this page's link"));
    page.reload();
    assert!(page.text("notice").contains("the photo is not in the link"));
    page.upload(&photo);
    assert_matches_predict(&page, &TINY_RUN, &photo);
    assert_eq!(page.count("[data-testid=notice]"), 0);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_score_follows_the_answer_that_is_shown() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    page.upload(&TINY_RUN.join("bundle/example-2.png"));
    let (clean, _) = page.answer("example-2.png");
    for slider in ["blur", "noise", "brightness"] {
        page.set(slider, "100");
    }
    assert_ne!(
        data(&page.find("answer", "[aria-busy=false]"), "label"),
        clean
    );
    let class = page.run(&format!("[...document.querySelector('[data-testid=judge]').options].find(option => option.text == {clean:?}).value"));
    page.set("judge", class.as_str().unwrap());
    page.assert_says("right on 0 of 1");
    page.click("reset", "");
    page.assert_says("right on 1 of 1");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_webcam_that_is_closed_while_it_starts_is_off() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    let ways_to_close: [&dyn Fn(); 3] = [
        &|| page.click("webcam", ""),
        &|| page.upload(&TINY_RUN.join("bundle/example-1.png")),
        &|| page.go("#/lab"),
    ];
    for close in ways_to_close {
        page.find("webcam", "");
        page.run(SLOW_CAMERA);
        page.click("webcam", "");
        close();
        assert_a_late_camera_stays_off(&page);
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_24_megapixel_heic_fits_the_canvas_of_a_phone() {
    let (page, folder) = (
        Page::open(&TINY_RUN, WebGpu::Missing, ""),
        tempfile::tempdir().unwrap(),
    );
    let file = folder.path().join("large.heic");
    fs::write(&file, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic").unwrap();
    // Safari's decoder and iOS's limit. The picture is red above and blue below.
    page.run(
        "const whole = new OffscreenCanvas(5712, 4284), pen = whole.getContext('2d');
         [['red', 0], ['blue', 2142]].forEach(([colour, top]) => { pen.fillStyle = colour; pen.fillRect(0, top, 5712, 2142) });
         window.createImageBitmap = async () => whole.transferToImageBitmap();
         const context = HTMLCanvasElement.prototype.getContext, post = Worker.prototype.postMessage;
         HTMLCanvasElement.prototype.getContext = function (kind) { return this.width * this.height > 4096 * 4096 ? null : context.call(this, kind) };
         Worker.prototype.postMessage = function (request) { window.sent ??= request.Open?.[0].Pixels?.rgba.length; post.call(this, request) }",
    );
    page.upload(&file);
    page.answer("large.heic");
    assert_eq!(page.run("sent"), 1428 * 1071 * 4);
    page.until(
        "(canvas => [0, canvas.height - 1].map(y => canvas.getContext('2d').getImageData(5, y, 1, 1).data).join(' '))
            (document.querySelector('.result canvas')) == '255,0,0,255 0,0,255,255'",
    );
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA, the page and Chromium"]
fn on_real_data_a_strange_photo_is_for_review_for_that_reason_however_sure_its_answer() {
    let page = Page::open(&DEMO_RUN, WebGpu::Missing, "");
    page.upload(
        &candor_test_support::real("ordinary-images").join("jpeg/dog_exif_extended_xmp_icc.jpg"),
    );
    page.find("answer", "[data-none-of-these=true]");
    assert!(
        page.text("promise")
            .contains("unlike those that it learned from")
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_switch_dims_the_parts_that_the_answer_does_not_rest_on() {
    let page = Page::open(&crate::candor::DEMO_RUN, WebGpu::Missing, "#/?example=8");
    let answer = page.answer("example-8.png");
    // The veil is blue, so it dims red the most.
    let brightness = || {
        let sum = page.run("document.querySelector('[data-testid=seen] canvas').getContext('2d').getImageData(0, 0, 96, 96).data.reduce((sum, value, i) => i % 4 ? sum : sum + value, 0)");
        sum.as_f64().unwrap()
    };
    let plain = brightness();
    page.click("heat", "");
    page.find("seen", "[data-heat=true]");
    page.assert_says("Some part is always bright");
    assert!(
        (0.15..0.8).contains(&(brightness() / plain))
            && page.run("location.hash.includes('heat=1')") == true
    );
    assert_eq!(page.answer("example-8.png"), answer);
    page.click("heat", "");
    page.find("seen", "[data-heat=false]");
    assert_eq!(brightness(), plain);
}
