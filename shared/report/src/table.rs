//! A table, which the terminal, the reports and the page each show in their own way.

use candor_calibration::probability::Fraction;
use candor_calibration::text;
use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use crate::terminal::{padding, printable};

/// Named rows of figures. Each row has a cell for each heading after the first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The first heading stands over the rows' names.
    pub headings: Vec<&'static str>,
    pub rows: Vec<Row>,
}

/// One row of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The name that flags take, which the terminal shows.
    pub name: String,
    /// The name for people, which the reports and the page show.
    pub title: String,
    pub cells: Vec<Cell>,
    pub is_chosen: bool,
}

/// One figure of a [`Table`]. The default is an empty cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    shown: String,
    /// A CSV file gets this in place of the rounded figure.
    exact: Option<f64>,
    aside: Option<String>,
}

impl Row {
    /// A row whose title is its name.
    pub fn new(name: &str, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self {
            name: name.to_owned(),
            title: name.to_owned(),
            cells: cells.into_iter().collect(),
            is_chosen: false,
        }
    }
}

impl From<String> for Cell {
    fn from(shown: String) -> Self {
        Self {
            shown,
            ..Self::default()
        }
    }
}

impl Cell {
    /// A count, with commas between its thousands.
    pub fn count(count: u64) -> Self {
        Self::number(text::count(count), count as f64)
    }

    /// A share, which is shown as a percentage and saved as a fraction.
    pub fn share(share: f64) -> Self {
        Self::number(text::percent(share), share)
    }

    /// A confidence, which is never shown as certainty.
    pub fn confidence(confidence: Fraction) -> Self {
        Self::number(text::confidence(confidence), confidence.get())
    }

    fn number(shown: String, exact: f64) -> Self {
        Self {
            exact: Some(exact),
            ..shown.into()
        }
    }

    /// Adds a remark that is shown less prominently, such as an interval.
    pub fn with_aside(self, aside: String) -> Self {
        let aside = Some(aside);
        Self { aside, ..self }
    }

    /// The figure as people read it, without its aside.
    pub fn shown(&self) -> &str {
        &self.shown
    }
}

/// An HTML table that scrolls by itself where the screen is too narrow for it.
pub fn scrolling(head: &Markup, rows: &Markup) -> Markup {
    html! { div.scrolls tabindex="0" { table { thead { (head) } tbody { (rows) } } } }
}

impl Table {
    /// The table in aligned columns. `mark` follows the chosen row.
    pub fn to_text(&self, mark: &str) -> String {
        let mut lines = vec![String::new(); self.rows.len() + 1];
        let mut add = |heading: &str, texts: Vec<String>, is_left: bool, gap: &str| {
            let texts = [vec![heading.to_owned()], texts].concat();
            let texts = Vec::from_iter(texts.iter().map(|text| printable(text)));
            let width = texts.iter().map(|text| text.width()).max();
            let width = width.unwrap_or_default();
            for (line, text) in lines.iter_mut().zip(texts).filter(|_| width > 0) {
                let padding = padding(&text, width);
                *line += &match is_left {
                    true => format!("{gap}{text}{padding}"),
                    false => format!("{gap}{padding}{text}"),
                };
            }
        };
        let texts = |of: &dyn Fn(&Row) -> String| self.rows.iter().map(of).collect();
        add(self.headings[0], texts(&|row| row.name.clone()), true, "");
        for (column, heading) in self.headings[1..].iter().enumerate() {
            let value = |row: &Row| row.cells[column].shown.clone();
            let aside = |row: &Row| {
                row.cells[column]
                    .aside
                    .as_ref()
                    .map(|text| format!("({text})"))
            };
            add(heading, texts(&value), false, "  ");
            add("", texts(&|row| aside(row).unwrap_or_default()), true, " ");
        }
        add(
            "",
            texts(&|row| mark.repeat(row.is_chosen.into())),
            true,
            "  ",
        );
        let lines = lines.iter().map(|line| line.trim_end().to_owned() + "\n");
        lines.collect()
    }

    /// The table for a report.
    pub fn to_html(&self) -> Markup {
        // A column's asides are equally wide, so that its values line up.
        let width = |column: usize| {
            let asides = self.rows.iter().flat_map(|row| &row.cells[column].aside);
            asides
                .map(|aside| aside.chars().count())
                .fold(0, usize::max)
        };
        let widths = Vec::from_iter((0..self.headings.len() - 1).map(width));
        let aside = |text: Option<&str>, width: usize| {
            html! { @if width > 0 { " " span.aside style={ "--width: " (width) "ch" } { (text.unwrap_or_default()) } } }
        };
        let head = html! {
            tr {
                th scope="col" { (self.headings[0]) }
                @for (heading, &width) in self.headings[1..].iter().zip(&widths) { th scope="col" { (heading) (aside(None, width)) } }
            }
        };
        let rows = html! {
            @for row in &self.rows {
                tr.chosen[row.is_chosen] {
                    th scope="row" { (row.title) }
                    @for (cell, &width) in row.cells.iter().zip(&widths) { td { (cell.shown) (aside(cell.aside.as_deref(), width)) } }
                }
            }
        };
        scrolling(&head, &rows)
    }

    /// A CSV file. It starts with a byte order mark, without which Excel misreads names that are not ASCII.
    #[cfg(feature = "files")]
    pub fn to_csv(&self) -> Vec<u8> {
        let text = |text: &str| candor_calibration::files::spreadsheet_text(text).into_owned();
        let saved = |cell: &Cell| {
            cell.exact
                .map_or(text(&cell.shown), |exact| exact.to_string())
        };
        let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
        let mut records = (self.rows.iter()).map(|row| {
            [text(&row.title)]
                .into_iter()
                .chain(row.cells.iter().map(saved))
        });
        csv.write_record(&self.headings)
            .and_then(|()| records.try_for_each(|record| csv.write_record(record)))
            .expect("every row is as long as the headings");
        csv.into_inner().expect("writing to memory does not fail")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_line_up_on_the_right_and_their_asides_on_the_left() {
        let cell = |value: &str, aside: Option<&str>| Cell {
            aside: aside.map(str::to_owned),
            ..value.to_owned().into()
        };
        let chosen = Row {
            is_chosen: true,
            ..Row::new(
                "猫e\u{301}me",
                [cell("10.0%", Some("9–11")), cell("2", None)],
            )
        };
        let table = Table {
            headings: vec!["", "ECE", "Count"],
            rows: vec![
                chosen,
                Row::new("<b>", [cell("1.0%", Some("0–2")), cell("", None)]),
            ],
        };
        let expected = "         ECE         Count\n猫e\u{301}me  10.0% (9–11)      2  best\n<b>     1.0% (0–2)\n";
        assert_eq!(table.to_text("best"), expected);
        assert!(table.to_html().0.contains("&lt;b&gt;"));
    }
}
