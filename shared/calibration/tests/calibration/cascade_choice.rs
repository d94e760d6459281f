use candor_calibration::cascade::{Goal, Members, Opinion, Plan, Point, choose};
use candor_test_support::{answer, assert_close, seeded};
use proptest::prelude::*;

/// Each kind of row has its number, the first member's confidence, and whether each of the two members is right.
fn members(kinds: &[(usize, f64, [bool; 2])]) -> Members {
    let row = |&(rows, confidence, [first, second]): &(usize, f64, [bool; 2])| {
        vec![
            vec![
                answer(first.into(), confidence),
                answer(second.into(), 0.96)
            ];
            rows
        ]
    };
    let answers = Vec::from_iter(kinds.iter().flat_map(row));
    Members {
        labels: vec![1; answers.len()],
        answers,
        costs: vec![1.0, 10.0],
    }
}

fn chosen(members: &Members, goal: Goal) -> Point {
    members.measure(Plan::Cascade(choose(members, goal)))
}

#[test]
fn it_finds_the_cheapest_that_is_as_accurate_or_the_most_accurate_within_a_cost() {
    let rows = members(&[
        (600, 0.95, [true; 2]),
        (100, 0.8, [true; 2]),
        (100, 0.7, [false, true]),
        (200, 0.5, [false, true]),
    ]);
    for (goal, accuracy, cost) in [
        (Goal::Cheapest, 1.0, 4.0),
        (Goal::WithinCost(0.35), 0.9, 3.0),
        (Goal::WithinCost(1.0), 1.0, 4.0),
        // Nothing is so cheap.
        (Goal::WithinCost(0.01), 0.7, 1.0),
    ] {
        let point = chosen(&rows, goal);
        assert_close(point.accuracy, accuracy, 1e-12);
        assert_close(point.cost, cost, 1e-12);
    }
}

#[test]
fn a_tie_on_few_rows_is_not_taken_for_equal_accuracy() {
    // The second member is one answer ahead, and the two split six others.
    let tied = |rows| {
        members(&[
            (rows, 0.9, [true; 2]),
            (3, 0.6, [true, false]),
            (3, 0.6, [false, true]),
            (1, 0.4, [false, true]),
        ])
    };
    assert_close(chosen(&tied(93), Goal::Cheapest).cost, 1.7, 1e-12);
    assert_close(chosen(&tied(9993), Goal::Cheapest).cost, 1.001, 1e-12);
}

#[test]
fn a_strange_image_moves_on_even_where_the_first_member_is_always_right() {
    for (rows, confidence) in [(1, 0.6), (500, 0.6), (500, 0.001)] {
        let rules = choose(&members(&[(rows, confidence, [true; 2])]), Goal::Cheapest);
        let opinion = |is_strange| Opinion {
            answer: answer(0, 0.999),
            is_strange,
        };
        let route = rules.route(&Opinion::for_routing(&[opinion(true), opinion(false)]));
        assert_eq!(route.member(), 1);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_cheapest_is_never_less_accurate_than_its_best_member(
        kinds in prop::collection::vec((1..20_usize, 0.3..0.999, any::<[bool; 2]>()), 1..8),
    ) {
        let rows = members(&kinds);
        let best = rows.alone().iter().map(|point| point.accuracy).fold(0.0, f64::max);
        prop_assert!(chosen(&rows, Goal::Cheapest).accuracy >= best);
    }
}
