//! Every view, on a phone in the light and on a projector in the dark.

use candor_page_core::address::{Address, View};

use crate::browser::{Page, WebGpu};
use crate::candor::TINY_RUN;

/// What the views' own addresses leave closed.
const STATES: [&str; 6] = [
    "#/?example=1",
    "#/lab?show=bins&bin=8",
    "#/lab?show=mistakes",
    "#/lab?show=ranking",
    "#/lab?show=risk",
    "#/lab?run=missing",
];

pub(crate) const IS_SETTLED: &str = "!document.querySelector('progress:not([value]), .status progress, [aria-busy=true], .waiting')";

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn axe_finds_nothing_serious_and_nothing_scrolls_sideways() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    page.find("backend", "");
    let states = STATES.map(|hash| Address::parse(hash).unwrap());
    assert_accessible(
        &page,
        &Vec::from_iter(View::all().map(Address::from).chain(states)),
    );
}

pub(crate) fn assert_accessible(page: &Page, addresses: &[Address]) {
    let axe = std::env::var("CANDOR_AXE")
        .expect("`cargo xtask check` names axe-core's script in CANDOR_AXE");
    page.tab
        .evaluate(&std::fs::read_to_string(axe).unwrap(), false)
        .unwrap();
    let mut faults = Vec::new();
    for (width, theme) in [(360, "light"), (1600, "dark")] {
        page.resize([width, 900]);
        for address in addresses {
            let hash = address.clone().with("theme", theme).to_string();
            page.go(&hash);
            page.until(IS_SETTLED);
            page.run("document.querySelectorAll('details').forEach(details => details.open = true); new Promise(done => setTimeout(done, 50))");
            let found = page.run(
                "axe.run({ resultTypes: ['violations'] }).then(({ violations }) => violations
                     .filter(({ impact }) => ['serious', 'critical'].includes(impact))
                     .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)
                     .concat([...document.querySelectorAll('*')]
                         .filter(box => box == document.documentElement || ['auto', 'scroll'].includes(getComputedStyle(box).overflowX))
                         .filter(box => box.scrollWidth > box.clientWidth)
                         .map(box => `${box.tagName}.${box.className} scrolls sideways`))
                     .join('; '))",
            );
            faults.extend((found != "").then(|| format!("{hash} at {width} px: {found}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_keyboard_alone_moves_between_views_and_works_a_slider_and_a_term() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/lessons");
    page.until("document.querySelector('.lessons')");
    let tab_to = |selector: &str| {
        let has_arrived =
            || page.run(&format!("document.activeElement.matches({selector:?})")) == true;
        assert!(
            (0..40).any(|_| page.tab.press_key("Tab").is_ok() && has_arrived()),
            "{selector} is out of reach"
        );
    };
    tab_to("[href='#/lab']");
    page.tab.press_key("Enter").unwrap();
    page.until("document.activeElement.matches('main') && document.title == 'Compare · Candor'");
    page.find("a-ece", "[data-value]");
    tab_to(".key .term:last-child");
    page.tab.press_key("Enter").unwrap();
    page.until(
        "document.querySelector('dialog[open]')?.innerText.includes('the true one 95 times')",
    );
    page.tab.press_key("Escape").unwrap();
    page.until("document.activeElement.matches('.term')");
    page.run("document.querySelector('main').focus()");
    tab_to("[data-testid=bins]");
    page.tab.press_key("ArrowRight").unwrap();
    page.until("location.hash == '#/lab?bins=16'");
}

/// Schools' iPads run Safari 16.4, which would drop each rule that uses one of these.
#[test]
fn the_styles_use_nothing_that_safari_16_lacks() {
    let styles = [
        candor_report::chart::STYLESHEET,
        include_str!("../../../web/page/page.css"),
    ]
    .concat();
    for feature in [
        "light-dark(",
        "popover",
        "@starting-style",
        "@scope",
        "text-wrap",
        "\" / \"",
        "&",
    ] {
        assert!(!styles.contains(feature), "{feature}");
    }
}
