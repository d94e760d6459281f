//! Two shares over a run of dates.

use maud::{Markup, html};

use super::{Scale, frame, tidy, x, x_tick, y};
use candor_calibration::text::percent;

/// More dates than this would overlap.
const TICKS: usize = 3;

/// One date of a [`timeline`].
pub struct Moment<'a> {
    pub date: &'a str,
    /// The share accepted, and the estimated accuracy.
    pub shares: [Option<f64>; 2],
    /// Whether the photos of that date have changed.
    pub is_marked: bool,
}

/// The dates are evenly spaced, in their order. There must be at least one.
pub fn timeline(moments: &[Moment]) -> Markup {
    let scale = Scale::covering(
        moments
            .iter()
            .flat_map(|moment| moment.shares)
            .flatten()
            .chain([1.0]),
    );
    let (width, last) = (1.0 / moments.len() as f64, moments.len() - 1);
    let across = |position: usize| (position as f64 + 0.5) * width;
    let points = |line: usize| {
        let known = moments
            .iter()
            .enumerate()
            .filter_map(move |(position, moment)| Some((position, moment.shares[line]?)));
        known.map(move |(position, share)| (x(across(position)), y(scale.share(share))))
    };
    let marks = html! {
        @for (position, _) in moments.iter().enumerate().filter(|(_, moment)| moment.is_marked) {
            rect.changed x=(x(position as f64 * width)) y=(y(1.0)) width=(tidy(x(width) - x(0.0))) height=(y(0.0) - y(1.0)) {}
        }
        (scale.ticks())
        @for position in (last % moments.len().div_ceil(TICKS)..=last).step_by(moments.len().div_ceil(TICKS)) {
            // The last label would otherwise leave the picture.
            (x_tick(across(position).min(0.92), y(0.0), moments[position].date))
        }
        @for line in [0, 1] {
            polyline.curve.second[line == 1] points={ @for (x, y) in points(line) { (x) "," (y) " " } } {}
        }
    };
    let latest = moments[last].shares[0].map(percent).unwrap_or_default();
    let changed = moments.iter().filter(|moment| moment.is_marked).count();
    let summary = format!(
        "Accepted answers and estimated accuracy over {} dates, of which {changed} have changed. The latest accepted {latest}.",
        moments.len()
    );
    frame(
        &summary,
        ["Date", "Share of the photos"],
        y(0.0),
        &marks,
        &[],
    )
}
