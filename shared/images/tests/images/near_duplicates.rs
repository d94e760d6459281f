use std::collections::HashSet;

use candor_images::near_duplicates::{COPY, REPEATED_SHOT, Sketch, join_objects, likely_pairs};
use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use rand::RngExt;

use candor_test_support::random;

/// Smooth, random blotches.
fn scene(seed: u64, side: u32) -> RgbImage {
    let random = &mut random(seed);
    let blotches = RgbImage::from_fn(12, 12, |_, _| Rgb(random.random()));
    imageops::resize(&blotches, side, side, FilterType::Triangle)
}

#[test]
fn a_copy_a_second_shot_and_another_scene_are_told_apart() {
    for seed in 0..20 {
        let whole = scene(seed, 240);
        let shot = |x, y| imageops::crop_imm(&whole, x, y, 200, 200).to_image();
        let likeness = |other: &RgbImage| Sketch::of(&shot(20, 20)).likeness(&Sketch::of(other));
        let smaller = imageops::resize(&shot(20, 20), 90, 90, FilterType::Lanczos3);
        assert!(likeness(&imageops::brighten(&smaller, 15)) >= COPY);
        assert!(likeness(&shot(35, 11)) >= REPEATED_SHOT);
        assert!(likeness(&scene(seed + 100, 200)) < REPEATED_SHOT / 2.0);
    }
}

#[test]
fn blank_pictures_of_any_shape_are_like_no_other() {
    for (width, height) in [(1, 1), (1, 500), (33, 31), (640, 2)] {
        let blank = Sketch::of(&RgbImage::from_pixel(width, height, Rgb([9; 3])));
        assert_eq!(blank.likeness(&blank), 0.0);
    }
}

#[test]
fn copies_are_paired_among_more_pictures_than_are_all_compared() {
    let pair = |seed| {
        let picture = scene(seed, 32);
        [&picture, &imageops::brighten(&picture, 20)].map(Sketch::of)
    };
    let sketches = Vec::from_iter((0..2000).flat_map(pair));
    let pairs = HashSet::<_>::from_iter(likely_pairs(&Vec::from_iter(&sketches)));
    assert!((0..2000).all(|scene| pairs.contains(&[2 * scene, 2 * scene + 1])));
    // As many for each picture as among few, so that the time grows in step.
    assert!(pairs.len() <= 8 * sketches.len());
}

#[test]
fn one_objects_photos_are_joined_but_not_a_fixed_cameras_or_a_long_chain() {
    // Features on a circle, by their angles in degrees. A distance of 0.1 is 25.8°.
    let groups = |angles: &[f32], labels: &[usize], known: &[Vec<usize>]| {
        let features = Vec::from_iter(angles.iter().map(|angle| {
            [
                angle.to_radians().cos() * 3.0,
                angle.to_radians().sin() * 3.0,
            ]
        }));
        join_objects(
            &Vec::from_iter(features.iter().map(|row| &row[..])),
            labels,
            known,
        )
    };
    let spread = [0.0, 25.0, 120.0, 147.0, 240.0, 241.0];
    assert_eq!(groups(&spread, &[0; 6], &[]), [[0, 1], [4, 5]]);
    assert_eq!(
        groups(&spread, &[0, 0, 0, 0, 0, 1], &[vec![1, 2]]),
        [[0, 1, 2]]
    );
    // All are within 0.1 of one another, and none stands out.
    assert!(groups(&[0.0, 10.0, 20.0], &[0; 3], &[]).is_empty());
    let chain = [0.0, 10.0, 21.0, 33.0, 46.0, 180.0, 270.0];
    assert_eq!(groups(&chain, &[0; 7], &[]), [vec![0, 1, 2], vec![3, 4]]);
}
