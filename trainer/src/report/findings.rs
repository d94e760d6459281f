//! What a command found in its files, as text, as a report and as charts.

use candor_calibration::text::{self, percent};
use candor_report::chart::{self, Key, class_diagram, legend, reliability_diagram};
use candor_report::classes::positive_verdict;
use maud::html;

use super::html::{chart_card, page};
use super::measures::{self, DIFFERENCES, DIFFERENCES_MEANING, POSITIVE};
use crate::run::figures::Figures;
use candor_report::section::{Chart, Section};
use candor_report::table::{Row, Table};
use candor_report::terminal::printable_lines;

pub(crate) struct Findings<'a> {
    pub(crate) title: &'static str,
    /// What the figures rest on.
    pub(crate) basis: String,
    pub(crate) sections: Vec<Section>,
    /// Several get their diagrams side by side.
    pub(crate) figures: Vec<&'a Figures>,
}

/// A table of differences, for those of `figures` that have a baseline.
pub(crate) fn differences(baseline: &str, column: &'static str, figures: &[&Figures]) -> Section {
    let table = measures::side_by_side(column, &DIFFERENCES, figures, None);
    let heading = format!("Difference from {baseline}");
    Section::new(&heading, table, &[DIFFERENCES_MEANING.to_owned()])
}

/// The probability of one of two classes by each of `all`, and the diagram and verdict of the `chosen` one.
pub(crate) fn positive_class(
    all: &[&Figures],
    chosen: &Figures,
    mark: Option<&str>,
) -> Option<Section> {
    let positive = chosen.classes.positive.as_ref()?;
    let (column, verdict) = match all.len() {
        1 => ("File", positive_verdict(positive)),
        _ => (
            "Method",
            format!("{}: {}", chosen.title, positive_verdict(positive)),
        ),
    };
    let heading = format!("The probability of “{}”", positive.class);
    let chart = Chart {
        name: "reliability-positive-class".to_owned(),
        svg: class_diagram(positive),
        legend: Some(Key::CLASS.list()),
    };
    Some(
        Section::new(
            &heading,
            measures::side_by_side(column, &POSITIVE, all, mark),
            &[verdict],
        )
        .with_chart(chart),
    )
}

pub(crate) fn risk_coverage(figures: &Figures) -> Section {
    let curve = &figures.scorecard.risk_coverage;
    let reaching = |share: f64| curve.iter().find(|point| point.coverage >= share);
    let mut points = Vec::from_iter(
        [0.25, 0.5, 0.7, 0.8, 0.9, 1.0]
            .into_iter()
            .filter_map(reaching),
    );
    points.dedup();
    let rows = points.iter().map(|point| {
        Row::new(
            &text::threshold(point.threshold),
            [point.coverage, point.risk].map(|share| percent(share).into()),
        )
    });
    let table = Table {
        headings: vec!["Confidence from", "Answers accepted", "Errors among them"],
        rows: rows.collect(),
    };
    let heading = format!("Accepting only the surest answers: {}", figures.title);
    let words = "These rates describe the rows at hand, and are no guarantee for a threshold picked from them.";
    Section::new(&heading, table, &[words.to_owned()]).with_chart(Chart {
        name: "risk-coverage".to_owned(),
        svg: chart::risk_coverage(&figures.scorecard),
        legend: None,
    })
}

pub(crate) fn reliability_chart(name: String, figures: &Figures) -> Chart {
    Chart {
        name,
        svg: reliability_diagram(figures.headline(), None),
        legend: Some(legend()),
    }
}

impl Findings<'_> {
    pub(crate) fn to_text(&self) -> String {
        let mut text = printable_lines(&self.basis) + "\n";
        text.extend(self.sections.iter().map(Section::to_text));
        text
    }

    pub(crate) fn to_html(&self) -> String {
        let main = html! {
            (self.sections[0].to_html())
            @if self.figures.len() > 1 {
                section {
                    h2 { "Reliability diagrams" }
                    (legend())
                    div.diagrams.few[self.figures.len() < 4] {
                        @for (figures, chart) in self.diagrams() { (chart_card(&figures.title, &chart.svg)) }
                    }
                }
            }
            @for section in &self.sections[1..] { (section.to_html()) }
            @if !self.figures.is_empty() { section.card { (measures::glossary(&self.figures)) } }
        };
        page(self.title, &self.basis, &main, &[])
    }

    pub(crate) fn charts(&self) -> impl Iterator<Item = Chart> {
        let in_sections = self
            .sections
            .iter()
            .filter_map(|section| section.chart.clone());
        in_sections.chain(self.diagrams().map(|(_, chart)| chart))
    }

    fn diagrams(&self) -> impl Iterator<Item = (&Figures, Chart)> {
        let several = self.figures.iter().filter(|_| self.figures.len() > 1);
        several.map(|&figures| {
            (
                figures,
                reliability_chart(format!("reliability-{}", figures.method), figures),
            )
        })
    }
}
