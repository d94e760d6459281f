//! What a command found in prediction files, as text, as a report and as charts.

use candor_shared::chart::{legend, reliability_diagram, risk_coverage};
use maud::{Markup, html};

use super::figures::Figures;
use super::html::{chart_card, page};
use super::measures::{self, DIFFERENCES, DIFFERENCES_MEANING};
use super::table::Table;

pub(crate) struct Findings<'a> {
    pub(crate) title: String,
    /// What the figures rest on.
    pub(crate) basis: String,
    pub(crate) sections: Vec<Section>,
    pub(crate) charts: Vec<Chart>,
    /// Each gets a reliability diagram. There is at least one.
    pub(crate) figures: Vec<&'a Figures>,
}

pub(crate) struct Section {
    pub(crate) heading: String,
    pub(crate) table: Option<Table>,
    pub(crate) sentences: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Chart {
    /// Of its file.
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) svg: Markup,
}

impl Section {
    pub(crate) fn new(heading: &str, table: Table, sentences: &[String]) -> Self {
        Self {
            table: Some(table),
            ..Self::of_words(heading, sentences)
        }
    }

    pub(crate) fn of_words(heading: &str, sentences: &[String]) -> Self {
        Self {
            heading: heading.to_owned(),
            table: None,
            sentences: sentences.to_vec(),
        }
    }

    /// For those of `figures` that have a baseline.
    pub(crate) fn differences(baseline: &str, column: &'static str, figures: &[&Figures]) -> Self {
        let table = measures::side_by_side(column, &DIFFERENCES, figures, None);
        let heading = format!("Difference from {baseline}");
        Self::new(&heading, table, &[DIFFERENCES_MEANING.to_owned()])
    }

    pub(crate) fn to_html(&self) -> Markup {
        let is_wide = self
            .table
            .as_ref()
            .is_some_and(|table| table.headings.len() > 4);
        html! {
            section.card.wide[is_wide] {
                h2 { (self.heading) }
                @if let Some(table) = &self.table { (table.to_html()) }
                @for sentence in &self.sentences { p { (sentence) } }
            }
        }
    }
}

impl Chart {
    pub(crate) fn risk_coverage(figures: &Figures) -> Self {
        Self {
            name: "risk-coverage".to_owned(),
            title: format!("Risk and coverage: {}", figures.title),
            svg: risk_coverage(&figures.scorecard),
        }
    }
}

impl Findings<'_> {
    pub(crate) fn to_text(&self) -> String {
        let mut text = format!("{}\n", self.basis);
        for section in &self.sections {
            text += &format!("\n{}\n", section.heading);
            text.extend(
                section
                    .table
                    .iter()
                    .map(|table| table.to_text("recommended")),
            );
            if section.table.is_some() && !section.sentences.is_empty() {
                text.push('\n');
            }
            text.extend(
                section
                    .sentences
                    .iter()
                    .map(|sentence| format!("{sentence}\n")),
            );
        }
        text
    }

    pub(crate) fn to_html(&self) -> String {
        let main = html! {
            div.summary { @for section in &self.sections { (section.to_html()) } }
            section {
                h2 { "Diagrams" }
                (legend())
                div.diagrams.few[self.all_charts().len() < 4] {
                    @for chart in self.all_charts() { (chart_card(&chart.title, &chart.svg)) }
                }
            }
            section.card { (measures::glossary(&self.figures)) }
        };
        page(&self.title, &self.basis, &main, &[])
    }

    pub(crate) fn all_charts(&self) -> Vec<Chart> {
        let diagram = |figures: &&Figures| Chart {
            name: match self.figures.len() {
                1 => "reliability".to_owned(),
                _ => format!("reliability-{}", figures.method),
            },
            title: figures.title.clone(),
            svg: reliability_diagram(figures.headline(), None),
        };
        let diagrams = self.figures.iter().map(diagram);
        diagrams.chain(self.charts.iter().cloned()).collect()
    }
}
