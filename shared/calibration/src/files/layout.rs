//! What each of a table's columns holds.

use super::class_columns::{self, ClassColumns};
use super::columns::{PREFIXES, Roles, class_after, is_id, word_spans};
use super::lone_column::LoneColumn;
use super::options::{HOW_TO_NAME, ReadOptions, listed, position_of};
use super::sample::Sample;
use super::{Result, fault};

pub(super) struct Layout {
    pub(super) roles: Roles,
    pub(super) classes: ClassColumns,
    /// Whether the classes' columns were told from their values, which the user should hear.
    pub(super) is_inferred: bool,
    /// The one column of scores, if it is for one of two classes. There are then no `classes`.
    pub(super) lone: Option<usize>,
    pub(super) ids: Vec<usize>,
    pub(super) ignored: Vec<usize>,
}

impl Layout {
    /// `sample` reads the table, and is called only where the headings do not say enough.
    pub(super) fn of(
        headings: &[&str],
        options: &ReadOptions,
        sample: impl FnOnce(&Roles) -> Result<Sample>,
    ) -> Result<Self> {
        let named = options.score_columns.iter();
        let named: Vec<_> = named
            .map(|name| position_of(name, headings))
            .collect::<Result<_>>()?;
        // The classes come first, or `prob_A` would pass for `proba`, and `p_red` for `pred`.
        let mut classes = match named.len() {
            0 => prefixed(headings, &unnamed_columns(headings, options)?),
            1 => None,
            _ => prefixed(headings, &named).filter(|found| found.columns == named),
        };
        let taken = classes.as_ref().map_or(&named, |classes| &classes.columns);
        let mut roles = Roles::of(headings, taken, options)?;
        if taken.is_empty() {
            roles.complete(headings);
        }
        let mut is_id = Vec::from_iter(headings.iter().map(|heading| is_id(heading)));
        let is_inferred = taken.is_empty() && !roles.has_answers();
        let mut lone = named.first().copied().filter(|_| named.len() == 1);
        if is_inferred {
            let sample = sample(&roles)?;
            let others = (0..headings.len()).filter(|&column| !roles.has(column));
            for column in others.clone() {
                is_id[column] |= ends_in_id(headings[column]) && sample.is_unique(column);
            }
            let candidates = Vec::from_iter(others.filter(|&column| !is_id[column]));
            classes = class_columns::infer(headings, &candidates, &sample, options.kind);
            if classes.is_none() {
                lone = Some(lone_column(headings, candidates, &roles, &sample, options)?);
            }
        } else if classes.is_none() && named.len() > 1 {
            classes = Some(class_columns::named(headings, named, &sample(&roles)?));
        }
        if classes.is_some() {
            roles.forget_vague_confidence();
        }
        lone.inspect(|&column| roles.give_way_to(column));
        let classes = classes.unwrap_or_default();
        let mut is_free = Vec::from_iter((0..headings.len()).map(|column| !roles.has(column)));
        (classes.columns.iter().chain(&lone)).for_each(|&column| is_free[column] = false);
        let free = (0..headings.len()).filter(|&column| is_free[column]);
        let (ids, ignored) = free.partition(|&column| is_id[column]);
        Ok(Self {
            roles,
            classes,
            is_inferred,
            lone,
            ids,
            ignored,
        })
    }
}

/// For a table with neither answers and confidences nor a column for each class.
fn lone_column(
    headings: &[&str],
    mut candidates: Vec<usize>,
    roles: &Roles,
    sample: &Sample,
    options: &ReadOptions,
) -> Result<usize> {
    let is_numeric = |column: &usize| sample.is_mostly(*column, |value| !value.is_nan());
    candidates.extend(roles.confidence);
    candidates.retain(is_numeric);
    let fractional = roles
        .predicted
        .filter(|column| is_numeric(column) && !sample.is_whole(*column));
    let names_a_class =
        |column: &&usize| sample.labels.contains(headings[**column]) && !sample.is_whole(**column);
    let fractional = fractional.or(candidates.iter().find(names_a_class).copied());
    LoneColumn::find(headings, &candidates, fractional, options)?.ok_or_else(|| {
        fault(format!(
            "it needs the columns pred_label and confidence, or a column for each class, or for two classes one such as y_prob, and has: {}. {HOW_TO_NAME}",
            listed(headings)
        ))
    })
}

/// Those that the user has given no role. Once the answer and its confidence are named, none is a class.
fn unnamed_columns(headings: &[&str], options: &ReadOptions) -> Result<Vec<usize>> {
    let named = options.names().map(|name| position_of(name, headings));
    let named: Vec<_> = named.collect::<Result<_>>()?;
    let has_answers = options.prediction_column.is_some() && options.confidence_column.is_some();
    let is_free = |column: &usize| !has_answers && !named.contains(column);
    Ok((0..headings.len()).filter(is_free).collect())
}

/// Those of `columns` whose headings start with a word such as `prob_`.
fn prefixed(headings: &[&str], columns: &[usize]) -> Option<ClassColumns> {
    PREFIXES.iter().find_map(|&(prefixes, kind)| {
        let class = |&column: &usize| Some((column, class_after(prefixes, headings[column])?));
        let (columns, names): (Vec<_>, _) = columns.iter().filter_map(class).unzip();
        (columns.len() > 1).then_some(ClassColumns {
            columns,
            names,
            kind,
            doubtful: Vec::new(),
        })
    })
}

fn ends_in_id(heading: &str) -> bool {
    let last = word_spans(heading).pop();
    last.is_some_and(|word| heading[word].eq_ignore_ascii_case("id"))
}
