//! One part of a command's findings, for the terminal, a report or the page.

use candor_calibration::text::count;
use maud::{Markup, html};

use crate::table::Table;
use crate::terminal::printable_lines;

/// A heading, with any of a table, sentences, a list and a chart.
pub struct Section {
    heading: String,
    table: Option<Table>,
    sentences: Vec<String>,
    list: Vec<String>,
    pub chart: Option<Chart>,
    /// What a report shows in place of the list.
    gallery: Option<Markup>,
    /// What only a report shows, below it.
    sequel: Option<Markup>,
}

/// A chart that can also be saved by itself.
#[derive(Clone)]
pub struct Chart {
    /// The name of its file.
    pub name: String,
    pub svg: Markup,
    pub legend: Option<Markup>,
}

impl Section {
    /// A table, and sentences under it.
    pub fn new(heading: &str, table: Table, sentences: &[String]) -> Self {
        Self {
            table: Some(table),
            ..Self::of_words(heading, sentences)
        }
    }

    /// Only sentences.
    pub fn of_words(heading: &str, sentences: &[String]) -> Self {
        Self {
            heading: heading.to_owned(),
            table: None,
            sentences: sentences.to_vec(),
            list: Vec::new(),
            chart: None,
            gallery: None,
            sequel: None,
        }
    }

    /// There is none for an empty list.
    pub fn of_list(heading: &str, list: Vec<String>) -> Option<Self> {
        (!list.is_empty()).then(|| Self::of_words(heading, &[]).with_list(list))
    }

    /// A long list is cut short.
    pub fn with_list(self, mut list: Vec<String>) -> Self {
        const MOST: usize = 20;
        if list.len() > MOST {
            let rest = count(list.drain(MOST - 1..).len());
            list.push(format!("and {rest} more, which the JSON lists"));
        }
        Self { list, ..self }
    }

    /// Adds what only a report shows.
    pub fn followed_by(self, sequel: Option<Markup>) -> Self {
        Self { sequel, ..self }
    }

    /// Has a report show these figures in place of the list.
    pub fn with_gallery(self, figures: Markup) -> Self {
        let gallery = Some(figures);
        Self { gallery, ..self }
    }

    /// Adds a chart, which a terminal leaves out.
    pub fn with_chart(self, chart: Chart) -> Self {
        let chart = Some(chart);
        Self { chart, ..self }
    }

    /// For a report or the page.
    pub fn to_html(&self) -> Markup {
        html! {
            section.card.wide.illustrated[self.chart.is_some()] {
                h2 { (self.heading) }
                div.stack {
                    @if let Some(table) = &self.table { (table.to_html()) }
                    @for sentence in &self.sentences { p { (sentence) } }
                    @if let Some(figures) = &self.gallery { div.gallery { (figures) } }
                    @else if !self.list.is_empty() { ul.items { @for item in &self.list { li { (item) } } } }
                }
                @if let Some(Chart { svg, legend, .. }) = &self.chart {
                    figure.stack { (svg) @if let Some(legend) = legend { (legend) } }
                }
            }
            @if let Some(sequel) = &self.sequel { (sequel) }
        }
    }

    /// For a terminal.
    pub fn to_text(&self) -> String {
        let heading = &self.heading;
        let mut text = format!("\n{heading}\n{}\n", "─".repeat(heading.chars().count()));
        text.extend(self.table.iter().map(|table| table.to_text("recommended")));
        if self.table.is_some() && !self.sentences.is_empty() {
            text.push('\n');
        }
        text.extend(
            self.sentences
                .iter()
                .map(|sentence| format!("{sentence}\n")),
        );
        text.extend(self.list.iter().map(|item| format!("- {item}\n")));
        printable_lines(&text)
    }
}
