//! Fractions as dots beside a reference. Unlike bars, dots can be honest on an axis that does not start at 0.

use maud::{Markup, html};

use super::{frame, tidy, x, x_tick, y, y_tick};
use candor_calibration::text::percent;

/// A vertical axis between round percentages. Charts that share one can be compared by eye.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The axis's lower end, in tenths of a percent.
    low: i32,
    step: i32,
    steps: i32,
}

impl Scale {
    /// A scale with round ends that holds these values.
    pub fn covering(fractions: impl IntoIterator<Item = f64>) -> Self {
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let tenths = fractions
            .into_iter()
            .map(|value| value.clamp(0.0, 1.0) * 1000.0);
        let (low, high) = tenths.fold((1000.0, 0.0), widen);
        let with_step = |step: i32| {
            let first = (low / f64::from(step)).floor() as i32;
            let steps = ((high / f64::from(step)).ceil() as i32 - first).max(1);
            Self {
                low: first * step,
                step,
                steps,
            }
        };
        let mut finest_first = [1, 2, 5, 10, 20, 50, 100].map(with_step).into_iter();
        finest_first
            .find(|scale| scale.steps <= 6)
            .unwrap_or(with_step(200))
    }

    pub(super) fn ticks(self) -> Markup {
        html! {
            @for step in 0..=self.steps {
                @let percentage = f64::from(self.low + step * self.step) / 10.0;
                (y_tick(f64::from(step) / f64::from(self.steps), &format!("{percentage}%")))
            }
        }
    }

    pub(super) fn share(self, fraction: f64) -> f64 {
        ((fraction * 1000.0 - f64::from(self.low)) / f64::from(self.step * self.steps))
            .clamp(0.0, 1.0)
    }
}

/// One value of a [`DotPlot`].
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub value: f64,
    /// Half the length of the whisker.
    pub margin: f64,
    /// Marks the second of two series.
    pub is_hollow: bool,
    /// The height of a bar behind the dot.
    pub noise_floor: Option<f64>,
}

/// Values with error bars, in named columns.
pub struct DotPlot<'a> {
    /// The titles of the horizontal and the vertical axis.
    pub titles: [&'a str; 2],
    /// Each column's label and dots.
    pub columns: Vec<(String, Vec<Dot>)>,
    /// The two ends of a band, which may be one line.
    pub reference: [f64; 2],
}

impl DotPlot<'_> {
    /// All that its scale must cover.
    pub fn extent(&self) -> impl Iterator<Item = f64> {
        let dots = self.columns.iter().flat_map(|(_, dots)| dots);
        dots.flat_map(|dot| {
            [dot.value - dot.margin, dot.value + dot.margin]
                .into_iter()
                .chain(dot.noise_floor)
        })
        .chain(self.reference)
    }

    /// Draws it as SVG.
    pub fn render(&self, scale: Scale) -> Markup {
        let at = |fraction| y(scale.share(fraction));
        let [low, high] = self.reference.map(at);
        let marks = html! {
            (scale.ticks())
            rect.band x=(x(0.0)) y=(high) width=(x(1.0) - x(0.0)) height=(tidy(low - high)) {}
            @for edge in [low, high] { line.reference x1=(x(0.0)) y1=(edge) x2=(x(1.0)) y2=(edge) {} }
            @for (column, (label, dots)) in self.columns.iter().enumerate() {
                @let middle = (column as f64 + 0.5) / self.columns.len() as f64;
                (x_tick(middle, y(0.0), label))
                @for (place, dot) in dots.iter().enumerate() {
                    @let across = tidy(x(middle) + 14.0 * (place as f64 - (dots.len() - 1) as f64 / 2.0));
                    @if let Some(floor) = dot.noise_floor {
                        rect.floor x=(tidy(across - 6.5)) y=(at(floor)) width="13" height=(tidy(y(0.0) - at(floor))) { title { "Noise floor: up to " (percent(floor)) } }
                    }
                    g.dot.hollow[dot.is_hollow] {
                        title { (label) ": " (percent(dot.value)) }
                        line x1=(across) y1=(at(dot.value - dot.margin)) x2=(across) y2=(at(dot.value + dot.margin)) {}
                        circle cx=(across) cy=(at(dot.value)) r="4.5" {}
                    }
                }
            }
        };
        frame(&self.summary(), self.titles, y(0.0), &marks, &[])
    }

    fn summary(&self) -> String {
        let column = |(label, dots): &(String, Vec<Dot>)| {
            let values = Vec::from_iter(dots.iter().map(|dot| percent(dot.value)));
            format!("{label}: {}", values.join(" and "))
        };
        let columns = Vec::from_iter(self.columns.iter().map(column));
        format!(
            "{} by {}. {}.",
            self.titles[1],
            self.titles[0].to_lowercase(),
            columns.join("; ")
        )
    }
}
