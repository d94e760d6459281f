use candor_shared::chart::reliability_diagram;
use candor_shared::text::{confidence, count, track_record};

use crate::{fraction, reliability};

#[test]
fn the_sentence_says_how_the_photos_bin_fared() {
    let rows = [
        vec![(0.9, true); 72],
        vec![(0.9, false); 28],
        vec![(0.5, true); 3],
        vec![(0.999, true); 999],
        vec![(0.999, false)],
    ];
    let reliability = reliability(&rows.concat(), 15);
    for (photo, ending) in [
        (
            0.88,
            "On CIFAR-10 test images, when it says about 90%, it is right 72% of the time.",
        ),
        (
            1.0,
            "when it says nearly 100%, it is right 99% of the time.",
        ),
        (0.51, "it is right 3 of 3 times: too few to judge."),
        (
            0.2,
            "never said about 20%, so there is no record to check this against.",
        ),
    ] {
        let sentence = track_record("CIFAR-10", &reliability, fraction(photo));
        assert!(sentence.ends_with(ending), "{sentence}");
    }
}

#[test]
fn figures_read_as_people_write_them() {
    assert_eq!(
        [0.1234, 0.9994, 0.9996].map(|value| confidence(fraction(value))),
        ["12.3%", "99.9%", ">99.9%"]
    );
    assert_eq!(
        [0, 999, 2000, 1_002_003].map(count),
        ["0", "999", "2,000", "1,002,003"]
    );
}

#[test]
fn the_diagram_draws_each_filled_bin_and_marks_the_photos() {
    let reliability = reliability(&[(0.8, true), (1.0, false), (0.3, false)], 4);
    let svg = reliability_diagram(&reliability, Some(fraction(0.6))).into_string();
    assert_eq!(svg.matches(r#"<g class="bin"#).count(), 2);
    // The plot is 290 wide from x = 54, and 220 high from y = 24.
    assert!(
        svg.contains(r#"<rect class="right" x="275.13" y="134""#),
        "{svg}"
    );
    assert!(
        svg.contains(r#"<rect class="gap" x="275.13" y="46" width="65.25" height="88""#),
        "{svg}"
    );
    assert!(svg.contains(r#"<g class="marker"><rect x="199" "#), "{svg}");
    assert!(
        !reliability_diagram(&reliability, None)
            .into_string()
            .contains("marker")
    );
}
