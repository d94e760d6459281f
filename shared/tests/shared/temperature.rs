use candor_shared::method::Method;
use candor_shared::outputs::{Outputs, Rules};
use candor_shared::recommend::{best, validation_scores};
use candor_shared::temperature::{FitWarning, Temperature};

use crate::manifest::{outputs, rules};
use crate::{assert_close, logits};

fn fit(labels: [usize; 4]) -> (Temperature, Option<FitWarning>) {
    let row = logits(&[2.0, 0.0]);
    Temperature::fit(&labels.map(|label| (&row, label)))
}

#[test]
fn finds_the_temperature_that_matches_the_accuracy() {
    let (temperature, warning) = fit([0, 0, 0, 1]);
    assert_eq!(warning, None);
    assert_close(temperature.get(), 2.0 / 3.0_f64.ln(), 1e-6);
    assert_close(
        temperature
            .apply(&logits(&[2.0, 0.0]))
            .top()
            .confidence
            .get(),
        0.75,
        1e-6,
    );
}

#[test]
fn a_model_that_is_mostly_wrong_gets_the_upper_bound_and_a_warning() {
    let (temperature, warning) = fit([1, 1, 1, 0]);
    assert_eq!(
        (temperature.get(), warning),
        (100.0, Some(FitWarning::NoSignal))
    );
}

#[test]
fn without_a_mistake_the_temperature_stays_one() {
    assert_eq!(
        fit([0; 4]),
        (Temperature::NEUTRAL, Some(FitWarning::NoMistakes))
    );
}

#[test]
fn the_recommendation_scores_the_temperature_on_images_it_was_not_fitted_on() {
    let images = |labels: &[usize]| -> Vec<(Outputs, usize)> {
        labels
            .iter()
            .map(|&label| (outputs(&[6.0, 0.0]), label))
            .collect()
    };
    let scores = |labels: &[usize], rules: &Rules| {
        validation_scores(&images(labels), &[Method::Base, Method::Temperature], rules)
    };

    // With the one mistake held out, the temperature stays 1; with it in, the confidence is 3 / 4.
    let sure = 1.0 / (1.0 + (-6.0_f64).exp());
    let expected = (2.0 * sure * sure + 4.0 * 2.0 * 0.25 * 0.25) / 5.0;
    let few = scores(&[0, 0, 0, 0, 1], &rules());
    assert_close(few[1].1, expected, 1e-6);
    assert_eq!(best(&few), Method::Base);
    assert_eq!(
        best(&scores(&[0, 0, 0, 0, 1].repeat(10), &rules())),
        Method::Temperature
    );
}
