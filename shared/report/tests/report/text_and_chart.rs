use candor_calibration::text::{confidence, count, points, significant, threshold};
use candor_report::chart::{self, Dot, DotPlot, Mark, Scale, histogram, reliability_diagram};
use candor_report::sentences::track_record;

use candor_test_support::{fraction, reliability};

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
            "On test images from CIFAR-10, when it says about 90%, it is right 72% of the time.",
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
    assert_eq!(
        [0.7, 0.26238, 0.99999876, 1.0].map(|value| threshold(fraction(value))),
        ["0.7000", "0.2623", "0.9999987", "1.0000"]
    );
    assert_eq!([-1e-9, 0.01234].map(points), ["+0.00", "+1.23"]);
    assert_eq!(
        [0.1 + 0.2, 1234.0, 4.26e9].map(significant),
        ["0.3", "1230", "4.26e9"]
    );
}

#[test]
fn the_diagram_draws_each_filled_bin_and_marks_the_photos() {
    let headline = reliability(&[(0.8, true), (1.0, false), (0.3, false)], 4).into();
    let mark = Mark {
        bin: 2,
        label: "This photo".to_owned(),
    };
    let svg = reliability_diagram(&headline, Some(&mark)).into_string();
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
    assert!(
        svg.contains(">Too few answers to tell<") && svg.contains(">ECE 36.7%; noise floor "),
        "{svg}"
    );
    assert!(svg.contains(r#"<g class="marker"><rect x="199" "#), "{svg}");

    let enough = reliability(&[(0.5, true), (0.5, false)].repeat(50), 4).into();
    let svg = reliability_diagram(&enough, None).into_string();
    assert!(svg.contains(">Not distinguishable from calibrated<"));
    assert!(
        !reliability_diagram(&headline, None)
            .into_string()
            .contains("marker")
    );
}

#[test]
fn dots_sit_at_their_values_between_round_ticks() {
    let dot = Dot {
        value: 0.82,
        margin: 0.005,
        is_hollow: false,
        noise_floor: None,
    };
    let plot = DotPlot {
        titles: ["Method", "Accuracy"],
        columns: vec![("<b>".to_owned(), vec![dot])],
        reference: [0.803, 0.803],
    };
    let svg = plot.render(Scale::covering(plot.extent())).into_string();
    // The axis runs from 80% to 82.5% over 220 units, and ends at 244.
    assert!(svg.contains(">80%<") && svg.contains(">82.5%<"), "{svg}");
    assert!(svg.contains(r#"<circle cx="199" cy="68""#), "{svg}");
    assert!(svg.contains("&lt;b&gt;") && !svg.contains("<b>"));
}

#[test]
fn a_histogram_shows_one_wrong_answer_beside_many_right_ones() {
    let mut rows = vec![(0.9, true); 998];
    rows.extend([(0.9, false), (0.1, true)]);
    let svg = histogram(&reliability(&rows, 2), "Confidence").into_string();
    assert!(svg.contains("0.5 to 1: 998 right, 1 wrong"), "{svg}");
    // One image is 0.3 of 4.3 decades high, and none has no bar.
    assert_eq!(svg.matches(r#"height="15.35""#).count(), 2, "{svg}");
    assert_eq!(svg.matches(r#"height="0""#).count(), 1, "{svg}");
}

#[test]
fn a_users_names_stay_text_in_a_charts_file_and_its_name() {
    let caption = chart::Caption {
        title: "Stops".to_owned(),
        method: "<script>\u{1}".to_owned(),
        data: format!("../{}", "é".repeat(99)),
        images: 1234,
        findings: Vec::new(),
        key: chart::Key::FLOW,
    };
    let stop = chart::Stop {
        title: "All".to_owned(),
        right: 1,
        wrong: 1,
    };
    let file = caption.around(&chart::flow(&[stop]).into_string());
    for words in [
        ">Method: &lt;script&gt; <",
        ">Images: 1,234<",
        ">Passed on<",
    ] {
        assert!(file.contains(words), "{words}");
    }
    assert!(!file.contains("var(") && !file.contains(&"é".repeat(49)));
    assert_eq!(
        caption.file_name(),
        format!("candor-stops-script-{}", "é".repeat(40))
    );
}
