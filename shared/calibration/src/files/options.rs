//! What a user may say about a file whose own names do not say enough.

use super::spelling::plain;
use super::{Result, ScoreKind, fault};
use crate::text::first_of;

/// Ends a refusal that naming the columns would mend.
pub(super) const HOW_TO_NAME: &str = "Rename the columns, or on the command line name them with --label-column, \
    --prediction-column and --confidence-column, or with --label-column and --score-columns";

/// Columns are named by their headings. In an npz file, these name arrays.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// What the scores are.
    pub kind: Option<ScoreKind>,
    pub label_column: Option<String>,
    pub prediction_column: Option<String>,
    /// The probability that is claimed for the predicted class.
    pub confidence_column: Option<String>,
    /// One for each class, or a lone one for two classes. Where labels are numbers that the headings do not show, the first is class 0.
    pub score_columns: Vec<String>,
    /// The one of two classes whose probability matters. A lone column is for it, unless its heading names the other.
    pub positive: Option<String>,
    /// The model's classes, for a file with a lone column whose labels may not show both.
    pub known_classes: Vec<String>,
    /// The class that a lone column was for in another file of the same model.
    pub known_positive: Option<String>,
    /// Whether rows may lack a true label. `PredictionFile::labelled_rows` then gives those that have one.
    pub allows_missing_labels: bool,
    /// The released `PredictionFile::read` takes no lone vector from an npz file.
    pub(super) needs_a_matrix: bool,
}

impl ReadOptions {
    /// Where rows may lack labels, the file may lack their column.
    pub(super) fn for_headings(&self, headings: &[&str]) -> Self {
        let mut options = self.clone();
        let is_absent =
            |name: &mut String| !headings.iter().any(|heading| plain(heading) == plain(name));
        options
            .label_column
            .take_if(|name| self.allows_missing_labels && is_absent(name));
        options
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        let roles = [
            &self.label_column,
            &self.prediction_column,
            &self.confidence_column,
        ];
        roles.into_iter().flatten().chain(&self.score_columns)
    }
}

/// The position of the heading that is spelt as `name`, or else of the one that is spelt alike.
pub(super) fn position_of(name: &str, headings: &[&str]) -> Result<usize> {
    let all = |is_it: &dyn Fn(&str) -> bool| {
        Vec::from_iter((0..headings.len()).filter(|&column| is_it(headings[column])))
    };
    let mut found = all(&|heading| heading == name.trim());
    if found.is_empty() {
        found = all(&|heading| plain(heading) == plain(name));
    }
    match found[..] {
        [column] => Ok(column),
        [] => Err(fault(format!(
            "it has no column named {name}; it has: {}",
            listed(headings)
        ))),
        _ => Err(fault(format!("two columns are named {name}"))),
    }
}

/// Enough of the headings to choose from.
pub(super) fn listed(headings: &[&str]) -> String {
    first_of(headings, 12)
}
