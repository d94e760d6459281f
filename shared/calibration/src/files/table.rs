//! Predictions as delimited text, clean or as a spreadsheet saves it.

use std::collections::HashSet;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::builder::{Builder, Row};
use super::cells::{Numbers, quoted};
use super::classes::number;
use super::columns::{is_known, is_known_in_list, is_vague_truth};
use super::layout::Layout;
use super::lone_column::LoneColumn;
use super::options::listed;
use super::sample::Sample;
use super::spelling::plain;
use super::write::unguarded;
use super::{Column, ReadOptions, Reading, Result, check_size, fault};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Titles and notes above the header may take this many lines.
const LINES_BEFORE_HEADER: usize = 50;
/// Those of a table with the most classes that may hold something else.
const OTHER_COLUMNS: usize = 1000;

pub(super) fn read(text: &str, options: &ReadOptions) -> Result<Reading> {
    let named = HashSet::<_>::from_iter(options.names().map(|name| plain(name)));
    let is_known =
        |cell: &str| is_known(cell) || (number(cell).is_none() && named.contains(&plain(cell)));
    let (header, reader) = open(text, &is_known)?;
    let headings = headings(&header);
    let options = &options.for_headings(&headings);
    // Counted before they are read, so that too many are refused at once.
    let body = &text.as_bytes()[reader.position().byte() as usize..];
    let lines = body.split(|&byte| byte == b'\n' || byte == b'\r');
    let rows = lines
        .filter(|line| line.iter().any(u8::is_ascii_digit))
        .count();
    check_size(rows, headings.len().saturating_sub(OTHER_COLUMNS))?;

    let layout = Layout::of(&headings, options, |roles| {
        let mut sample = Sample::new(headings.len());
        each_row(open(text, &is_known)?.1, &header, text, |record| {
            check_width(record, headings.len())?;
            sample.add(record, &headings, roles);
            Ok(())
        })?;
        Ok(sample)
    })?;
    check_size(rows, layout.classes.columns.len())?;
    let mut table = Table::new(&headings, layout, options)?;
    each_row(reader, &header, text, |record| table.push(record))?;
    table.finish(options)
}

pub(super) fn read_columns(text: &str) -> Result<Vec<Column>> {
    let (header, reader) = open(text, &is_known_in_list)?;
    let empty = |heading: &str| Column {
        heading: heading.to_owned(),
        cells: Vec::new(),
    };
    let mut columns = Vec::from_iter(headings(&header).into_iter().map(empty));
    each_row(reader, &header, text, |record| {
        check_size(columns[0].cells.len(), columns.len())?;
        check_width(record, columns.len())?;
        for (at, column) in columns.iter_mut().enumerate() {
            column
                .cells
                .push(unguarded(record.get(at).unwrap_or_default().trim()).to_owned());
        }
        Ok(())
    })?;
    Ok(columns)
}

/// The header, and a reader of what follows it.
fn open<'a>(
    text: &'a str,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<(StringRecord, Reader<&'a [u8]>)> {
    let (separator, lines_before) = find_header(text, is_known)?;
    let mut reader = reader(text, separator);
    let header = reader.records().nth(lines_before);
    Ok((
        header.ok_or(fault("it has no header"))?.map_err(fault)?,
        reader,
    ))
}

fn headings(header: &StringRecord) -> Vec<&str> {
    let mut headings = Vec::from_iter(header.iter().map(|cell| unguarded(cell.trim())));
    while headings.pop_if(|heading| heading.is_empty()).is_some() {}
    headings
}

/// A fault that `visit` finds gets its row and line.
fn each_row(
    mut reader: Reader<&[u8]>,
    header: &StringRecord,
    text: &str,
    mut visit: impl FnMut(&StringRecord) -> Result<()>,
) -> Result<()> {
    let (mut record, mut rows) = (StringRecord::new(), 0);
    while reader.read_record(&mut record).map_err(fault)? {
        // In a lone column, an empty cell is a missing number, and skipping it would shift the rows.
        let is_blank = header.len() > 1 && record.iter().all(|cell| cell.trim().is_empty());
        // Files that were joined repeat their header.
        if is_blank || record == *header {
            continue;
        }
        rows += 1;
        visit(&record).map_err(|cause| {
            fault(format!(
                "row {rows} (line {}): {cause}",
                line_of(&record, text)
            ))
        })?;
    }
    Ok(())
}

