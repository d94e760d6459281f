use candor_calibration::abstention::Shortfall;
use candor_report::abstention::remedy;
use candor_test_support::fraction;

#[test]
fn the_remedy_counts_photos_and_not_certify_images() {
    let add_more = "Add more photos, and mend any that are in the wrong class.";
    for (photos, needed, reachable, expected) in [
        (
            300,
            Some(90),
            Some(0.15),
            "These photos are probably enough for a target of 15%. For a target of 5%, label about 300 more photos.",
        ),
        (
            300,
            Some(60),
            None,
            "For a target of 5%, label about 100 more photos.",
        ),
        (
            300,
            Some(5000),
            None,
            &format!("A target of 5% needs a better model. {add_more}"),
        ),
        (
            300,
            None,
            None,
            &format!("A target of 5% needs a better model. {add_more}"),
        ),
        (60, Some(90), Some(0.3), add_more),
    ] {
        let shortfall = Shortfall {
            target: fraction(0.05),
            found: 45,
            needed,
            reachable,
        };
        assert_eq!(remedy(&shortfall, photos), expected);
    }
}
