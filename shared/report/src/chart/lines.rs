//! Curves of a fraction against a quantity that starts at 0.

use maud::{Markup, html};

use super::{Scale, frame, x, x_tick, y};
use candor_calibration::metrics::{RiskPoint, Scorecard};
use candor_calibration::text::percent;

/// A point with a label beside it.
pub struct Landmark {
    pub label: String,
    pub at: [f64; 2],
    pub is_hollow: bool,
    /// Where the label goes, if there is room.
    pub is_below: bool,
}

/// One or more curves on shared axes.
pub struct LinePlot<'a> {
    /// The titles of the horizontal and the vertical axis.
    pub titles: [&'a str; 2],
    /// What the plot shows, for those who cannot see it.
    pub summary: String,
    /// The second is dashed.
    pub lines: Vec<Vec<[f64; 2]>>,
    pub landmarks: Vec<Landmark>,
    /// Writes a value of the horizontal axis.
    pub tick: fn(f64) -> String,
    /// Lines of text under the plot.
    pub caption: Vec<String>,
}

impl LinePlot<'_> {
    /// Draws it as SVG.
    pub fn render(&self) -> Markup {
        self.render_with(&html! {})
    }

    fn render_with(&self, behind: &Markup) -> Markup {
        let landmarks = self.landmarks.iter().map(|landmark| &landmark.at);
        let points = Vec::from_iter(self.lines.iter().flatten().chain(landmarks));
        let scale = Scale::covering(points.iter().map(|point| point[1]));
        let (step, steps) = round_steps(points.iter().map(|point| point[0]).fold(0.0, f64::max));
        let share = |across: f64| across / (step * f64::from(steps));
        let place = |[across, up]: [f64; 2]| (x(share(across)), y(scale.share(up)));
        let marks = html! {
            (scale.ticks())
            (behind)
            @for tick in (0..=steps).map(|tick| step * f64::from(tick)) { (x_tick(share(tick), y(0.0), &(self.tick)(tick))) }
            @for (position, line) in self.lines.iter().enumerate() {
                polyline.curve.second[position == 1] points={ @for (x, y) in line.iter().copied().map(place) { (x) "," (y) " " } } {}
            }
            @for landmark in &self.landmarks {
                @let (across, up) = place(landmark.at);
                @let is_left = share(landmark.at[0]) < 0.5;
                g.dot.hollow[landmark.is_hollow] { circle cx=(across) cy=(up) r="4.5" {} }
                text.axis x=(across + if is_left { 8.0 } else { 4.0 }) y=(up + if landmark.is_below && up < y(0.08) { 17.0 } else { -9.0 })
                    text-anchor=(if is_left { "start" } else { "end" }) { (landmark.label) }
            }
        };
        frame(&self.summary, self.titles, y(0.0), &marks, &self.caption)
    }
}

/// At most five round steps that reach `largest`.
pub(super) fn round_steps(largest: f64) -> (f64, u32) {
    let largest = if largest > 0.0 { largest } else { 1.0 };
    let unit = 10_f64.powf((largest / 5.0).log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|step| step * unit);
    let step = steps
        .find(|step| step * 5.0 >= largest)
        .unwrap_or(10.0 * unit);
    (step, (largest / step - 1e-9).ceil() as u32)
}

/// The error among the accepted answers, as less and less sure ones are accepted.
pub fn risk_coverage(scorecard: &Scorecard) -> Markup {
    let error = 1.0 - scorecard.headline.accuracy;
    let summary = format!(
        "Risk–coverage curve, with an area of {}.",
        percent(scorecard.aurc)
    );
    let landmark = Landmark {
        label: format!("All answers: {}", percent(error)),
        at: [1.0, error],
        is_hollow: false,
        is_below: false,
    };
    risk_plot(&[&scorecard.risk_coverage], vec![landmark], summary).render()
}

/// Two curves, each with a point on it, and a handle at the share of answers that is accepted.
pub fn compared_risk_coverage(
    names: [&str; 2],
    curves: [&[RiskPoint]; 2],
    points: [RiskPoint; 2],
    accepted: f64,
) -> Markup {
    let finding = |side: usize| {
        let style = ["solid", "dashed"][side];
        format!(
            "{} ({style}): {} wrong",
            names[side],
            percent(points[side].risk)
        )
    };
    let landmark = |side: usize| Landmark {
        label: String::new(),
        at: [points[side].coverage, points[side].risk],
        is_hollow: side == 1,
        is_below: false,
    };
    let caption = [
        format!("Accepting the surest {}", percent(accepted)),
        finding(0),
        finding(1),
    ];
    let summary = format!("Two risk–coverage curves. {}.", caption.join(". "));
    let plot = LinePlot {
        caption: caption.into(),
        ..risk_plot(&curves, vec![landmark(0), landmark(1)], summary)
    };
    plot.render_with(&html! {
        rect.floor x=(x(accepted)) y=(y(1.0)) width=(x(1.0) - x(accepted)) height=(y(0.0) - y(1.0)) {}
        line.chance x1=(x(accepted)) y1=(y(0.0)) x2=(x(accepted)) y2=(y(1.0)) {}
        rect.handle x=(x(accepted) - 13.0) y=(y(1.0) - 19.0) width="26" height="19" rx="5" {}
        text.grip x=(x(accepted)) y=(y(1.0) - 5.5) text-anchor="middle" { "↔" }
    })
}

fn risk_plot(
    curves: &[&[RiskPoint]],
    landmarks: Vec<Landmark>,
    summary: String,
) -> LinePlot<'static> {
    let line = |curve: &&[RiskPoint]| {
        curve
            .iter()
            .map(|point| [point.coverage, point.risk])
            .collect()
    };
    LinePlot {
        titles: ["Answers accepted, the surest first", "Errors among them"],
        summary,
        lines: curves.iter().map(line).collect(),
        landmarks,
        tick: |share| format!("{:.0}%", share * 100.0),
        caption: Vec::new(),
    }
}
