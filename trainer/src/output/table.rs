//! A table, for the terminal and for a report alike.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::html;
use crate::wording::{padding, printable};

pub(crate) struct Table {
    /// The first is over the rows' names.
    pub(crate) headings: Vec<&'static str>,
    pub(crate) rows: Vec<Row>,
}

pub(crate) struct Row {
    /// The terminal shows the name that flags take, and a report the title.
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) cells: Vec<Cell>,
    pub(crate) is_chosen: bool,
}

#[derive(Default)]
pub(crate) struct Cell {
    pub(crate) value: String,
    /// Shown less prominently, as an interval is.
    pub(crate) aside: Option<String>,
}

impl Row {
    pub(crate) fn new(name: &str, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self {
            name: name.to_owned(),
            title: name.to_owned(),
            cells: cells.into_iter().collect(),
            is_chosen: false,
        }
    }
}

impl From<String> for Cell {
    fn from(value: String) -> Self {
        Self { value, aside: None }
    }
}

impl Table {
    /// `mark` follows the chosen row.
    pub(crate) fn to_text(&self, mark: &str) -> String {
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
            let value = |row: &Row| row.cells[column].value.clone();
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

    pub(crate) fn to_html(&self) -> Markup {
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
                    @for (cell, &width) in row.cells.iter().zip(&widths) { td { (cell.value) (aside(cell.aside.as_deref(), width)) } }
                }
            }
        };
        html::table(&head, &rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_line_up_on_the_right_and_their_asides_on_the_left() {
        let cell = |value: &str, aside: Option<&str>| Cell {
            value: value.to_owned(),
            aside: aside.map(str::to_owned),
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
