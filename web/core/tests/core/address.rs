use std::sync::LazyLock;

use candor_bundle::test_predictions::TestLogits;
use candor_calibration::cascade::Consensus;
use candor_images::corruption::Distortion;
use candor_page_core::address::{Address, View};
use candor_page_core::choices::{Side, Subject};
use candor_page_core::lab::Question;
use candor_page_core::lessons::Lesson;
use candor_page_core::record::Record;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{settings, shipped};

static RUN: LazyLock<(Record, Option<TestLogits>)> =
    LazyLock::new(|| shipped(&View::Lesson(Lesson::Heads).into()));

#[test]
fn each_view_has_a_short_address() {
    for (hash, view, written) in [
        ("", View::Try, "#/"),
        ("#/", View::Try, "#/"),
        ("#/Lab/", View::Lab, "#/lab"),
        ("#lab?heads=1%2C3", View::Lab, "#/lab?heads=1,3"),
        ("#/shift?noise=30", View::Shift, "#/shift"),
        (
            "#/lessons/quiz",
            View::Lesson(Lesson::Quiz),
            "#/lessons/quiz",
        ),
    ] {
        let address = Address::parse(hash).unwrap();
        assert_eq!((address.view(), &*address.to_string()), (view, written));
    }
    assert_eq!(Address::parse("#/laboratory"), None);
}

#[test]
fn another_view_keeps_the_visitors_theme_and_run_but_not_a_lessons() {
    let towards = |hash, view| Address::parse(hash).unwrap().towards(view).to_string();
    assert_eq!(
        towards("#/lab?run=mine&theme=dark&bins=4", View::Try),
        "#/?run=mine&theme=dark"
    );
    assert_eq!(
        towards("#/lessons/heads?theme=dark", View::Try),
        "#/?theme=dark"
    );
    assert_eq!(
        towards("#/lab?run=mine", View::Lesson(Lesson::Heads)),
        "#/lessons/heads"
    );
    let taught =
        [View::Try, View::Shift, View::Teach].map(|view| towards("#/lab?run=taught", view));
    assert_eq!(taught, ["#/?run=taught", "#/shift", "#/teach"]);
    let borrowed = "#/lab?run=lessons.cifar100-tuned";
    assert_eq!(towards(borrowed, View::Lessons), "#/lessons");
    assert_eq!(
        towards(borrowed, View::Cascade),
        "#/cascade?run=lessons.cifar100-tuned"
    );
}

#[test]
fn settings_are_read_and_those_that_do_not_fit_are_named() {
    let record = &RUN.0;
    let read = settings(
        "#/lab?a=DLL&b=your-average&heads=3,1,3&bins=7&bin=7&rotation=-90&threshold-2=0.5&consensus=last",
        record,
    );
    assert_eq!(
        read.subjects,
        [
            Subject::Recorded(record.position("dll").unwrap()),
            Subject::OwnAverage
        ]
    );
    assert_eq!(
        (read.heads, read.bins.get(), read.bin),
        (vec![0, 2], 7, Some(6))
    );
    assert_eq!(read.corruption.level(Distortion::Rotation), -90);
    let cascade = read.cascade.unwrap();
    assert_eq!(
        Vec::from_iter(cascade.thresholds.iter().map(|limit| limit.get())),
        [0.2, 0.5, 0.2]
    );
    assert_eq!(
        (cascade.consensus, read.refused.len()),
        (Consensus::Last, 0)
    );

    for setting in [
        "a=head-9",
        "bins=0",
        "bin=16",
        "heads=0",
        "heads=6",
        "images=2001",
        "temperature=NaN",
        "temperature=1,5",
        "blur=101",
        "example=1",
    ] {
        let mut read = settings(&format!("#/lab?{setting}"), record);
        assert_eq!(std::mem::take(&mut read.refused), [setting]);
        assert_eq!(read, settings("#/lab", record));
    }
}

#[test]
fn the_menu_leads_back_to_a_view_as_it_was_left_unless_another_run_was_chosen() {
    for (here, left, expected) in [
        ("#/lab", "#/shift?blur=20", "#/shift?blur=20"),
        (
            "#/lab?theme=dark",
            "#/shift?blur=20",
            "#/shift?blur=20&theme=dark",
        ),
        (
            "#/lab?run=lessons.cifar100-tuned",
            "#/shift?blur=20",
            "#/shift?blur=20",
        ),
        ("#/lab?run=mine", "#/shift?blur=20", "#/shift?run=mine"),
        ("#/cascade", "#/lab?bins=3&run=mine", "#/lab"),
        (
            "#/lessons",
            "#/lab?bins=3&run=mine",
            "#/lab?bins=3&run=mine",
        ),
        ("#/lab?run=yours.1", "#/lessons", "#/lessons"),
    ] {
        let [here, left] = [here, left].map(|hash| Address::parse(hash).unwrap());
        assert_eq!(here.back_to(&left).to_string(), expected);
    }
}

#[test]
fn every_view_reads_its_own_presets_and_names_other_settings() {
    for view in View::all() {
        assert_eq!(
            Address::from(view)
                .with("threshold1", 0.4)
                .unknown_settings(),
            ["threshold1=0.4"]
        );
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_setting_survives_the_url(view in prop::sample::select(Vec::from_iter(View::all())), key in "[a-z-]{1,9}", value in ".{0,12}") {
        let address = Address::from(view).with(&key, value).without("noise");
        assert_eq!(Address::parse(&address.to_string()), Some(address));
    }

    #[test]
    fn any_address_gives_both_sides_an_answer_for_each_image(
        pairs in prop::collection::vec(("a|b|heads|images|temperature|bins", "[0-9,.-]{0,4}|your-average|your-temperature|head-[0-9]"), 0..6),
    ) {
        let (record, logits) = &*RUN;
        let address = pairs.iter().fold(Address::from(View::Lab), |address, (key, value)| address.with(key, value));
        let settings = settings(&address.to_string(), record);
        for side in Side::BOTH {
            let answers = Question::new(side, &settings).answers(record, || logits.as_ref());
            assert_eq!(answers.unwrap().len(), settings.images);
        }
    }
}
