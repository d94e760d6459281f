use candor_calibration::metrics::BinCount;
use candor_calibration::probability::Answer;
use candor_page_core::lab::{comparison, headline, verdict};

#[test]
fn the_comparison_names_the_better_side_or_neither() {
    // Seven answers in ten are right.
    let labels = Vec::from_iter((0..2000).map(|image| usize::from(image % 10 >= 7)));
    let saying = |confidence: f64| {
        let confidence = confidence.try_into().unwrap();
        vec![
            Answer {
                class: 0,
                confidence
            };
            labels.len()
        ]
    };
    for (left, right, start) in [
        (
            0.95,
            0.8,
            "B is more honest: its average gap is 15.0 points smaller",
        ),
        (
            0.8,
            0.95,
            "A is more honest: its average gap is 15.0 points smaller",
        ),
        (0.69, 0.71, "Too close to tell:"),
        (0.8, 0.8, "Neither."),
    ] {
        let words = comparison(
            [&saying(left), &saying(right)],
            &labels,
            BinCount::default(),
        )
        .unwrap();
        assert!(words.starts_with(start), "{words}");
    }
}

#[test]
fn few_answers_get_no_verdict_and_a_pass_takes_many() {
    for (answers, confidence, expected) in [
        (20, 0.99, "Too few answers to tell"),
        (100, 0.99, "Too sure of itself"),
        (100, 0.5, "Too few answers to tell"),
        (2000, 0.5, "About as sure as it should be"),
    ] {
        // Every other answer is right.
        let labels = Vec::from_iter((0..answers).map(|image| image % 2));
        let answer = Answer {
            class: 0,
            confidence: confidence.try_into().unwrap(),
        };
        assert_eq!(
            verdict(&headline(&vec![answer; answers], &labels, BinCount::default()).unwrap()),
            expected
        );
    }
}
