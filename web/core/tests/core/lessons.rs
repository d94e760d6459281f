//! Each lesson that ships its run must show the effect that its words claim.

use candor_calibration::metrics::{BinCount, Headline, Verdict};
use candor_page_core::address::{Address, View};
use candor_page_core::choices::Side;
use candor_page_core::lab::{Question, comparison, headline};
use candor_page_core::lessons::{CASCADES, Lesson};
use candor_page_core::routing::{self, Routing};
use candor_page_core::settings::Settings;

use crate::shipped;

/// Both sides as a student sees them, after changing one setting.
fn sides(lesson: Lesson, key: &str, value: &str) -> [Headline; 2] {
    let address = Address::from(View::Lesson(lesson)).with(key, value);
    let (record, logits) = shipped(&address);
    let settings = Settings::read(&address, &record);
    assert_eq!(settings.refused, [""; 0]);
    println!("{}", lesson.finding(&record, BinCount::default()).unwrap());
    Side::BOTH.map(|side| {
        let answers = Question::new(side, &settings).answers(&record, || logits.as_ref());
        headline(&answers.unwrap(), &record.labels, settings.bins).unwrap()
    })
}

fn ece(headline: &Headline) -> f64 {
    headline.equal_width.ece
}

#[test]
fn a_warmer_temperature_mends_the_ece_and_a_hot_one_overshoots() {
    let [base, warm] = sides(Lesson::Temperature, "temperature", "1.4");
    assert_eq!(
        (base.verdict, base.accuracy),
        (Verdict::Overconfident, warm.accuracy)
    );
    assert!(ece(&warm) < 0.6 * ece(&base));
    let [_, hot] = sides(Lesson::Temperature, "temperature", "3");
    assert_eq!(hot.verdict, Verdict::Underconfident);
}

#[test]
fn only_many_images_tell_a_small_error_from_none() {
    let [few, many] = ["100", "10000"].map(|images| sides(Lesson::Noise, "images", images));
    assert_eq!(
        few.each_ref().map(|side| side.verdict),
        [Verdict::NotDistinguishable; 2]
    );
    assert_ne!(many[0].verdict, Verdict::NotDistinguishable);
    assert_eq!(many[1].verdict, Verdict::NotDistinguishable);
    assert!(ece(&few[1]) > 3.0 * ece(&many[1]));
}

#[test]
fn all_of_the_images_show_that_the_assessor_is_better_calibrated() {
    let (record, _) = shipped(&Address::from(View::Lesson(Lesson::Noise)));
    let said = |images: usize| {
        let answers = |method| &record.methods[record.position(method).unwrap()].answers[..images];
        comparison(
            ["temperature", "assessor"].map(answers),
            &record.labels,
            BinCount::default(),
        )
        .unwrap()
    };
    assert!(said(100).starts_with("Too close to tell"));
    assert_eq!(
        said(10_000),
        "B is more honest: its average gap is 1.1 points smaller (95% interval: 0.1 to 3.0)."
    );
}

#[test]
fn more_bagged_heads_are_better_calibrated() {
    let [one, all] = sides(Lesson::Heads, "heads", "1,2,3,4,5");
    assert!(
        ece(&all) < ece(&one) - 0.015,
        "{} and {}",
        ece(&one),
        ece(&all)
    );
}

#[test]
fn the_papers_score_lets_more_unsure_answers_through_as_its_threshold_rises() {
    let start = Address::from(View::Lesson(Lesson::Cascade));
    let (record, _) = shipped(&start);
    let route = |address: Address| {
        Routing::new(
            record.chain.as_ref().unwrap(),
            &Settings::read(&address, &record).cascade.unwrap(),
        )
    };
    let raised = start.clone().with("threshold-1", 0.4);
    let [low, high, plain] =
        [start, raised.clone(), raised.with("score", "one-minus-p")].map(route);
    assert!(high.very_unsure.len() > low.very_unsure.len() + 200 && plain.very_unsure.is_empty());
    assert!(3 * high.very_unsure_right(&record.labels) < high.very_unsure.len());
    println!(
        "{}",
        Lesson::Cascade
            .finding(&record, BinCount::default())
            .unwrap()
    );
}

#[test]
fn one_of_the_lessons_cascades_pays_and_the_other_does_not() {
    let findings = CASCADES.map(|(run, _)| {
        let (record, _) = shipped(&Address::from(View::Lesson(Lesson::Cascade)).with("run", run));
        Lesson::Cascade
            .finding(&record, BinCount::default())
            .unwrap()
    });
    assert!(
        findings[0].starts_with("This one does not pay")
            && findings[1].starts_with("This one pays"),
        "{findings:?}"
    );
}

#[test]
fn the_cascade_view_agrees_on_which_of_them_saves_work() {
    for ((run, _), start) in CASCADES.into_iter().zip([
        "It saves no work, and gains little",
        "It saves work, and is about as accurate",
    ]) {
        let chain = shipped(&Address::from(View::Cascade).with("run", run))
            .0
            .chain
            .unwrap();
        let said = routing::comparison(
            &Routing::new(&chain, &chain.rules).point,
            &routing::best_member(&chain),
        );
        assert!(said.starts_with(start), "{said}");
    }
}
