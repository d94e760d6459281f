//! The lessons, on a site whose weights have not arrived.

use candor_page_core::address::{Address, View};
use candor_page_core::lessons::Lesson;

use crate::browser::{Page, WebGpu};
use crate::candor::{TINY_RUN, binned, bundled_predictions, copy_without_weights};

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
