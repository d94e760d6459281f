//! Predictions as a CSV file that reads back the same.

use std::borrow::Cow;
use std::io::{self, Write};

use super::PredictionFile;

/// Puts a mark before text that a spreadsheet would run as a formula.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    match is_formula(text) {
        true => format!("'{text}").into(),
        false => text.into(),
    }
}

pub(super) fn unguarded(cell: &str) -> &str {
    let text = cell.strip_prefix('\'');
    text.filter(|text| is_formula(text)).unwrap_or(cell)
}

/// One that starts with the mark gets another, so that it reads back whole.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    text.starts_with(['=', '+', '-', '@'])
}

impl PredictionFile {
    /// The ids, the labels, the confidence and, where there are scores, each class's probability.
    pub fn write_csv(&self, to: &mut dyn Write) -> io::Result<()> {
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(to);
        let scored = &self.classes[..self.scored_classes().unwrap_or(0)];
        let ids = self
            .ids
            .iter()
            .map(|column| spreadsheet_text(&column.heading));
        let truth = self.labels.as_ref().map(|_| "true_label");
        let answer = truth
            .into_iter()
            .chain(["pred_label", "confidence"])
            .map(Cow::from);
        let scores = scored.iter().map(|class| format!("prob_{class}").into());
        csv.serialize(Vec::from_iter(ids.chain(answer).chain(scores)))?;

        for (position, row) in self.rows.iter().enumerate() {
            let ids = self.ids.iter().map(|column| &column.cells[position]);
            let truth = self.labels.iter().map(|labels| labels[position]);
            let labels = truth
                .chain([row.answer.class])
                .map(|class| &self.classes[class]);
            let texts = Vec::from_iter(ids.chain(labels).map(|text| spreadsheet_text(text)));
            let probabilities = row.scores.as_ref().map(|scores| scores.probabilities());
            let probabilities = probabilities.as_ref().map_or(&[][..], |all| all.values());
            csv.serialize((texts, row.answer.confidence.get(), probabilities))?;
        }
        csv.flush()
    }
}
