//! A table to show, and to download.

use candor_shared::files::spreadsheet_text;
use candor_shared::probability::Fraction;
use candor_shared::text;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Text(String),
    Count(u64),
    /// Shown as a percentage, and saved as a fraction.
    Share(f64),
    Confidence(Fraction),
    Empty,
}

impl Cell {
    pub fn shown(&self) -> String {
        match self {
            Self::Text(words) => words.clone(),
            Self::Count(count) => text::count(*count),
            Self::Share(share) => text::percent(*share),
            Self::Confidence(confidence) => text::confidence(*confidence),
            Self::Empty => "–".to_owned(),
        }
    }

    fn saved(&self) -> String {
        match self {
            Self::Text(words) => spreadsheet_text(words).into_owned(),
            Self::Count(count) => count.to_string(),
            Self::Share(share) => share.to_string(),
            Self::Confidence(confidence) => confidence.to_string(),
            Self::Empty => String::new(),
        }
    }
}

/// Each row has a cell for each heading.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub headings: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    /// With a byte order mark, without which Excel misreads names that are not ASCII.
    pub fn to_csv(&self) -> Vec<u8> {
        let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
        let mut rows = self.rows.iter();
        csv.write_record(&self.headings)
            .and_then(|()| rows.try_for_each(|row| csv.write_record(row.iter().map(Cell::saved))))
            .expect("every row is as long as the headings");
        csv.into_inner().expect("writing to memory does not fail")
    }
}
