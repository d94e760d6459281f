//! The NumPy arrays in a zip archive.

use std::collections::HashMap;
use std::io::{self, BufReader, Cursor, Read};

use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar};
use zip::ZipArchive;

use crate::files::{FileError, Result, check_size, fault};

/// NumPy pads every label to the longest.
const MAX_LABEL_LENGTH: u64 = 1000;

pub(super) struct Archive<'a>(ZipArchive<Cursor<&'a [u8]>>);

/// An array that has not been read yet.
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) rows: usize,
    /// 1 for a vector, and 0 for an array that can be of no use.
    pub(super) columns: usize,
    pub(super) is_float: bool,
    pub(super) is_text: bool,
    /// Its shape, as messages show it.
    pub(super) shape: String,
}

/// Its values, row by row.
pub(super) struct Array {
    values: Vec<f64>,
    columns: usize,
}

/// Each distinct label once, and which of them each row has.
#[derive(Default)]
pub(super) struct LabelArray {
    pub(super) names: Vec<String>,
    rows: Vec<usize>,
}

impl<'a> Archive<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes));
        archive
            .map(Self)
            .map_err(|cause| fault(format!("it is damaged or cut off ({cause})")))
    }

    pub(super) fn entries(&mut self) -> Vec<Entry> {
        let names = self
            .0
            .file_names()
            .filter_map(|name| name.strip_suffix(".npy"));
        let names = Vec::from_iter(names.map(str::to_owned));
        names.into_iter().map(|name| self.entry(name)).collect()
    }

    fn entry(&mut self, name: String) -> Entry {
        let header = self.open(&name).ok().map(|file| file.header().clone());
        let shape = header.as_ref().map(NpyHeader::shape);
        let size = |&length: &u64| usize::try_from(length).unwrap_or(usize::MAX);
        let (rows, columns) = match shape {
            Some([rows]) => (size(rows), 1),
            Some([rows, columns]) => (size(rows), size(columns)),
            _ => (0, 0),
        };
        let kind = header.as_ref().and_then(number_type);
        Entry {
            name,
            rows,
            columns,
            is_float: matches!(kind, Some((TypeChar::Float, _))),
            is_text: matches!(
                kind,
                Some((
                    TypeChar::UnicodeStr | TypeChar::ByteStr,
                    1..=MAX_LABEL_LENGTH
                ))
            ),
            shape: shape.map_or("Python objects, or damaged".to_owned(), |shape| {
                format!("shape {shape:?}")
            }),
        }
    }

    fn open(&mut self, name: &str) -> io::Result<NpyFile<impl Read + use<'_, 'a>>> {
        NpyFile::new(BufReader::new(self.0.by_name(&format!("{name}.npy"))?))
    }

    /// Numbers, text or one-hot rows.
    pub(super) fn labels(&mut self, entry: &Entry) -> Result<LabelArray> {
        if entry.is_text && entry.columns == 1 {
            check_size(entry.rows, 1)?;
            let damaged = |cause| entry.damaged(&cause);
            let file = self.open(&entry.name).map_err(damaged)?;
            let texts = file
                .data::<String>()
                .map_err(io::Error::other)
                .map_err(damaged)?;
            return LabelArray::collect(texts.map(|text| text.map_err(damaged)));
        }
        let array = self.numbers(entry)?;
        let label = |row| {
            array
                .label(row)
                .map_err(|cause| fault(format!("row {}: {cause}", row + 1)))
        };
        LabelArray::collect((0..entry.rows).map(label))
    }

    pub(super) fn numbers(&mut self, entry: &Entry) -> Result<Array> {
        let &Entry {
            ref name,
            rows,
            columns,
            ..
        } = entry;
        check_size(rows.max(1), columns)?;
        let damaged = |cause| entry.damaged(&cause);
        let file = self.open(name).map_err(damaged)?;
        let order = file.order();
        let mut values = match number_type(file.header()) {
            Some((TypeChar::Float, 2)) => widen(file, f16::to_f64),
            Some((TypeChar::Float, 4)) => widen::<f32>(file, f64::from),
            Some((TypeChar::Float, 8)) => widen::<f64>(file, f64::from),
            Some((TypeChar::Int, 1)) => widen::<i8>(file, f64::from),
            Some((TypeChar::Int, 2)) => widen::<i16>(file, f64::from),
            Some((TypeChar::Int, 4)) => widen::<i32>(file, f64::from),
            Some((TypeChar::Int, 8)) => widen(file, |value: i64| value as f64),
            Some((TypeChar::Uint, 1)) => widen::<u8>(file, f64::from),
            Some((TypeChar::Uint, 2)) => widen::<u16>(file, f64::from),
            Some((TypeChar::Uint, 4)) => widen::<u32>(file, f64::from),
            Some((TypeChar::Uint, 8)) => widen(file, |value: u64| value as f64),
            Some((TypeChar::Bool, 1)) => widen::<bool>(file, f64::from),
            _ => {
                return Err(fault(format!("the array {name} does not hold numbers")));
            }
        }
        .map_err(damaged)?;
        if order == Order::Fortran {
            let by_row = (0..values.len()).map(|at| values[at % columns * rows + at / columns]);
            values = by_row.collect();
        }
        Ok(Array { values, columns })
    }
}

impl Entry {
    fn damaged(&self, cause: &io::Error) -> FileError {
        fault(format!("the array {} is damaged ({cause})", self.name))
    }
}

impl LabelArray {
    fn collect(labels: impl Iterator<Item = Result<String>>) -> Result<Self> {
        let (mut all, mut positions) = (Self::default(), HashMap::new());
        for label in labels {
            let position = positions.entry(label?).or_insert_with_key(|label| {
                all.names.push(label.trim().to_owned());
                all.names.len() - 1
            });
            all.rows.push(*position);
            check_size(1, all.names.len())?;
        }
        Ok(all)
    }

    pub(super) fn row(&self, row: usize) -> &str {
        &self.names[self.rows[row]]
    }
}

impl Array {
    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// A number, or the position of the 1 in a one-hot row.
    fn label(&self, row: usize) -> Result<String> {
        let values = self.row(row);
        let mut marked = (0..self.columns).filter(|&class| values[class] != 0.0);
        match (values, marked.next(), marked.next()) {
            ([label], ..) => Ok(label.to_string()),
            (_, Some(class), None) if values[class] == 1.0 => Ok(class.to_string()),
            _ => Err(fault("a label is neither one number nor a one-hot row")),
        }
    }
}

fn number_type(header: &NpyHeader) -> Option<(TypeChar, u64)> {
    match header.dtype() {
        DType::Plain(kind) => Some((kind.type_char(), kind.size_field())),
        _ => None,
    }
}

fn widen<T: Deserialize>(file: NpyFile<impl Read>, to_f64: fn(T) -> f64) -> io::Result<Vec<f64>> {
    let values = file.data().map_err(io::Error::other)?;
    values.map(|value| value.map(to_f64)).collect()
}
