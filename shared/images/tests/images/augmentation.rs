use std::collections::BTreeSet;

use candor_images::augmentation::{Augmentation, Jitter};
use image::{Rgb, RgbImage, imageops};

fn numbered() -> RgbImage {
    RgbImage::from_fn(8, 8, |x, y| Rgb([x as u8, y as u8, 255]))
}

#[test]
fn each_change_matches_the_image_crates_own() {
    let image = numbered();
    let none = Jitter::default();
    assert_eq!(none.apply(&image), image);
    assert_eq!(
        Jitter {
            degrees: 90.0,
            ..none
        }
        .apply(&image),
        imageops::rotate270(&image)
    );

    let mut padded = RgbImage::new(12, 12);
    imageops::replace(&mut padded, &image, 2, 2);
    let cropped = imageops::crop_imm(&padded, 3, 0, 8, 8).to_image();
    let all = Jitter {
        shift: [1, -2],
        flip: true,
        degrees: -90.0,
        ..none
    };
    assert_eq!(
        all.apply(&image),
        imageops::rotate90(&imageops::flip_horizontal(&cropped))
    );
}

#[test]
fn zooming_fills_the_frame_with_a_part_of_it() {
    let ramp = RgbImage::from_fn(32, 32, |x, y| Rgb([x as u8 * 8, y as u8 * 8, 255]));
    let zoomed = |draw: f64| Jitter::draw(&[Augmentation::Zoom], 32, || draw).apply(&ramp);
    assert_eq!(zoomed(0.0), ramp);
    let corners = [(0, 0), (31, 31)].map(|corner| zoomed(0.999)[corner].0);
    assert_eq!(corners, [[64, 64, 255], [248, 248, 255]]);
}

#[test]
fn draws_span_the_papers_ranges_and_change_only_what_is_asked() {
    let draws = |augmentation| {
        (0..1000).map(move |i| Jitter::draw(&[augmentation], 32, || f64::from(i) / 1000.0))
    };
    let shifts = BTreeSet::from_iter(draws(Augmentation::Crop).map(|jitter| jitter.shift[0]));
    assert_eq!(shifts, BTreeSet::from_iter(-4..=4));
    assert_eq!(
        draws(Augmentation::Flip)
            .filter(|jitter| jitter.flip)
            .count(),
        500
    );
    let degrees = Vec::from_iter(draws(Augmentation::Rotate).map(|jitter| jitter.degrees.round()));
    assert_eq!([degrees[0], degrees[999]], [-15.0, 15.0]);
    assert!(draws(Augmentation::Crop).all(|jitter| !jitter.flip && jitter.degrees == 0.0));
}
