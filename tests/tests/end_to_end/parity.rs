//! The page gives `candor predict`'s answers, on both back ends.

use std::path::{Path, PathBuf};

use image::imageops::FilterType;

use crate::browser::{Page, WebGpu, data};
use crate::candor::{DEFAULT_RUN, json_lines, predict, succeed};

pub(crate) fn assert_matches_predict(page: &Page, run: &Path, photo: &Path) {
    let name = photo.file_name().unwrap().to_str().unwrap();
    let (label, confidence) = page.answer(name);
    let expected = &json_lines(&succeed(predict(run).arg(photo)))[0];
    let difference = (confidence - expected["confidence"].as_f64().unwrap()).abs();
    println!("{name}: {label} at {confidence:.4}, off by {difference:.1e}");
    assert_eq!(label, expected["label"], "{name}");
    assert!(difference < 1e-3, "{name}: off by {difference}");
}

fn assert_parity(webgpu: WebGpu, query: &str, backend: &str, photos: &[PathBuf]) {
    let page = Page::open(&DEFAULT_RUN, webgpu, query);
    // The first photo arrives while the model is still loading.
    for photo in photos {
        page.upload(photo);
        assert_matches_predict(&page, &DEFAULT_RUN, photo);
    }
    assert_eq!(
        data(&page.find("backend", ""), "backend"),
        backend,
        "{}",
        page.text("backend")
    );
}

fn assert_parity_on_both(photos: &[PathBuf]) {
    assert_parity(WebGpu::Software, "?backend=webgpu", "webgpu", photos);
    assert_parity(WebGpu::Missing, "", "cpu", photos);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn test_images_get_predicts_answers() {
    let folder = tempfile::tempdir().unwrap();
    let example = |number| DEFAULT_RUN.join(format!("bundle/example-{number}.png"));
    let wide = folder.path().join("wide.jpg");
    image::open(example(3))
        .unwrap()
        .resize_exact(301, 200, FilterType::Triangle)
        .save(&wide)
        .unwrap();
    assert_parity_on_both(&[example(4), wide]);
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA, the page and Chromium"]
fn on_real_data_real_photos_get_predicts_answers() {
    let folder = candor_test_support::real("ordinary-images");
    // The first has 12 megapixels and is stored on its side.
    let photos = [
        "jpeg/dog_exif_extended_xmp_icc.jpg",
        "jpeg/cat.jpg",
        "jpeg/pil_sample_cmyk.jpg",
        "exif/Landscape_8.jpg",
        "webp/flower.webp",
    ];
    assert_parity_on_both(&photos.map(|photo| folder.join(photo)));
}
