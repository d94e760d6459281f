use candor_calibration::novelty::{threshold, whitening};
use proptest::prelude::*;

use candor_test_support::{assert_close, seeded};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whitening_turns_the_shrunk_covariance_into_the_identity(rows in prop::collection::vec(prop::array::uniform4(-1.0..1.0_f64), 1..12)) {
        let pairs = || (0..4).flat_map(|i| (0..4).map(move |j| (i, j)));
        let scatter = Vec::from_iter(pairs().map(|(i, j)| rows.iter().map(|row| row[i] * row[j]).sum::<f64>()));
        let trace: f64 = (0..4).map(|i| scatter[5 * i]).sum();
        let n = rows.len() as f64;
        let covariance = |i: usize, j: usize| (scatter[4 * i + j] + f64::from(i == j) * trace / n) / (n + 4.0);
        let matrix = whitening(&scatter, rows.len());
        let w = |i: usize, j: usize| f64::from(matrix[4 * i + j]);
        for (a, b) in pairs() {
            assert_close(pairs().map(|(i, j)| w(a, i) * covariance(i, j) * w(b, j)).sum(), f64::from(a == b), 1e-5);
        }
    }
}

#[test]
fn features_that_never_vary_get_a_finite_whitening() {
    assert_eq!(whitening(&[0.0; 4], 3), [1000.0, 0.0, 0.0, 1000.0]);
}

#[test]
fn one_new_image_in_twenty_lies_above_the_threshold() {
    let of = |images: u16| threshold((1..=images).rev().map(f32::from).collect());
    assert_eq!([1, 18, 19, 39, 799].map(of), [1.0, 18.0, 19.0, 38.0, 760.0]);
}
