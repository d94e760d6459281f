//! Compare and Cascade, against the trainer's own predictions. Neither may need the weights.

use candor_calibration::text::percent;
use headless_chrome::browser::tab::point::Point;

use crate::browser::{Page, WebGpu, data};
use crate::candor::{DEFAULT_RUN, binned, bundled_predictions, copy_without_weights, read_json};

fn rows(method: &str) -> Vec<(usize, usize, f64)> {
    bundled_predictions(&DEFAULT_RUN, method)
}

/// With the real mouse, at a share of a chart's horizontal axis.
fn click_chart(page: &Page, id: &str, share: f64) {
    let bounds = page.run(&format!(
        "const chart = document.querySelector('[data-testid={id}]'); chart.scrollIntoView({{ block: 'center' }});
         const {{ x, y, width, height }} = chart.getBoundingClientRect(); JSON.stringify([x, y, width, height])"
    ));
    let [x, y, width, height]: [f64; 4] = serde_json::from_str(bounds.as_str().unwrap()).unwrap();
    // The axis runs from 54 to 344 in a picture that is 364 wide.
    let (x, y) = (x + width * (54.0 + 290.0 * share) / 364.0, y + height / 2.0);
    page.tab.click_point(Point { x, y }).unwrap();
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_sliders_recompute_both_sides_and_the_address_holds_them() {
    let run = copy_without_weights(&DEFAULT_RUN);
    let page = Page::open(run.path(), WebGpu::Missing, "#/lab");
    page.assert_shows("a", &binned(&rows("base"), 15), 1e-12);
    page.assert_shows("b", &binned(&rows("assessor"), 15), 1e-12);
    page.set("a", "dll");
    page.set("bins", "7");
    // Its sixth stop.
    page.set("images", "5");
    page.assert_shows("a", &binned(&rows("dll")[..500], 7), 1e-12);
    assert_eq!(page.run("location.hash"), "#/lab?a=dll&bins=7&images=500");
    page.reload();
    page.assert_shows("b", &binned(&rows("assessor")[..500], 7), 1e-12);
    page.run("history.back()");
    page.assert_shows("a", &binned(&rows("dll"), 7), 1e-12);

    page.set("temperature", "1");
    page.assert_shows("b", &binned(&rows("base"), 7), 1e-6);
    let fitted = &read_json(&DEFAULT_RUN.join("results.json"))["temperature"];
    page.go(&format!(
        "#/lab?a=your-temperature&temperature={fitted}&b=your-average"
    ));
    page.assert_shows("a", &binned(&rows("temperature"), 15), 1e-6);
    page.assert_shows("b", &binned(&rows("average"), 15), 1e-6);
    for head in [1, 2, 4, 5] {
        page.click(&format!("head-{head}"), "");
    }
    page.assert_shows("b", &binned(&rows("head-3"), 15), 1e-6);
    page.find("head-3", ":disabled");

    page.go("#/lab?bins=many");
    assert!(page.text("notice").contains("bins=many"));
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn bins_mistakes_the_ranking_and_the_threshold_open_and_download() {
    let run = copy_without_weights(&DEFAULT_RUN);
    let page = Page::open(run.path(), WebGpu::Missing, "#/lab?bins=10");
    let mut base = Vec::from_iter(rows("base").into_iter().enumerate());
    page.find("a-diagram", " svg");
    click_chart(&page, "a-diagram", 0.75);
    let in_bin = Vec::from_iter(base.iter().filter(|(_, row)| row.2 > 0.7 && row.2 <= 0.8));
    page.find(
        "gallery",
        &format!(
            "[data-count='{}'] li:first-child[data-image='{}']",
            in_bin.len(),
            in_bin[0].0
        ),
    );
    page.until("document.querySelector('.gallery img').naturalWidth == 320");

    base.sort_by(|(_, a), (_, b)| b.2.total_cmp(&a.2));
    let is_wrong = |(_, row): &&(usize, (usize, usize, f64))| row.0 != row.1;
    page.click("show-mistakes", "");
    let surest = base.iter().find(is_wrong).unwrap().0;
    page.find(
        "gallery",
        &format!(" li:first-child[data-image='{surest}']"),
    );

    page.click("show-risk", "");
    page.find("risk-coverage", " svg");
    click_chart(&page, "risk-coverage", 0.6);
    page.assert_value(
        "a-risk",
        base[..1200].iter().filter(is_wrong).count() as f64 / 1200.0,
        1e-12,
    );
    page.until("location.hash.includes('accept=0.6&')");

    page.go("#/lab?show=ranking");
    page.until("document.querySelector('.ranking[aria-busy=false]')");
    let results = read_json(&DEFAULT_RUN.join("results.json"));
    let mut methods = results["methods"].as_array().unwrap().clone();
    let ece =
        |method: &serde_json::Value| binned(&rows(method["method"].as_str().unwrap()), 15).ece();
    methods.sort_by(|a, b| ece(a).total_cmp(&ece(b)));
    let (name, table) = page.download("ranking-csv");
    let table = Vec::from_iter(
        csv::Reader::from_reader(&table[..])
            .into_records()
            .map(Result::unwrap),
    );
    assert_eq!((&*name, table.len()), ("candor-ranking.csv", methods.len()));
    for (row, method) in table.iter().zip(&methods) {
        assert!((row[1].parse::<f64>().unwrap() - ece(method)).abs() < 1e-12);
        assert_eq!(row[7], method["parameters"].to_string());
    }

    let svg = String::from_utf8(page.download("a-diagram-svg").1).unwrap();
    assert!(
        svg.contains(&format!(
            ">Average gap (ECE): {}.",
            percent(binned(&rows("base"), 15).ece())
        )) && svg.contains("<style>")
    );
    let png = image::load_from_memory(&page.download("a-diagram-png").1)
        .unwrap()
        .into_rgb8();
    assert_eq!(png.width(), 4 * 364);
    assert!(png.pixels().any(|pixel| pixel.0 == [0x23, 0x61, 0x9e]));
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_cascade_follows_its_thresholds() {
    let run = copy_without_weights(&DEFAULT_RUN);
    let page = Page::open(run.path(), WebGpu::Missing, "#/cascade");
    page.assert_shows("cascade", &binned(&rows("cascade"), 15), 1e-12);
    let sure = rows("base").iter().filter(|row| 1.0 - row.2 <= 0.2).count();
    assert!(page.text("flow").contains(&format!(
        "Member 1 answers: {}",
        candor_calibration::text::count(sure)
    )));

    page.set("threshold-1", "1");
    page.assert_shows("cascade", &binned(&rows("base"), 15), 1e-12);
    page.assert_value("cost", 1.0, 0.0);
    page.go("#/cascade?threshold-1=0&threshold-2=0&threshold-3=0");
    page.assert_value("cost", 3.0, 0.01);
    let least_doubtful = data(&page.find("cascade-ece", ""), "value");
    page.set("consensus", "last");
    page.find(
        "cascade-ece",
        &format!(":not([data-value='{least_doubtful}'])"),
    );

    page.go("#/cascade?threshold-1=0.5");
    page.set("score", "paper");
    let very_unsure = rows("base").iter().filter(|row| row.2 < 0.5).count();
    page.assert_value("very-unsure", very_unsure as f64, 0.0);
    page.click("unsure", " summary");
    page.find("gallery", &format!("[data-count='{very_unsure}']"));
    page.click("histograms", " summary");
    assert!(page.text("doubt-histogram").contains("Doubt"));
}
