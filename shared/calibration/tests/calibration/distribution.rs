use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Fraction};
use candor_test_support::{assert_close, logits};

#[test]
fn the_other_classes_share_the_doubt_and_none_passes_the_answer() {
    for (raw, confidence, expected) in [
        (&[0.6_f32, 0.3, 0.1][..], 0.8, &[0.8, 0.15, 0.05][..]),
        // In proportion, the runner-up would get 0.54.
        (&[0.5, 0.45, 0.05], 0.4, &[0.4, 0.3996, 0.2004]),
        (&[0.5, 0.45, 0.05], 0.2, &[0.2, 0.4, 0.4]),
        (&[0.6, 0.4], 0.3, &[0.3, 0.7]),
        (&[0.6, 0.4], 1.0, &[1.0, 0.0]),
    ] {
        let confidence = Fraction::clamped(confidence);
        let prediction = Prediction::from(Answer {
            class: 0,
            confidence,
        });
        let found = prediction.distribution(&logits(&Vec::from_iter(raw.iter().map(|p| p.ln()))));
        for (&found, &expected) in found.values().iter().zip(expected) {
            assert_close(found, expected, 1e-6);
        }
    }
}
