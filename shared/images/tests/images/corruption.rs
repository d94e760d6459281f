use candor_calibration::interval::Spread;
use candor_images::corruption::{Corruption, Distortion};
use image::{Rgb, RgbImage, imageops};

use candor_test_support::assert_close;

fn only(distortion: Distortion, level: i16) -> Corruption {
    Corruption::default().with(distortion, level)
}

fn pattern() -> RgbImage {
    RgbImage::from_fn(9, 9, |x, y| {
        Rgb([x * 28, y * 28, x * y].map(|value| value as u8))
    })
}

#[test]
fn no_corruption_changes_nothing_and_quarter_turns_are_clockwise() {
    for (degrees, expected) in [
        (0, pattern()),
        (90, imageops::rotate90(&pattern())),
        (-90, imageops::rotate270(&pattern())),
        (180, imageops::rotate180(&pattern())),
    ] {
        let turned = only(Distortion::Rotation, degrees).apply(&pattern(), 0);
        let furthest = turned
            .iter()
            .zip(expected.iter())
            .map(|(a, b)| a.abs_diff(*b))
            .max();
        assert_eq!(furthest, Some(0), "{degrees}°");
    }
}

#[test]
fn brightness_adds_and_stops_at_black_and_white() {
    let pixel = RgbImage::from_pixel(1, 1, Rgb([10, 100, 200]));
    let at = |level| {
        only(Distortion::Brightness, level)
            .apply(&pixel, 0)
            .into_raw()
    };
    assert_eq!([at(50), at(-50)], [[90, 180, 255], [0, 20, 120]]);
    assert_eq!(at(30_000), at(100));
}

#[test]
fn noise_has_its_stated_size_and_follows_its_seed() {
    let grey = RgbImage::from_pixel(64, 64, Rgb([128; 3]));
    let noisy = |seed| only(Distortion::Noise, 40).apply(&grey, seed);
    let spread = Spread::of(&Vec::from_iter(
        noisy(1).iter().map(|&value| f64::from(value)),
    ));
    assert_close(spread.mean, 128.0, 0.5);
    assert_close(spread.deviation.unwrap(), 20.0, 0.5);
    assert!(noisy(1) == noisy(1) && noisy(1) != noisy(2));
}

#[test]
fn full_blur_spreads_a_line_by_a_sixteenth_of_the_side() {
    let line = RgbImage::from_fn(64, 64, |x, _| Rgb([if x == 32 { 255 } else { 0 }; 3]));
    let blurred = only(Distortion::Blur, 100).apply(&line, 0);
    let weight = |x: u32| f64::from(blurred[(x, 32)][0]) / 255.0;
    let variance: f64 = (0..64)
        .map(|x| weight(x) * (f64::from(x) - 32.0).powi(2))
        .sum();
    assert_close(variance.sqrt(), 4.0, 0.25);
}
