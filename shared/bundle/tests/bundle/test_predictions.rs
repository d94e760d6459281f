use candor_bundle::test_predictions::{LogitTable, ProbabilityTable, TestLogits};
use candor_calibration::calibrators::Temperature;
use candor_calibration::combiners::average;
use candor_calibration::metrics::{Outcome, Ranking};
use candor_images::sheets::Sheets;
use image::{Rgb, RgbImage};
use proptest::prelude::*;
use serde_json::json;

use crate::manifest::manifest_with;
use candor_test_support::{assert_close, fraction, logits, seeded};

/// Rows of logits, each of the same 2 to 20 classes.
fn rows(count: usize) -> impl Strategy<Value = Vec<Vec<f32>>> {
    (2_usize..20).prop_flat_map(move |classes| {
        prop::collection::vec(prop::collection::vec(-60_f32..60.0, classes), count)
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_table_at_any_temperature_gives_the_plain_softmaxs_answers(rows in rows(5), temperature in 0.25..5.0) {
        let temperature = Temperature::try_from(temperature).unwrap();
        let answers = LogitTable::new(rows.concat(), rows[0].len()).at(temperature, 4);
        assert_eq!(answers.len(), 4);
        for (row, answer) in rows.iter().zip(answers) {
            let expected = temperature.apply(&logits(row)).top();
            assert_eq!(answer.class, expected.class);
            assert_close(answer.confidence.get(), expected.confidence.get(), 2e-6);
        }
    }

    #[test]
    fn averaged_tables_give_the_plain_averages_confidence(heads in rows(3)) {
        let tables = Vec::from_iter(heads.iter().map(|row| LogitTable::new(row.clone(), row.len()).softmax()));
        let answer = ProbabilityTable::average(&Vec::from_iter(&tables), 1)[0];
        let expected = average(&Vec::from_iter(heads.iter().map(|row| logits(row).softmax())));
        assert_close(answer.confidence.get(), expected.top().confidence.get(), 2e-6);
        assert_close(answer.confidence.get(), expected.values()[answer.class], 2e-6);
    }
}

#[test]
fn stored_logits_read_back_and_must_fit_the_manifest() {
    let manifest = manifest_with("/seed", json!(0)).unwrap();
    let (base, head) = (logits(&[3_f32.ln(), 0.0]), logits(&[0.0, 9_f32.ln()]));
    let file = TestLogits::file(&[vec![&base], vec![&head]]);
    let read = TestLogits::from_file(&file, &manifest, 1).unwrap();
    assert_close(
        read.base.at(Temperature::NEUTRAL, 1)[0].confidence.get(),
        0.75,
        1e-6,
    );
    let of_head = ProbabilityTable::average(&[&read.heads[0]], 1)[0];
    assert_eq!(of_head.class, 1);
    assert_close(of_head.confidence.get(), 0.9, 1e-6);
    for (file, images) in [(&file[..], 2), (&file[..20], 1)] {
        let message = TestLogits::from_file(file, &manifest, images)
            .unwrap_err()
            .to_string();
        assert!(message.starts_with("test-logits.safetensors is damaged"));
    }
}

#[test]
fn a_picture_lies_where_its_place_says_and_is_cut_out_whole() {
    let sheets = Sheets {
        files: vec!["a".to_owned(), "b".to_owned()],
        ..Sheets::new(7, 500)
    };
    let squares = [1, 2, 3].map(|grey| RgbImage::from_pixel(4, 4, Rgb([grey; 3])));
    let sheet = sheets.paste(&squares, 4);
    let place = sheets.place(6).unwrap();
    assert_eq!((place.file, place.column, place.row), ("b", 0, 1));
    assert_eq!(sheet[(0, 4)], Rgb([3; 3]));
    assert_eq!(sheets.cut(&sheet)[..3], squares);
    assert_eq!(sheets.place(7), None);
}

#[test]
fn accepting_a_share_of_the_answers_keeps_ties_together() {
    let rows = [(0.9, true), (0.7, false), (0.7, true), (0.4, false)];
    let outcomes = rows.map(|(confidence, correct)| Outcome {
        confidence: fraction(confidence),
        correct,
    });
    let ranking = Ranking::new(outcomes.into());
    for (share, threshold, coverage, risk) in [
        (0.0, 0.9, 0.25, 0.0),
        (0.5, 0.7, 0.75, 1.0 / 3.0),
        (1.0, 0.4, 1.0, 0.5),
    ] {
        let point = ranking.accepting(fraction(share));
        assert_eq!(
            (point.threshold.get(), point.coverage),
            (threshold, coverage)
        );
        assert_close(point.risk, risk, 1e-12);
    }
}
