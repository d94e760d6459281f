//! The lessons and the quiz.

use candor_page_core::address::{Address, View};
use candor_page_core::lessons::Lesson;

use crate::accessibility::IS_SETTLED;
use crate::browser::{DROP, Page, WebGpu};
use crate::candor::{TINY_RUN, binned, bundled_predictions, copy_without_weights};
use crate::gestures::{PHONE, PROJECTOR};

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn each_lesson_has_its_finding_and_the_quiz_keeps_the_score() {
    let run = copy_without_weights(&TINY_RUN);
    let page = Page::open(run.path(), WebGpu::Missing, "#/lessons/quiz");
    let network = &bundled_predictions(&TINY_RUN, "base")[..20];
    let mut student = Vec::new();
    for (image, &(truth, ..)) in network.iter().enumerate() {
        let (class, sure) = if image % 4 == 0 {
            ((truth + 1) % 10, 95)
        } else {
            (truth, 70)
        };
        page.find("question", &format!("[data-image='{image}']"));
        page.click(&format!("class-{class}"), "");
        page.click(&format!("sure-{sure}"), ":enabled");
        student.push((truth, class, f64::from(sure) / 100.0));
    }
    // Five answers are 95 points too sure, and fifteen are 30 too modest.
    page.assert_value("student-ece", 0.4625, 1e-12);
    page.assert_shows("student", &binned(&student, 5), 1e-12);
    page.assert_shows("network", &binned(network, 5), 1e-12);

    for side in ["student", "network"] {
        assert_eq!(
            page.text(&format!("{side}-verdict")),
            "Too few answers to tell"
        );
    }

    // The last one has no finding until something is taught.
    for lesson in Lesson::ALL
        .into_iter()
        .filter(|&lesson| lesson != Lesson::Teach)
    {
        page.go(&Address::from(View::Lesson(lesson)).to_string());
        page.click("what-to-notice", " summary");
        assert!(page.text("finding").len() > 100, "{lesson:?}");
        page.find("what-to-notice", "");
        assert_eq!(page.count("[data-testid=notice]"), 0, "{lesson:?}");
        page.until("document.querySelector('.diagram .bin')");
    }
    page.go("#/lessons/cascade");
    page.click("cascade-2", "");
    page.until("document.querySelector('[data-testid=tradeoff]')?.innerText.includes('DINOv2')");
    assert_eq!(page.count("[data-testid=notice]"), 0);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_quiz_has_a_next_picture_an_undo_and_two_keys_for_an_answer() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/lab");
    // A visitor's own file has no pictures, so the lesson keeps its own run.
    page.find("a-ece", "");
    page.hand_in(&TINY_RUN.join("predictions/base.csv"), DROP);
    page.until("location.hash.includes('run=yours.1')");
    page.use_menu("Lessons");
    page.run("document.querySelector('.lessons a').click()");
    page.find("question", "[data-image='0'] img");

    page.run("[...document.querySelectorAll('main :is(a, button)')].find(control => control.innerText.includes('Next')).click()");
    page.find("question", "[data-image='1']");
    page.keys(&["4", "a"]);
    page.assert_says("Picture 2 of 20");
    page.keys(&["Backspace"]);
    page.find("question", "[data-image='1'] [data-testid=undo]:disabled");
    page.keys(&["4", "d"].repeat(20));
    let answers = Vec::from_iter(
        bundled_predictions(&TINY_RUN, "base")[..20]
            .iter()
            .map(|row| (row.0, 3, 0.7)),
    );
    page.assert_shows("student", &binned(&answers, 5), 1e-12);
    page.click("undo", "");
    page.find("question", "[data-image='0']");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_lesson_fits_a_projector_and_its_control_is_near_its_chart_on_a_phone() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    for lesson in [
        "diagram",
        "temperature",
        "noise",
        "heads",
        "cascade",
        "shift",
    ] {
        page.resize(PROJECTOR);
        page.go(&format!("#/lessons/{lesson}"));
        page.until(&format!(
            "document.querySelector('.bench svg') && {IS_SETTLED}"
        ));
        for part in [".bench .legend", ".bench .controls input", ".bench svg"] {
            page.assert_in_view(part);
        }
        let smallest = page.run(
            "Math.min(...[...document.querySelectorAll('.bench :is(svg text, .legend li, .control span)')].filter(label => label.checkVisibility())
                .map(label => parseFloat(getComputedStyle(label).fontSize) * (label.ownerSVGElement?.getScreenCTM().a ?? 1)))",
        );
        assert!(
            smallest.as_f64().unwrap() >= 14.0,
            "{lesson}: {smallest} px"
        );

        page.resize(PHONE);
        let span = page.run(
            "const control = document.querySelector('.bench .controls input').getBoundingClientRect();
             Math.min(...[...document.querySelectorAll('.bench :is(svg, .preview)')].map(chart => chart.getBoundingClientRect()).filter(chart => chart.height)
                 .map(chart => Math.max(chart.bottom, control.bottom) - Math.min(chart.top, control.top)))",
        );
        assert!(
            span.as_f64().unwrap() <= f64::from(PHONE[1]),
            "{lesson}: {span} px"
        );
    }
}