fn check_width(record: &StringRecord, headings: usize) -> Result<()> {
    match record
        .iter()
        .skip(headings)
        .find(|cell| !cell.trim().is_empty())
    {
        Some(extra) => Err(fault(format!(
            "{} lies past the last heading; is a comma both the separator and the decimal mark, or is a heading missing?",
            quoted(extra)
        ))),
        None => Ok(()),
    }
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// The separator and the record that give the most known headings, or else the most cells.
fn find_header(text: &str, is_known: &dyn Fn(&str) -> bool) -> Result<(u8, usize)> {
    let mut best = ((0, 0), SEPARATORS[0], 0, StringRecord::new());
    for separator in SEPARATORS {
        let records = reader(text, separator).into_records();
        for (position, record) in records.take(LINES_BEFORE_HEADER).enumerate() {
            let record = record.map_err(fault)?;
            check_size(1, record.len().saturating_sub(OTHER_COLUMNS))?;
            let cells = || record.iter().map(str::trim).filter(|cell| !cell.is_empty());
            // A line that holds a fraction is a row, even if its label reads like a heading.
            let is_fraction = |cell| number(cell).is_some_and(|number| number.fract() != 0.0);
            let merit = (
                cells().filter(|cell| is_known(cell)).count(),
                cells().count(),
            );
            if merit > best.0 && merit.1 > 1 && !cells().any(is_fraction) {
                best = (merit, separator, position, record);
            }
        }
    }
    let ((known, cells), separator, position, header) = best;
    let first_line = text
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    if known == 0
        && !first_line.contains(|c: char| SEPARATORS.map(char::from).contains(&c) || c == ' ')
        && LoneColumn::new(first_line).has_score_word
    {
        // A lone column has no separator, and may have decimal commas.
        return Ok((b';', 0));
    }
    let numbers = Vec::from_iter(header.iter().filter_map(|cell| number(cell.trim())));
    // Numbers can name classes only by counting them.
    if cells == 0 || (known == 0 && !numbers.is_sorted_by(|a, b| a + 1.0 == *b)) {
        return Err(fault(
            "it has no header that names two or more columns with commas, semicolons or tabs between them; spaces do not part columns",
        ));
    }
    Ok((separator, position))
}

/// The reader's own count misses blank lines and lone carriage returns.
fn line_of(record: &StringRecord, text: &str) -> usize {
    let start = record.position().map_or(0, |at| at.byte() as usize);
    let rest = text
        .get(start..)
        .unwrap_or_default()
        .trim_start_matches(['\r', '\n']);
    let before = &text[..text.len() - rest.len()];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}

struct Table<'a> {
    headings: &'a [&'a str],
    layout: Layout,
    numbers: Numbers,
    builder: Builder,
    ids: Vec<Vec<String>>,
}

impl<'a> Table<'a> {
    fn new(headings: &'a [&'a str], layout: Layout, options: &ReadOptions) -> Result<Self> {
        let mut builder = match layout.lone {
            Some(column) => Builder::of_lone_column(headings[column], options)?,
            None => Builder::new(layout.classes.names.clone(), layout.classes.kind, options)?,
        };
        if !layout.classes.doubtful.is_empty() {
            builder.doubt_columns();
        }
        Ok(Self {
            builder,
            ids: vec![Vec::new(); layout.ids.len()],
            numbers: Numbers::default(),
            headings,
            layout,
        })
    }

    fn push(&mut self, record: &StringRecord) -> Result<()> {
        check_width(record, self.headings.len())?;
        let cell = |column: usize| record.get(column).unwrap_or_default().trim();
        let mut number = |column: usize| self.numbers.read(cell(column), self.headings[column]);
        let (roles, classes) = (&self.layout.roles, &self.layout.classes.columns);
        let mut scores = Vec::with_capacity(classes.len());
        for &column in classes.iter().chain(&self.layout.lone) {
            scores.push(number(column)?);
        }
        for (&column, cells) in self.layout.ids.iter().zip(&mut self.ids) {
            cells.push(unguarded(cell(column)).to_owned());
        }
        self.builder.push(Row {
            truth: roles.truth.map(cell),
            predicted: roles.predicted.map(cell),
            confidence: roles.confidence.map(number).transpose()?,
            scores,
        })
    }

    fn finish(self, options: &ReadOptions) -> Result<Reading> {
        let Layout {
            roles,
            classes,
            is_inferred,
            ids,
            ignored,
            ..
        } = self.layout;
        let heading = |column: usize| self.headings[column];
        let confidence = roles
            .confidence
            .map(|column| (heading(column), roles.is_vague));
        let mut reading = self.builder.finish(confidence, options)?;
        let file = &mut reading.file;
        let ids = ids.into_iter().zip(self.ids);
        let ids = ids.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()));
        let ids = ids.map(|(column, cells)| Column {
            heading: heading(column).to_owned(),
            cells,
        });
        file.ids.splice(..0, ids);
        if let (true, &[first, .., last]) = (is_inferred, &classes.columns[..]) {
            let [first, last] = [first, last].map(heading).map(quoted);
            file.notes.push(format!(
                "the {} columns from {first} to {last} are read as classes",
                classes.columns.len()
            ));
        }
        if !classes.doubtful.is_empty() {
            let names = listed(&Vec::from_iter(classes.doubtful.into_iter().map(heading)));
            file.notes.push(format!(
                "no label is {names}; if such a column is not a class, every figure is wrong, so take it out, or on the command line list the classes with --score-columns"
            ));
        }
        if !ignored.is_empty() {
            let mut rows = file.rows.iter().zip(file.labels.iter().flatten());
            let is_perfect = file.labels.is_some()
                && file.rows.len() >= 20
                && rows.all(|(row, &label)| row.answer.class == label);
            let truth = roles
                .truth
                .map(heading)
                .filter(|truth| is_perfect && is_vague_truth(truth));
            file.notes.extend(truth.map(|truth| format!(
                "{truth} is read as the true label, and every answer is right; if it is the model's answer, call the true label's column true_label, or on the command line name it with --label-column"
            )));
            let names = listed(&Vec::from_iter(ignored.into_iter().map(heading)));
            file.notes
                .push(format!("these columns are not used: {names}"));
        }
        Ok(reading)
    }
}
