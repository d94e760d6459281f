use candor_calibration::abstention::ErrorBound;
use candor_calibration::metrics::{BinCount, Headline, Outcome, Reliability, Scorecard};
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Logits, Probabilities};
use proptest::prelude::*;

use candor_test_support::{answer, assert_close, fraction, logits, reliability, seeded};

#[test]
fn a_value_on_an_edge_belongs_to_the_lower_bin() {
    assert_close(
        reliability(&[(0.5, true), (0.75, false)], 2).ece(),
        0.625,
        1e-12,
    );
    for count in 1..=100 {
        let bins = BinCount::try_from(count).unwrap();
        for upper in 1..count {
            let edge = upper as f64 / count as f64;
            assert_eq!(bins.index_of(fraction(edge)), upper - 1);
            assert_eq!(bins.index_of(fraction(edge.next_up())), upper);
        }
    }
}

#[test]
fn certainty_gets_no_bin_of_its_own() {
    assert_close(
        reliability(&[(0.95, true), (1.0, false)], 10).ece(),
        0.475,
        1e-12,
    );
}

#[test]
fn zero_is_in_the_first_bin() {
    let rows = [
        (1.0, true),
        (1.0, true),
        (1.0, false),
        (1.0, false),
        (0.0, true),
    ];
    assert_close(reliability(&rows, 2).ece(), 0.6, 1e-12);
}

#[test]
fn logits_that_look_like_probabilities_are_still_logits() {
    assert_close(
        logits(&[0.2, 0.8]).softmax().top().confidence.get(),
        0.6457,
        5e-5,
    );
}

#[test]
fn counts_past_what_f32_can_hold() {
    let outcome = Outcome {
        confidence: fraction(0.9),
        correct: true,
    };
    let rows = std::iter::repeat_n(outcome, (1 << 24) + 1);
    let reliability = Reliability::new(rows, BinCount::default()).unwrap();
    assert_eq!(
        reliability.bin_of(outcome.confidence).unwrap().count(),
        16_777_217
    );
    assert_close(reliability.ece(), 0.1, 1e-8);
}

#[test]
fn extreme_logits_and_a_true_class_with_no_probability_give_finite_results() {
    let impossible = Probabilities::try_from(vec![1.0, 0.0]).unwrap();
    for (row, nll) in [
        (logits(&[1e4, -1e4]).into(), 2e4),
        (impossible.into(), 27.631_021),
    ] {
        let found = Scorecard::new(&vec![row; 2], &[1, 1], BinCount::default()).unwrap();
        let all = found.distribution.unwrap();
        assert_close(all.nll, nll, 1e-6);
        assert_eq!((all.brier, found.headline.equal_width.ece), (2.0, 1.0));
        // JSON writes what is not finite as null. Only AUROC and its interval are rightly so.
        assert_eq!(
            serde_json::json!(found).to_string().matches("null").count(),
            2
        );
    }
}

#[test]
fn a_matrix_is_checked_row_by_row() {
    let score = |second: [f32; 2], label| {
        let matrix = [[0.25, 0.75], second].concat();
        Reliability::of_probabilities(&matrix, &[1, label], BinCount::default())
            .map_err(|error| error.to_string())
    };
    assert_eq!(
        score([0.5, 0.5], 1),
        Ok(reliability(&[(0.75, true), (0.5, false)], 15))
    );
    for (row, label, message) in [
        (
            [f32::NAN, 1.0],
            0,
            "row 2: the probability NaN is not a number from 0 to 1",
        ),
        (
            [1.5, -0.5],
            0,
            "row 2: the probability 1.5 is not a number from 0 to 1",
        ),
        (
            [0.2, 0.2],
            0,
            "row 2: the probabilities sum to 0.400, not 1",
        ),
        (
            [0.5, 0.5],
            2,
            "row 2: the label 2 is past the last of 2 classes",
        ),
    ] {
        assert_eq!(score(row, label).unwrap_err(), message);
    }
    let no_rows = Reliability::of_probabilities(&[], &[], BinCount::default()).unwrap_err();
    assert_eq!(no_rows.to_string(), "there are no rows to score");
    assert!(Logits::try_from(vec![0.0, f32::NAN]).is_err());
    assert!(BinCount::try_from(0).is_err());
}

