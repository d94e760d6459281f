//! Numbers as spreadsheets write them.

use std::borrow::Cow;

use super::{Result, fault};

/// Arithmetic in f32 can leave a probability this far outside 0 to 1.
const ROUNDING_ERROR: f64 = 1e-6;

/// Reads one file's numbers, which must agree on their decimal mark.
#[derive(Default)]
pub(super) struct Numbers {
    has_points: bool,
    has_commas: bool,
}

impl Numbers {
    /// `heading` may say that its column is in percent.
    pub(super) fn read(&mut self, cell: &str, heading: &str) -> Result<f64> {
        if cell.is_empty() {
            return Err(fault(format!("there is no number under {heading}")));
        }
        let digits = cell.strip_suffix('%').map_or(cell, str::trim_end);
        let text = with_point(digits);
        let number =
            match digits.len() < cell.len() || heading.ends_with("%)") || heading.ends_with('%') {
                // Dividing could move 70% off the bin edge that 0.7 lies on.
                true => format!("{text}e-2")
                    .parse()
                    .or_else(|_| text.parse().map(|n: f64| n / 100.0)),
                false => text.parse(),
            };
        let number = number
            .map_err(|_| fault(format!("{} under {heading} is not a number", quoted(cell))))?;
        self.has_points |= cell.contains('.');
        self.has_commas |= cell.contains(',');
        if self.has_points && self.has_commas {
            return Err(fault(format!(
                "{} under {heading} has another decimal mark than the numbers before it",
                quoted(cell)
            )));
        }
        Ok(number)
    }
}

/// The same number with a decimal point and a plain minus sign.
pub(super) fn with_point(cell: &str) -> Cow<'_, str> {
    match cell.is_ascii() && !cell.contains(',') {
        true => cell.into(),
        false => cell.replace(',', ".").replace('\u{2212}', "-").into(),
    }
}

/// For a message, which a cell that swallowed the rest of the file must not flood.
pub(super) fn quoted(cell: &str) -> String {
    let start = String::from_iter(cell.chars().take(40).take_while(|c| !c.is_control()));
    let more = if start.len() < cell.len() { "…" } else { "" };
    format!("`{start}{more}`")
}

pub(super) fn rounded_into_range(value: f64) -> f64 {
    let inside = value.clamp(0.0, 1.0);
    if (value - inside).abs() <= ROUNDING_ERROR {
        inside
    } else {
        value
    }
}
