use candor_calibration::metrics::BinCount;
use candor_calibration::probability::Answer;
use candor_page_core::lab::comparison;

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
        (0.95, 0.8, "B is. Its ECE is 15.0 points lower"),
        (0.8, 0.95, "A is. Its ECE is 15.0 points lower"),
        (0.69, 0.71, "Too close to tell."),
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