#[test]
fn the_interval_of_accuracy_is_wilsons_as_in_scipy() {
    let rows = [vec![(0.5, true); 81], vec![(0.5, false); 182]].concat();
    let found = Headline::from(reliability(&rows, 1)).accuracy_interval;
    assert_close(found.low, 0.255_289, 1e-5);
    assert_close(found.high, 0.366_210, 1e-5);
}

fn bound(mistakes: usize, accepted: usize) -> ErrorBound {
    let outcome = |row: usize| Outcome {
        confidence: fraction(if row < accepted { 0.9 } else { 0.8 }),
        correct: (mistakes..accepted).contains(&row),
    };
    ErrorBound::new(
        &Vec::from_iter((0..accepted + 5).map(outcome)),
        fraction(0.9),
        fraction(0.01),
    )
}

#[test]
fn an_error_of_one_percent_takes_299_right_answers() {
    assert!(!bound(0, 298).is_met && bound(0, 299).is_met);
    let message = bound(0, 298).to_string();
    assert!(
        message.contains("Not enough data") && message.contains("takes 299"),
        "{message}"
    );
}

#[test]
fn the_error_bound_is_clopper_and_pearsons_as_in_scipy() {
    for (mistakes, accepted, expected) in [
        (0, 299, 0.009_969_147),
        (3, 100, 0.075_710_794),
        (1, 2, 0.974_679_434),
        (999, 1000, 0.999_948_708),
        (12_345, 1_000_000, 0.012_528_172),
        (100_000, 5_000_000, 0.020_103_290),
    ] {
        assert_close(bound(mistakes, accepted).bound, expected, 1e-7);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn agrees_with_the_definition(
        thousandths in prop::collection::vec((0..=1000_usize, any::<bool>()), 1..200),
        bins in 1..40_usize,
    ) {
        // Whole numbers decide the bins here, so no rounding can.
        let (mut ece, mut mce) = (0.0, 0.0_f64);
        for bin in 0..bins {
            let inside = |c: usize| c * bins <= (bin + 1) * 1000 && (c * bins > bin * 1000 || bin == 0);
            let members = Vec::from_iter(thousandths.iter().filter(|(c, _)| inside(*c)));
            let excess: f64 = members.iter().map(|(c, right)| *c as f64 / 1000.0 - f64::from(*right)).sum();
            ece += excess.abs() / thousandths.len() as f64;
            mce = mce.max(excess.abs() / members.len().max(1) as f64);
        }
        let rows = Vec::from_iter(thousandths.iter().map(|&(c, right)| (c as f64 / 1000.0, right)));
        assert_close(reliability(&rows, bins).ece(), ece, 1e-12);
        assert_close(reliability(&rows, bins).mce(), mce, 1e-12);
    }

    #[test]
    fn a_rows_answer_is_its_first_likeliest_class(weights in prop::collection::vec(1..6_u8, 1..40)) {
        let (total, top) = (weights.iter().map(|&weight| f32::from(weight)).sum::<f32>(), weights.iter().max().unwrap());
        let row = Vec::from_iter(weights.iter().map(|&weight| f32::from(weight) / total));
        let first = weights.iter().position(|weight| weight == top).unwrap();
        let found = Reliability::of_probabilities(&row, &[first], BinCount::default());
        prop_assert_eq!(found.unwrap(), reliability(&[(row[first].into(), true)], 15));
    }

    /// Confidences are tenths, so many are tied.
    #[test]
    fn auroc_and_the_area_under_the_risk_curve_agree_with_their_definitions(
        rows in prop::collection::vec((0..=10_u8, any::<bool>()), 1..60),
    ) {
        let found = scorecard(&Vec::from_iter(rows.iter().map(|&(tenths, right)| (f64::from(tenths) / 10.0, right))), 15);
        let of_kind = |kind: bool| rows.iter().filter(move |row| row.1 == kind).map(|row| row.0);
        let pairs = Vec::from_iter(of_kind(true).flat_map(|right| of_kind(false).map(move |wrong| f64::from(right.cmp(&wrong) as i8 + 1) / 2.0)));
        prop_assert_eq!(found.auroc.is_some(), !pairs.is_empty());
        if let Some(auroc) = found.auroc {
            assert_close(auroc, pairs.iter().sum::<f64>() / pairs.len() as f64, 1e-12);
        }
        // A row's expected mistake, if ties are taken in a random order.
        let mistake = |tenths: u8| of_kind(false).filter(|&other| other == tenths).count() as f64 / rows.iter().filter(|row| row.0 == tenths).count() as f64;
        let mut sorted = rows.clone();
        sorted.sort_by(|a, b| b.cmp(a));
        let risk = |accepted: usize| sorted[..accepted].iter().map(|row| mistake(row.0)).sum::<f64>() / accepted as f64;
        assert_close(found.aurc, (1..=rows.len()).map(risk).sum::<f64>() / rows.len() as f64, 1e-12);
        for point in found.risk_coverage {
            let accepted = rows.iter().filter(|row| f64::from(row.0) / 10.0 >= point.threshold.get()).count();
            assert_close(point.coverage, accepted as f64 / rows.len() as f64, 1e-12);
            assert_close(point.risk, risk(accepted), 1e-12);
        }
    }

    #[test]
    fn bins_of_equal_mass_agree_with_their_definition(mut rows in prop::collection::vec((0.0..1.0, any::<bool>()), 40)) {
        let found = scorecard(&rows, 4).equal_mass;
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let bin = |rows: &[(f64, bool)]| {
            let accuracy = rows.iter().filter(|row| row.1).count() as f64 / 10.0;
            ((rows.iter().map(|row| row.0).sum::<f64>() / 10.0 - accuracy).abs(), accuracy * (1.0 - accuracy) / 9.0)
        };
        let mean = |of: fn((f64, f64)) -> f64| rows.chunks(10).map(bin).map(of).sum::<f64>() / 4.0;
        assert_close(found.ece, mean(|(gap, _)| gap), 1e-12);
        assert_close(found.ece_l2, mean(|(gap, _)| gap * gap).sqrt(), 1e-12);
        assert_close(found.ece_l2_debiased, mean(|(gap, noise)| gap * gap - noise).max(0.0).sqrt(), 1e-9);
    }

    #[test]
    fn class_wise_ece_is_the_mean_of_each_classes_own(
        rows in prop::collection::vec((prop::array::uniform3(-3.0..3.0_f32), 0..3_usize), 1..60),
    ) {
        let of_class = |class: usize| {
            let claim = |(values, label): &([f32; 3], usize)| (logits(values).softmax().values()[class], *label == class);
            reliability(&Vec::from_iter(rows.iter().map(claim)), 15).ece()
        };
        let (predictions, labels): (Vec<_>, Vec<_>) = rows.iter().map(|(values, label)| (Prediction::from(logits(values)), *label)).unzip();
        let found = Scorecard::new(&predictions, &labels, BinCount::default()).unwrap();
        assert_close(found.distribution.unwrap().class_wise_ece, (0..3).map(of_class).sum::<f64>() / 3.0, 1e-12);
    }
}

fn scorecard(rows: &[(f64, bool)], bins: usize) -> Scorecard {
    let row = |&(confidence, right): &(f64, bool)| {
        (Prediction::from(answer(1, confidence)), usize::from(right))
    };
    let (predictions, labels): (Vec<_>, Vec<_>) = rows.iter().map(row).unzip();
    Scorecard::new(&predictions, &labels, bins.try_into().unwrap()).unwrap()
}
