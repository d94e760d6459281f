use candor_calibration::combiners::{average, vote};
use candor_calibration::probability::Probabilities;
use proptest::prelude::*;

use candor_test_support::{assert_close, logits, seeded};

fn heads<const N: usize>(rows: &[[f32; N]]) -> Vec<Probabilities> {
    rows.iter()
        .map(|row| logits(&row.map(f32::ln)).softmax())
        .collect()
}

#[test]
fn the_majority_wins_a_vote_that_the_average_would_not_give() {
    let heads = heads(&[[0.6, 0.4], [0.6, 0.4], [0.1, 0.9]]);
    let (mean, winner) = (average(&heads).top(), vote(&heads));
    assert_eq!((mean.class, winner.class), (1, 0));
    assert_close(mean.confidence.get(), 1.7 / 3.0, 1e-6);
    assert_close(winner.confidence.get(), 1.3 / 3.0, 1e-6);
}

#[test]
fn a_tied_vote_goes_to_the_higher_mean_and_then_the_lower_class() {
    assert_eq!(vote(&heads(&[[0.6, 0.4], [0.1, 0.9]])).class, 1);
    assert_eq!(vote(&heads(&[[0.25, 0.75], [0.75, 0.25]])).class, 0);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_average_is_a_distribution_and_a_vote_has_the_most_backers(
        rows in prop::collection::vec(prop::array::uniform4(-50.0..50.0_f32), 1..8),
    ) {
        let heads = Vec::from_iter(rows.iter().map(|row| logits(row).softmax()));
        assert_close(average(&heads).values().iter().sum(), 1.0, 1e-12);
        let backers = |class| heads.iter().filter(|head| head.top().class == class).count();
        prop_assert_eq!(Some(backers(vote(&heads).class)), (0..4).map(backers).max());
    }
}
