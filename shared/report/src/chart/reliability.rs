//! The reliability diagram.

use maud::{Markup, html};

use super::{HEIGHT, Key, LEFT, TOP, frame, tidy, x, x_tick, y, y_tick};
use candor_calibration::interval::Interval;
use candor_calibration::metrics::{Bin, ClassVerdict, Headline, PositiveClass, Verdict};
use candor_calibration::text;

/// The strip under the diagram that shows how many images each bin holds.
const COUNTS_HEIGHT: f64 = 32.0;
const COUNTS_BASE: f64 = TOP + HEIGHT + 10.0 + COUNTS_HEIGHT;

/// What a diagram's bins hold, and the words before how many of them came true.
type Words = [&'static str; 2];
const ANSWERS: Words = ["Images", "right on"];
const ROWS: Words = ["Rows", "that class in"];

/// A frame around one bin, with a few words above it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub bin: usize,
    pub label: String,
}

/// Accuracy against confidence, bin by bin.
pub fn reliability_diagram(headline: &Headline, mark: Option<&Mark>) -> Markup {
    let figures = format!(
        "ECE {}; noise floor {}, up to {}",
        text::percent(headline.equal_width.ece),
        text::percent(headline.noise_floor.median),
        text::percent(headline.noise_floor.p95),
    );
    let verdict = match headline.verdict {
        Verdict::NotDistinguishable if is_sparse(headline) => "Too few answers to tell".to_owned(),
        verdict => verdict.to_string(),
    };
    let summary = format!(
        "Reliability diagram of {} answers: accuracy {}, {figures}. {verdict}.",
        text::count(headline.rows),
        text::percent(headline.accuracy),
    );
    let titles = ["Confidence", "Accuracy"];
    frame(
        &summary,
        titles,
        COUNTS_BASE,
        &marks(headline, mark, ANSWERS),
        &[verdict, figures],
    )
}

/// Whether every bin has too few rows to judge. A verdict's usual words would then read as a pass.
pub fn is_sparse(headline: &Headline) -> bool {
    headline.reliability.bins().all(|(_, bin)| bin.is_sparse())
}

/// The same in plain words, for a page that gives the figures beside it.
pub fn uncaptioned_diagram(headline: &Headline, mark: Option<&Mark>) -> Markup {
    let summary = format!(
        "Chart of how often {} answers were right, by how sure they were.",
        text::count(headline.rows)
    );
    frame(
        &summary,
        ["How sure", "How often right"],
        COUNTS_BASE,
        &marks(headline, mark, ANSWERS),
        &[],
    )
}

/// The share of one of two classes against its probability, bin by bin.
pub fn class_diagram(positive: &PositiveClass) -> Markup {
    let figures = format!(
        "Average gap {}; luck gives up to {}",
        text::percent(positive.ece),
        text::percent(positive.noise_floor.p95)
    );
    let verdict = match positive.verdict {
        ClassVerdict::TooHigh => "The probability is too high",
        ClassVerdict::TooLow => "The probability is too low",
        ClassVerdict::Mixed => "The probability is off both ways",
        ClassVerdict::NotDistinguishable if is_sparse(&positive.headline) => "Too few rows to tell",
        ClassVerdict::NotDistinguishable => "Luck can explain the gap",
    };
    let summary = format!(
        "Reliability diagram of the probability of {}: {figures}. {verdict}.",
        positive.class
    );
    frame(
        &summary,
        ["Probability of the class", "Share of that class"],
        COUNTS_BASE,
        &marks(&positive.headline, None, ROWS),
        &[verdict.to_owned(), figures],
    )
}

fn marks(
    Headline {
        reliability,
        noise_floor,
        ..
    }: &Headline,
    mark: Option<&Mark>,
    [things, hits]: Words,
) -> Markup {
    let bins = reliability.bin_count();
    let span = |index| (bins.edge(index), bins.edge(index + 1));
    let fullest = reliability
        .bins()
        .map(|(_, bin)| bin.count())
        .fold(1, u64::max);
    html! {
        (axes(things))
        @for ((index, bin), &by_chance) in reliability.bins().zip(noise_floor.accuracy_ranges()) {
            (bar(bin, span(index), by_chance, fullest, hits))
        }
        line.ideal x1=(x(0.0)) y1=(y(0.0)) x2=(x(1.0)) y2=(y(1.0)) {}
        @if let Some(mark) = mark { (marker(span(mark.bin), &mark.label)) }
    }
}

/// The key to a diagram's marks.
pub fn legend() -> Markup {
    Key::RELIABILITY.list()
}

fn axes(things: &str) -> Markup {
    html! {
        @for tick in [0.0, 0.25, 0.5, 0.75, 1.0] {
            @let label = format!("{}%", tick * 100.0);
            (y_tick(tick, &label))
            (x_tick(tick, COUNTS_BASE, &label))
        }
        line.grid x1=(x(0.0)) y1=(COUNTS_BASE) x2=(x(1.0)) y2=(COUNTS_BASE) {}
        text x=(LEFT - 6.0) y=(COUNTS_BASE - 6.0) text-anchor="end" { (things) }
    }
}

fn bar(bin: Bin, (from, to): (f64, f64), by_chance: Interval, fullest: u64, hits: &str) -> Markup {
    let margin = (to - from) * 0.05;
    let left = x(from + margin);
    let width = tidy(x(to - margin) - left);
    let (right, said) = (y(bin.accuracy()), y(bin.mean_confidence()));
    let count = tidy((bin.count() as f64 / fullest as f64 * COUNTS_HEIGHT).max(1.0));
    html! {
        g.bin.sparse[bin.is_sparse()] {
            title {
                "Said " (text::percent(bin.mean_confidence())) " on average; " (hits) " "
                (text::count(bin.correct())) " of " (text::count(bin.count()))
                " (" (text::percent(bin.accuracy())) ")"
            }
            rect.right x=(left) y=(right) width=(width) height=(tidy(y(0.0) - right)) {}
            rect.gap.modest[right < said] x=(left) y=(right.min(said)) width=(width) height=(tidy((right - said).abs())) {}
            line.chance x1=(x((from + to) / 2.0)) y1=(y(by_chance.low)) x2=(x((from + to) / 2.0)) y2=(y(by_chance.high)) {}
            rect.count x=(left) y=(tidy(COUNTS_BASE - count)) width=(width) height=(count) {}
        }
    }
}

fn marker((from, to): (f64, f64), words: &str) -> Markup {
    // The label stays inside the picture, even over the outermost bins.
    let label = x(((from + to) / 2.0).min(0.9));
    html! {
        g.marker {
            rect x=(x(from)) y=(TOP - 3.0) width=(tidy(x(to) - x(from))) height=(COUNTS_BASE - TOP + 5.0) rx="3" {}
            text x=(label) y=(TOP - 9.0) text-anchor="middle" { (words) }
        }
    }
}
