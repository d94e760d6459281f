use candor_bundle::method::Method;
use candor_bundle::recommend::{best, validation_scores};
use candor_test_support::assert_close;

use crate::manifest::{manifest, outputs};

#[test]
fn the_recommendation_scores_the_temperature_on_images_it_was_not_fitted_on() {
    let scores = |labels: &[usize]| {
        let image = outputs(&[6.0, 0.0]);
        validation_scores(
            &vec![&image; labels.len()],
            labels,
            &[Method::Base, Method::TEMPERATURE],
            manifest(0).postprocessor(),
        )
        .unwrap()
    };
    // With the one mistake held out, the temperature stays 1; with it in, the confidence is 3 / 4.
    let sure = 1.0 / (1.0 + (-6.0_f64).exp());
    let expected = (2.0 * sure * sure + 4.0 * 2.0 * 0.25 * 0.25) / 5.0;
    let few = scores(&[0, 0, 0, 0, 1]);
    assert_close(few[1].1.unwrap(), expected, 1e-6);
    assert_eq!(best(&few), Method::Base);
    assert_eq!(
        best(&scores(&[0, 0, 0, 0, 1].repeat(10))),
        Method::TEMPERATURE
    );
}
