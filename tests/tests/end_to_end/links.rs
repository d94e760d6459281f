//! A link shows what it sets, or says why not, and the menu leads back to a view as it was left.

use crate::browser::{Page, WebGpu};
use crate::candor::TINY_RUN;
use crate::gestures::PHONE;

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_link_shows_what_it_sets_or_a_notice() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/cascade?member=2");
    page.find(
        "histograms",
        "[open] [data-testid=member] [value='2']:checked",
    );
    page.assert_in_view("[data-testid=member]");
    page.go("#/lab?temperature=2");
    page.find("b", " [value=your-temperature]:checked");
    page.go("#/?method=vote");
    page.find("more", "[open]");
    assert_eq!(page.count("[data-testid=notice]"), 0);
    for (view, setting) in [
        ("cascade", "threshold1=0.4"),
        ("cascade", "threshold-9=0.4"),
        ("lab", "blur=20"),
        ("teach", "bins=3"),
    ] {
        page.go(&format!("#/{view}?{setting}"));
        assert!(page.text("notice").contains(setting));
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_stress_tests_finding_is_in_view_on_a_phone_and_is_kept() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/shift?sample=20");
    page.resize(PHONE);
    page.set("blur", "25");
    page.find("shift-progress", "[data-done='6'][hidden]");
    assert!(
        !page
            .run("document.body.innerText")
            .to_string()
            .contains("6 of")
    );
    assert_eq!(page.count("[data-testid=run] [value^=lessons]"), 0);
    page.click("shift-run", "");
    page.find("shift-progress", "[data-done='20'][data-running=false]");
    page.assert_in_view("[data-testid=shift-finding]");
    let finding = page.text("shift-finding");
    assert!(finding.starts_with("Spoiled, it is"), "{finding}");
    page.use_menu("Compare");
    page.find("run", " [value^=lessons]");
    page.use_menu("Stress test");
    assert_eq!(page.text("shift-finding"), finding);
}
