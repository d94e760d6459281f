use candor_calibration::cascade::{
    Cascade, Consensus, Route, Score, Subset, SubsetRule, SubsetSelection,
};
use proptest::prelude::*;

use candor_test_support::{answer, fraction, seeded};

fn route(score: Score, consensus: Consensus, confidences: [f64; 3]) -> Route {
    let cascade = Cascade {
        score,
        consensus,
        thresholds: vec![fraction(0.25); 3],
    };
    cascade.route(&confidences.map(|confidence| answer(0, confidence)))
}

#[test]
fn a_score_equal_to_the_threshold_is_accepted() {
    assert_eq!(
        route(Score::OneMinusP, Consensus::Last, [0.7, 0.75, 0.99]),
        Route::Accepted(1)
    );
}

#[test]
fn a_score_on_the_threshold_is_accepted_however_its_decimals_round() {
    for (thousandths, score) in (1..500).flat_map(|at| [(at, Score::OneMinusP), (at, Score::Paper)])
    {
        let thresholds = vec![fraction(f64::from(thousandths) / 1000.0); 2];
        let cascade = Cascade {
            score,
            consensus: Consensus::Last,
            thresholds,
        };
        let route = |confidence| cascade.route(&[answer(0, confidence), answer(0, 1.0)]);
        let on_it = f64::from(1000 - thousandths) / 1000.0;
        assert_eq!(
            [route(on_it), route(on_it - 1e-9)],
            [Route::Accepted(0), Route::Accepted(1)]
        );
    }
}

#[test]
fn the_papers_score_accepts_a_very_unsure_answer() {
    assert_eq!(
        route(Score::Paper, Consensus::Last, [0.15, 0.9, 0.9]),
        Route::Accepted(0)
    );
    assert_eq!(
        route(Score::OneMinusP, Consensus::Last, [0.15, 0.9, 0.9]),
        Route::Accepted(1)
    );
}

#[test]
fn consensus_applies_only_when_all_are_unsure_and_ties_go_to_the_earliest() {
    let most_confident =
        |confidences| route(Score::OneMinusP, Consensus::MostConfident, confidences);
    assert_eq!(most_confident([0.5, 0.6, 0.8]), Route::Accepted(2));
    assert_eq!(most_confident([0.5, 0.7, 0.7]), Route::Consensus(1));
    assert_eq!(
        route(Score::OneMinusP, Consensus::Last, [0.7, 0.6, 0.5]),
        Route::Consensus(2)
    );
}

#[test]
fn each_level_has_its_own_threshold() {
    let thresholds = [0.1, 0.5, 0.1].map(fraction).into();
    let cascade = Cascade {
        score: Score::OneMinusP,
        consensus: Consensus::Last,
        thresholds,
    };
    assert_eq!(cascade.route(&[answer(0, 0.6); 3]), Route::Accepted(1));
}

fn subset(rule: SubsetRule, min_images: usize) -> Subset {
    let answers = [0.5, 0.99, 0.6, 0.75, 0.9].map(|confidence| answer(0, confidence));
    let selection = SubsetSelection {
        score: Score::OneMinusP,
        rule,
        threshold: fraction(0.25),
        min_images,
    };
    selection.select(&answers, &[1, 2, 4])
}

#[test]
fn equation_7_filters_the_whole_set_and_equation_6_the_previous_subset() {
    assert_eq!(
        subset(SubsetRule::WholeSet, 1),
        Subset {
            images: vec![0, 2],
            unsure: 2
        }
    );
    assert_eq!(
        subset(SubsetRule::PreviousSubset, 1),
        Subset {
            images: vec![2],
            unsure: 1
        }
    );
}

#[test]
fn a_small_subset_is_filled_with_the_next_least_sure_of_its_pool() {
    assert_eq!(
        subset(SubsetRule::WholeSet, 3),
        Subset {
            images: vec![0, 2, 3],
            unsure: 2
        }
    );
    assert_eq!(
        subset(SubsetRule::PreviousSubset, 2),
        Subset {
            images: vec![2, 4],
            unsure: 1
        }
    );
    assert_eq!(subset(SubsetRule::PreviousSubset, 9).images, [1, 2, 4]);
}

