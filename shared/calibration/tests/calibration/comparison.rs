use candor_calibration::comparison::{accuracy_gain, disagreement};
use candor_calibration::interval::Spread;
use candor_calibration::probability::Answer;

use candor_test_support::{answer, assert_close};

fn answers(classes: &[usize]) -> Vec<Answer> {
    classes.iter().map(|&class| answer(class, 0.9)).collect()
}

#[test]
fn a_spread_is_the_sample_deviation_and_needs_two_values() {
    assert_eq!(
        Spread::of(&[1.0, 3.0, 5.0]),
        Spread {
            mean: 3.0,
            deviation: Some(2.0)
        }
    );
    assert_eq!(Spread::of(&[1.0]).deviation, None);
}

#[test]
fn a_gain_is_paired_image_by_image() {
    // The differences are 1, 1, −1 and 0: a mean of 1/4 and a variance of 11/12.
    let gain = accuracy_gain(&answers(&[0, 0, 1, 0]), &answers(&[1, 1, 0, 0]), &[0; 4]);
    assert_close(gain.difference, 0.25, 1e-12);
    assert_close(gain.margin, 0.938_279, 1e-6);
    let same = answers(&[0, 1, 0, 1]);
    assert_eq!(accuracy_gain(&same, &same, &[0; 4]).margin, 0.0);
}

#[test]
fn disagreement_is_the_mean_over_pairs_of_heads() {
    let heads = [[0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 2, 2]].map(|classes| answers(&classes));
    assert_close(
        disagreement(&heads).unwrap(),
        (0.25 + 0.5 + 0.5) / 3.0,
        1e-12,
    );
    assert_eq!(disagreement(&heads[..1]), None);
}
