//! How many images stop at each step of a cascade.

use maud::{Markup, html};

use super::{VIEW_WIDTH, canvas, tidy};
use candor_calibration::text::count;

const MARGIN: f64 = 4.0;
const SPAN: f64 = VIEW_WIDTH - 2.0 * MARGIN;
const BAR: f64 = 20.0;
const STEP: f64 = 76.0;

/// The images that are answered at one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub title: String,
    pub right: u64,
    pub wrong: u64,
}

/// A stream that runs down the right-hand side, and loses each step's images on its left.
pub fn flow(stops: &[Stop]) -> Markup {
    let answered = |stop: &Stop| stop.right + stop.wrong;
    let total: u64 = stops.iter().map(answered).sum();
    let width = |images: u64| tidy(images as f64 / total as f64 * SPAN);
    let gone_before = |step: usize| stops[..step].iter().map(answered).sum::<u64>();
    let outcome = |stop: &Stop| format!("{} right, {} wrong", count(stop.right), count(stop.wrong));
    let marks = html! {
        @for (step, stop) in stops.iter().enumerate() {
            @let top = 40.0 + STEP * step as f64;
            @let left = tidy(MARGIN + width(gone_before(step)));
            @let passed = total - gone_before(step + 1);
            @let stream = tidy(MARGIN + SPAN - width(passed));
            line.grid x1=(MARGIN) y1=(top + BAR / 2.0) x2=(left) y2=(top + BAR / 2.0) {}
            rect.stream x=(stream) y=(top) width=(width(passed)) height=(if passed > 0 { STEP } else { 0.0 }) {}
            rect.right x=(left) y=(top) width=(width(stop.right)) height=(BAR) {}
            rect.wrong x=(tidy(left + width(stop.right))) y=(top) width=(width(stop.wrong)) height=(BAR) {}
            text.axis.finding x=(MARGIN) y=(top - 24.0) { (stop.title) ": " (count(answered(stop))) }
            text.axis x=(MARGIN) y=(top - 6.0) {
                (outcome(stop)) @if step + 1 < stops.len() { "; " (count(passed)) " passed on" }
            }
        }
    };
    let steps = Vec::from_iter(
        stops
            .iter()
            .map(|stop| format!("{}: {}", stop.title, outcome(stop))),
    );
    let summary = format!("Where {} images stop. {}.", count(total), steps.join(". "));
    canvas(&summary, STEP * stops.len() as f64 - 10.0, &marks)
}
