//! What a chart's marks mean: as a list beside it, and drawn into a chart's own file.

use maud::{Markup, html};

/// Each mark's classes in the stylesheet, and its meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key(pub &'static [(&'static str, &'static str)]);

impl Key {
    pub const RELIABILITY: Self = Self(&[
        ("right", "How often it was right"),
        ("gap", "Too sure"),
        ("gap modest", "Right more often than it said"),
        ("ideal", "Exactly as right as it was sure"),
        ("chance", "What luck allows"),
        ("right sparse", "Too few images to judge"),
    ]);
    pub const CLASS: Self = Self(&[
        ("right", "How often it was that class"),
        ("gap", "Probability too high"),
        ("gap modest", "Probability too low"),
        ("ideal", "Exactly as often as it said"),
        ("chance", "What luck allows"),
        ("right sparse", "Too few rows to judge"),
    ]);
    pub const FLOW: Self = Self(&[
        ("right", "Right"),
        ("wrong", "Wrong"),
        ("stream", "Passed on"),
    ]);
    pub const HISTOGRAM: Self = Self(&[("right", "Right"), ("wrong", "Wrong")]);
    pub const TRADEOFF: Self = Self(&[
        ("curve", "The cascade, under other settings"),
        ("dot hollow", "One member alone"),
    ]);
    pub const RISK: Self = Self(&[
        ("curve", "A"),
        ("curve second", "B"),
        ("floor", "Left for a person"),
    ]);
    pub const TIMELINE: Self = Self(&[
        ("curve", "Accepted"),
        ("curve second", "Estimated accuracy"),
        ("changed", "The photos had changed"),
    ]);
    pub const LOSSES: Self = Self(&[
        ("curve", "Photos that it did not learn from"),
        ("curve second", "Photos that it learned from"),
    ]);

    /// As an HTML list.
    pub fn list(self) -> Markup {
        html! { ul.legend { @for (classes, meaning) in self.0 { li { span class={ "swatch " (classes) } {} (meaning) } } } }
    }
}

/// A sample of the mark with these classes, before a line of text whose baseline is at the origin.
pub(super) fn sample(classes: &str) -> Markup {
    let is = |class| classes.split(' ').any(|own| own == class);
    html! {
        g.sparse[is("sparse")] {
            @if is("ideal") || is("curve") {
                line class=(classes) x1="0" y1="-4" x2="14" y2="-4" {}
            } @else if is("chance") {
                line class=(classes) x1="7" y1="-10" x2="7" y2="2" {}
            } @else if is("dot") {
                circle class=(classes) cx="7" cy="-4" r="4.5" {}
            } @else {
                rect class=(classes.replace(" sparse", "")) x="1" y="-10" width="12" height="12" {}
            }
        }
    }
}
