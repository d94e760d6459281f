//! A cascade's accuracy against its cost, beside each of its members alone.

use candor_calibration::cascade::Point;
use candor_calibration::text::{percent, significant};
use maud::Markup;

use super::{Landmark, LinePlot};

/// The title of an axis of costs that were counted from the networks.
pub const ARITHMETIC: &str = "Work per image (billions of multiplications)";

/// What [`Self::render`] draws.
pub struct Tradeoff<'a> {
    /// The title of the horizontal axis.
    pub cost: &'a str,
    /// The cascade under many thresholds. A second curve is dashed.
    pub curves: &'a [Vec<Point>],
    /// Each member, with its name.
    pub alone: Vec<(String, &'a Point)>,
    /// The plan that is marked, with its name. It may be one of the members.
    pub chosen: (&'a str, &'a Point),
    pub caption: Vec<String>,
}

impl Tradeoff<'_> {
    /// Draws it as SVG.
    pub fn render(&self) -> Markup {
        let ((name, chosen), at) = (self.chosen, |point: &Point| [point.cost, point.accuracy]);
        // Names would collide, since the points are often close. So the members get numbers, and the caption has a key.
        let member = |(number, &(_, point)): (usize, &(String, &Point))| Landmark {
            label: number.to_string(),
            at: at(point),
            is_hollow: point != chosen,
            is_below: true,
        };
        let cascade = self
            .alone
            .iter()
            .all(|&(_, point)| point != chosen)
            .then(|| Landmark {
                label: String::new(),
                at: at(chosen),
                is_hollow: false,
                is_below: false,
            });
        let names = (1..)
            .zip(&self.alone)
            .map(|(number, (name, _)): (usize, _)| (number, name));
        let key = names.filter(|(number, name)| !name.ends_with(&format!(" {number}")));
        let mut caption = vec![format!("{name}: the filled dot")];
        caption.extend(key.map(|(number, name)| format!("{number} is {name} alone")));
        if caption.len() == 1 {
            caption.push("Each number is one member alone".to_owned());
        }
        caption.extend(self.caption.iter().cloned());
        let plot = LinePlot {
            titles: [self.cost, "Accuracy"],
            summary: format!(
                "Accuracy against cost. {name}: right {} of the time, at a cost of {}.",
                percent(chosen.accuracy),
                significant(chosen.cost)
            ),
            lines: self
                .curves
                .iter()
                .map(|curve| curve.iter().map(at).collect())
                .collect(),
            landmarks: (1..).zip(&self.alone).map(member).chain(cascade).collect(),
            tick: significant,
            caption,
        };
        plot.render()
    }
}
