//! Charts, as SVG. Their colours come from `STYLESHEET`.

mod dots;
mod flow;
mod histogram;
mod key;
mod lines;
mod losses;
mod reliability;
mod standalone;
mod timeline;
mod tradeoff;

use maud::{Markup, html};

pub use dots::{Dot, DotPlot, Scale};
pub use flow::{Stop, flow};
pub use histogram::histogram;
pub use key::Key;
pub use lines::{Landmark, LinePlot, compared_risk_coverage, risk_coverage};
pub use losses::losses;
pub use reliability::{
    Mark, class_diagram, is_sparse, legend, reliability_diagram, uncaptioned_diagram,
};
pub use standalone::{Caption, standalone};
pub use timeline::{Moment, timeline};
pub use tradeoff::{ARITHMETIC, Tradeoff};

/// Colours, type and chart styles, for every page that shows a chart.
pub const STYLESHEET: &str = include_str!("../assets/theme.css");

const VIEW_WIDTH: f64 = 364.0;
const LEFT: f64 = 54.0;
const TOP: f64 = 24.0;
const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 220.0;

/// The place of a share of the plot's width.
fn x(share: f64) -> f64 {
    tidy(LEFT + share * WIDTH)
}

/// The share of a plot's horizontal axis that lies at this share of its picture's width.
pub fn axis_share(picture_share: f64) -> f64 {
    ((picture_share * VIEW_WIDTH - LEFT) / WIDTH).clamp(0.0, 1.0)
}

fn y(share: f64) -> f64 {
    tidy(TOP + (1.0 - share) * HEIGHT)
}

fn tidy(coordinate: f64) -> f64 {
    (coordinate * 100.0).round() / 100.0
}

/// A chart's frame. The labels of its horizontal axis go just under `floor`, and the caption's lines under those.
fn frame(
    summary: &str,
    [x_title, y_title]: [&str; 2],
    floor: f64,
    marks: &Markup,
    caption: &[String],
) -> Markup {
    let baseline = |line: usize| floor + 60.0 + 17.0 * line as f64;
    let height = caption.len().checked_sub(1).map_or(floor + 36.0, baseline) + 6.0;
    let contents = html! {
        text.axis x=(x(0.5)) y=(floor + 36.0) text-anchor="middle" { (x_title) }
        text.axis transform={ "translate(12 " (y(0.5)) ") rotate(-90)" } text-anchor="middle" { (y_title) }
        (marks)
        @for (line, words) in caption.iter().enumerate() {
            text.axis.finding[line == 0] x=(x(0.5) - 10.0) y=(baseline(line)) text-anchor="middle" { (words) }
        }
    };
    canvas(summary, height, &contents)
}

fn canvas(summary: &str, height: f64, contents: &Markup) -> Markup {
    html! {
        svg.diagram xmlns="http://www.w3.org/2000/svg" width=(VIEW_WIDTH) height=(height)
            viewBox={ "0 0 " (VIEW_WIDTH) " " (height) } role="img" aria-label=(summary) { (contents) }
    }
}

fn x_tick(share: f64, floor: f64, label: &str) -> Markup {
    html! { text x=(x(share)) y=(floor + 16.0) text-anchor="middle" { (label) } }
}

fn y_tick(share: f64, label: &str) -> Markup {
    // At the page's size of type, "62.5%" would touch the axis's title.
    let squeezed = (label.len() > 4).then_some(LEFT - 22.0);
    html! {
        line.grid x1=(x(0.0)) y1=(y(share)) x2=(x(1.0)) y2=(y(share)) {}
        text x=(LEFT - 6.0) y=(y(share) + 4.0) text-anchor="end"
            textLength=[squeezed] lengthAdjust=[squeezed.map(|_| "spacingAndGlyphs")] { (label) }
    }
}
