//! The reliability diagram, as SVG. Its colours come from `STYLESHEET`.

use maud::{Markup, html};

use crate::metrics::{Bin, Reliability};
use crate::probability::Fraction;
use crate::text;

/// Colours, type and chart styles, for every page that shows a chart.
pub const STYLESHEET: &str = include_str!("../assets/theme.css");

const LEFT: f64 = 54.0;
const TOP: f64 = 24.0;
const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 220.0;
/// The strip under the diagram that shows how many images each bin holds.
const COUNTS_HEIGHT: f64 = 32.0;
const COUNTS_BASE: f64 = TOP + HEIGHT + 10.0 + COUNTS_HEIGHT;

fn x(confidence: f64) -> f64 {
    tidy(LEFT + confidence * WIDTH)
}

fn y(accuracy: f64) -> f64 {
    tidy(TOP + (1.0 - accuracy) * HEIGHT)
}

fn tidy(coordinate: f64) -> f64 {
    (coordinate * 100.0).round() / 100.0
}

/// Accuracy against confidence, bin by bin. The bin of `marked` is labelled as the photo's.
pub fn reliability_diagram(reliability: &Reliability, marked: Option<Fraction>) -> Markup {
    let summary = format!(
        "Reliability diagram of {} test images: accuracy {}, expected calibration error {}.",
        text::count(reliability.rows()),
        text::percent(reliability.accuracy()),
        text::percent(reliability.ece()),
    );
    let bins = reliability.bin_count();
    let span = |index| (bins.edge(index), bins.edge(index + 1));
    let fullest = reliability
        .bins()
        .map(|(_, bin)| bin.count())
        .fold(1, u64::max);
    html! {
        svg.diagram xmlns="http://www.w3.org/2000/svg" viewBox="0 0 364 328" role="img" aria-label=(summary) {
            (axes())
            @for (index, bin) in reliability.bins() { (bar(bin, span(index), fullest)) }
            line.ideal x1=(x(0.0)) y1=(y(0.0)) x2=(x(1.0)) y2=(y(1.0)) {}
            @if let Some(confidence) = marked { (marker(span(bins.index_of(confidence)))) }
        }
    }
}

/// The key to a diagram's marks.
pub fn legend() -> Markup {
    html! {
        ul.legend {
            li { span.swatch.right {} "How often it was right" }
            li { span.swatch.gap {} "It said more" }
            li { span.swatch.gap.modest {} "It said less" }
            li { span.swatch.ideal {} "Perfect calibration" }
            li { span.swatch.right.sparse {} "Too few images to judge" }
        }
    }
}

fn axes() -> Markup {
    html! {
        @for tick in [0.0, 0.25, 0.5, 0.75, 1.0] {
            @let label = format!("{}%", tick * 100.0);
            line.grid x1=(x(0.0)) y1=(y(tick)) x2=(x(1.0)) y2=(y(tick)) {}
            text x=(LEFT - 6.0) y=(y(tick) + 4.0) text-anchor="end" { (label) }
            text x=(x(tick)) y=(COUNTS_BASE + 16.0) text-anchor="middle" { (label) }
        }
        line.grid x1=(x(0.0)) y1=(COUNTS_BASE) x2=(x(1.0)) y2=(COUNTS_BASE) {}
        text x=(LEFT - 6.0) y=(COUNTS_BASE - 6.0) text-anchor="end" { "Images" }
        text.axis x=(x(0.5)) y=(COUNTS_BASE + 36.0) text-anchor="middle" { "Confidence" }
        text.axis transform={ "translate(12 " (y(0.5)) ") rotate(-90)" } text-anchor="middle" { "Accuracy" }
    }
}

fn bar(bin: Bin, (from, to): (f64, f64), fullest: u64) -> Markup {
    let margin = (to - from) * 0.05;
    let left = x(from + margin);
    let width = tidy(x(to - margin) - left);
    let (right, said) = (y(bin.accuracy()), y(bin.mean_confidence()));
    let count = tidy((bin.count() as f64 / fullest as f64 * COUNTS_HEIGHT).max(1.0));
    html! {
        g.bin.sparse[bin.is_sparse()] {
            title {
                "Said " (text::percent(bin.mean_confidence())) " on average; right on "
                (text::count(bin.correct())) " of " (text::count(bin.count()))
                " (" (text::percent(bin.accuracy())) ")"
            }
            rect.right x=(left) y=(right) width=(width) height=(tidy(y(0.0) - right)) {}
            rect.gap.modest[right < said] x=(left) y=(right.min(said)) width=(width) height=(tidy((right - said).abs())) {}
            rect.count x=(left) y=(tidy(COUNTS_BASE - count)) width=(width) height=(count) {}
        }
    }
}

fn marker((from, to): (f64, f64)) -> Markup {
    // The label stays inside the picture, even over the outermost bins.
    let label = x(((from + to) / 2.0).min(0.92));
    html! {
        g.marker {
            rect x=(x(from)) y=(TOP - 3.0) width=(tidy(x(to) - x(from))) height=(COUNTS_BASE - TOP + 5.0) rx="3" {}
            text x=(label) y=(TOP - 9.0) text-anchor="middle" { "This photo" }
        }
    }
}