#[test]
fn only_the_papers_score_accepts_a_very_unsure_answer() {
    let accepts = |score, first| {
        let thresholds = vec![fraction(0.2); 2];
        let cascade = Cascade {
            score,
            consensus: Consensus::Last,
            thresholds,
        };
        cascade.accepts_as_very_unsure(&[answer(0, first), answer(1, 0.3)])
    };
    assert_eq!(
        [0.15, 0.3, 0.9].map(|p| accepts(Score::Paper, p)),
        [true, false, false]
    );
    assert!(!accepts(Score::OneMinusP, 0.15));
}

/// In sixteenths, which are exact, so that ties and scores on a threshold are common.
fn doubt(score: Score, confidence: u8) -> u8 {
    match score {
        Score::OneMinusP => 16 - confidence,
        Score::Paper => confidence.min(16 - confidence),
    }
}

fn sixteenths(count: u8) -> f64 {
    f64::from(count) / 16.0
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn routing_agrees_with_asking_each_member_in_turn(
        levels in prop::collection::vec((0..=16_u8, 0..=8_u8), 1..6),
        score in prop::sample::select(&[Score::OneMinusP, Score::Paper]),
        consensus in prop::sample::select(&[Consensus::Last, Consensus::MostConfident]),
    ) {
        let doubts = Vec::from_iter(levels.iter().map(|&(confidence, _)| doubt(score, confidence)));
        let mut expected = Route::Consensus(match consensus {
            Consensus::Last => levels.len() - 1,
            Consensus::MostConfident => (0..levels.len()).min_by_key(|&member| doubts[member]).unwrap(),
        });
        for member in (0..levels.len()).rev().filter(|&member| doubts[member] <= levels[member].1) {
            expected = Route::Accepted(member);
        }
        let thresholds = levels.iter().map(|&(_, limit)| fraction(sixteenths(limit))).collect();
        let cascade = Cascade { score, consensus, thresholds };
        let members = Vec::from_iter(levels.iter().enumerate().map(|(class, level)| answer(class, sixteenths(level.0))));
        assert_eq!(cascade.route(&members), expected);
        assert_eq!(cascade.answer(&members).class, expected.member());
    }

    #[test]
    fn a_subset_holds_every_unsure_image_of_its_pool_and_else_only_the_least_sure(
        images in prop::collection::vec((0..=16_u8, any::<bool>()), 0..40),
        score in prop::sample::select(&[Score::OneMinusP, Score::Paper]),
        rule in prop::sample::select(&[SubsetRule::PreviousSubset, SubsetRule::WholeSet]),
        limit in 0..=16_u8,
        min_images in 0..20_usize,
    ) {
        let answers = Vec::from_iter(images.iter().map(|image| answer(0, sixteenths(image.0))));
        let previous = Vec::from_iter((0..images.len()).filter(|&image| images[image].1));
        let selection = SubsetSelection { score, rule, threshold: fraction(sixteenths(limit)), min_images };
        let subset = selection.select(&answers, &previous);

        let pool = Vec::from_iter((0..images.len()).filter(|&image| rule == SubsetRule::WholeSet || images[image].1));
        let doubt = |&image: &usize| doubt(score, images[image].0);
        let (kept, left): (Vec<_>, Vec<_>) = pool.iter().partition(|image| subset.images.contains(image));
        assert_eq!(kept, subset.images);
        assert_eq!(subset.unsure, pool.iter().filter(|image| doubt(image) > limit).count());
        assert_eq!(kept.len(), subset.unsure.max(min_images).min(pool.len()));
        assert!(left.iter().all(|left| kept.iter().all(|kept| doubt(left) <= doubt(kept))));
    }
}
