//! Every view makes sense to a newcomer, and every chart says what it shows once it is downloaded.

use candor_page_core::address::{Address, View};

use crate::accessibility::IS_SETTLED;
use crate::browser::{Page, WebGpu};
use crate::candor::TINY_RUN;

/// These may stand only in a button that explains them, or behind a fold.
const JARGON: &str = "/\\b(ECE|noise|distinguishable|assessor|held-out|folds?|backbone|weights|bursts?|paper's score|doubt allowed|error bound|WebGPU|CPU|conformal|logits?|this run|TypeError)\\b|safetensors|\\s--[a-z]/gi";

#[track_caller]
pub(crate) fn assert_plain(page: &Page) {
    let found = page.run(&format!(
        "const terms = [...document.querySelectorAll('.term')].map(term => term.innerText.toLowerCase());
         const menus = [...document.querySelectorAll('select')];
         menus.forEach(menu => menu.hidden = true);
         const words = document.body.innerText.match({JARGON}) ?? [];
         menus.forEach(menu => menu.hidden = false);
         words.filter(word => !terms.some(term => term.includes(word.toLowerCase()))).join(', ')"
    ));
    assert_eq!(
        found,
        "",
        "at {}: {}",
        page.run("location.hash"),
        page.run("document.body.innerText")
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn no_view_uses_jargon_without_explaining_it() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/?example=1");
    page.answer("example-1.png");
    assert_plain(&page);
    let card = page
        .run("document.querySelector('.answer').innerText")
        .to_string();
    assert!(
        card.contains("% sure")
            && card.contains("On test images from CIFAR-10")
            && !card.contains("Heads"),
        "{card}"
    );
    page.find("more", ":not([open]) [data-testid=method]");
    for view in View::all() {
        page.go(&Address::from(view).to_string());
        page.until(IS_SETTLED);
        assert_plain(&page);
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn each_downloaded_chart_has_its_title_method_data_images_and_key() {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "");
    for (hash, id, file, words) in [
        (
            "#/?method=platt",
            "record-diagram",
            "reliability-diagram-platt-scaling-cifar-10",
            "Too sure",
        ),
        (
            "#/lab?a=temperature&images=50",
            "a-diagram",
            "reliability-diagram-temperature-scaling-cifar-10",
            "Images: 50",
        ),
        (
            "#/lab?show=risk",
            "risk-coverage",
            "when-to-ask-a-person-a-is-",
            "Left for a person",
        ),
        (
            "#/shift?sample=6&blur=20",
            "shifted-diagram",
            "blur-20-grain-30",
            "Data: CIFAR-10, blur 20, grain 30",
        ),
        (
            "#/cascade",
            "flow",
            "where-the-images-stop-cascade-of-member-1",
            "Passed on",
        ),
        (
            "#/cascade",
            "accuracy-cost",
            "accuracy-and-work-cascade",
            "One member alone",
        ),
        (
            "#/cascade?member=2",
            "doubt-histogram",
            "doubt-of-right-and-wrong-answers-member-2",
            "Wrong",
        ),
    ] {
        page.go(hash);
        page.find(id, " svg");
        let (name, svg) = page.download(&format!("{id}-svg"));
        let svg = String::from_utf8(svg).unwrap();
        assert!(name.starts_with("candor-") && name.contains(file), "{name}");
        for words in [">Method: ", ">Data: CIFAR-10", ">Images: ", words] {
            assert!(svg.contains(words), "{name} lacks {words}");
        }
    }
}
