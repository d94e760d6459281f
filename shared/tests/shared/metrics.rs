use candor_shared::metrics::{BinCount, Outcome, Reliability, brier};
use candor_shared::probability::Logits;
use proptest::prelude::*;

use crate::{assert_close, fraction, logits, reliability, seeded};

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
fn extreme_logits_give_finite_results() {
    let probabilities = logits(&[1e4, -1e4]).softmax();
    assert_eq!(probabilities.values(), [1.0, 0.0]);
    assert_eq!(brier(&probabilities, 1), 2.0);
    let outcome = Outcome::of(probabilities.top(), 1);
    assert_eq!(
        Reliability::new([outcome], BinCount::default())
            .unwrap()
            .ece(),
        1.0
    );
}

#[test]
fn bad_rows_are_named_with_their_cause() {
    for (row, message) in [
        (
            (0, 0, f64::NAN),
            "row 2: the confidence NaN is not a number from 0 to 1",
        ),
        (
            (0, 0, 1.2),
            "row 2: the confidence 1.2 is not a number from 0 to 1",
        ),
        (
            (3, 0, 0.5),
            "row 2: the label 3 is past the last of 3 classes",
        ),
        (
            (0, 7, 0.5),
            "row 2: the label 7 is past the last of 3 classes",
        ),
    ] {
        assert_eq!(
            Outcome::from_rows([(2, 2, 1.0), row], 3)
                .unwrap_err()
                .to_string(),
            message
        );
    }
    let no_rows = Reliability::new([], BinCount::default()).unwrap_err();
    assert_eq!(no_rows.to_string(), "there are no rows to score");
    assert!(Logits::try_from(vec![0.0, f32::NAN]).is_err());
    assert!(BinCount::try_from(0).is_err());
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
}
