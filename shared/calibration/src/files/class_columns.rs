//! Finds the classes' columns where no prefix marks them: they are named after the labels, or they sum to 1.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::ScoreKind;
use super::cells::rounded_into_range;
use super::classes::{key, marks_no_label, number};
use super::columns::{is_score_word, kind_of, word_spans};
use super::sample::Sample;
use super::spelling::plain;
use crate::probability::SUM_TOLERANCE;

/// So many words may stand before a class's name in a heading, and so many after it.
const MAX_AFFIX_WORDS: usize = 3;
/// So many other numbers from 0 to 1 may stand on each side of the probabilities.
const MAX_NEIGHBOURS: usize = 3;
/// In fewer rows, a column of logits may lack a negative one by chance.
const ROWS_TO_SHOW_SIGNS: usize = 50;

#[derive(Default)]
pub(super) struct ClassColumns {
    pub(super) columns: Vec<usize>,
    /// The class of each column.
    pub(super) names: Vec<String>,
    /// What the headings say that the scores are.
    pub(super) kind: Option<ScoreKind>,
    /// Those of the columns that nothing shows to be classes, except where they stand.
    pub(super) doubtful: Vec<usize>,
}

/// What stands before and after the class in each heading, as `.pred_` does in `.pred_cat`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Affixes<'a>(&'a str, &'a str);

impl<'a> Affixes<'a> {
    fn strip(self, heading: &str) -> Option<&str> {
        let middle = heading.strip_prefix(self.0)?.strip_suffix(self.1);
        middle.filter(|middle| !middle.is_empty())
    }

    fn kind(self) -> Option<ScoreKind> {
        kind_of(self.0).or(kind_of(self.1))
    }

    /// Each way to cut some words off a heading's ends.
    fn of(heading: &'a str) -> Vec<Self> {
        let (words, mut all) = (word_spans(heading), vec![Self::default()]);
        for (position, first) in words.iter().enumerate().take(MAX_AFFIX_WORDS + 1) {
            let lasts = words[position..].iter().rev().take(MAX_AFFIX_WORDS + 1);
            all.extend(lasts.map(|last| Self(&heading[..first.start], &heading[last.end..])));
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The longest that all of `headings` share, and whose words are all such as `prob` or `logit`.
    fn of_score_words(headings: &[&'a str]) -> Self {
        let is_about_scores = |affix: &str| {
            word_spans(affix)
                .into_iter()
                .all(|word| is_score_word(&affix[word]))
        };
        let fits = |affixes: &Self| {
            is_about_scores(affixes.0)
                && is_about_scores(affixes.1)
                && headings
                    .iter()
                    .all(|heading| affixes.strip(heading).is_some())
        };
        let shared = Self::of(headings[0]).into_iter().filter(fits);
        shared
            .max_by_key(|affixes| affixes.0.len() + affixes.1.len())
            .unwrap_or_default()
    }
}

/// The table's labels, to look up headings in.
struct Labels<'a>(HashMap<String, &'a str>);

impl<'a> Labels<'a> {
    fn of(sample: &'a Sample) -> Self {
        let labels = sample.labels.iter().filter(|label| !label.is_empty());
        Self(
            labels
                .map(|label| (Self::spelling(label), label.as_str()))
                .collect(),
        )
    }

    /// R writes the class `sea lion` as the heading `sea.lion`.
    fn spelling(name: &str) -> String {
        match plain(&key(name)) {
            letters if letters.is_empty() || number(name).is_some() => key(name),
            letters => letters,
        }
    }

    fn find(&self, name: &str) -> Option<&'a str> {
        self.0.get(&Self::spelling(name)).copied()
    }

    /// The columns that are named after labels in the best way, and that way. Two equally good ways give nothing.
    fn matching<'h>(
        &self,
        headings: &[&'h str],
        columns: &[usize],
        sample: &Sample,
    ) -> Option<(Affixes<'h>, Vec<usize>)> {
        let mut found = BTreeMap::<_, Vec<usize>>::new();
        for &column in columns {
            for affixes in Affixes::of(headings[column]) {
                let label = affixes
                    .strip(headings[column])
                    .and_then(|name| self.find(name));
                if label.is_some() {
                    found.entry(affixes).or_default().push(column);
                }
            }
        }
        // With affixes, a heading may match by chance, as `grade 1` does beside `normal`.
        let classes = self
            .0
            .keys()
            .filter(|label| !marks_no_label(label) && !label.starts_with('-'))
            .count();
        found.retain(|affixes, columns| {
            columns.len() > 1 && (*affixes == Affixes::default() || columns.len() >= classes)
        });
        // Columns of whole numbers are likelier the true labels, one-hot, than scores.
        let merit = |(affixes, columns): &(Affixes, Vec<usize>)| {
            let (kind, are_whole) = (
                affixes.kind(),
                columns.iter().all(|&column| sample.is_whole(column)),
            );
            (
                !are_whole,
                columns.len(),
                kind == Some(ScoreKind::Logits),
                kind.is_some(),
            )
        };
        let mut ways = Vec::from_iter(found);
        ways.sort_by_cached_key(merit);
        let best = ways.pop().unwrap_or_default();
        ways.last()
            .is_none_or(|second| merit(second) < merit(&best))
            .then_some(best)
    }
}

/// The classes among `candidates`, unless nothing shows which they are.
pub(super) fn infer(
    headings: &[&str],
    candidates: &[usize],
    sample: &Sample,
    declared: Option<ScoreKind>,
) -> Option<ClassColumns> {
    let (affixes, matched) = Labels::of(sample).matching(headings, candidates, sample)?;
    let is_matched = |column: &usize| matched.binary_search(column).is_ok();
    let mut numeric = candidates.to_vec();
    numeric
        .retain(|column| is_matched(column) || sample.is_mostly(*column, |value| !value.is_nan()));
    let mut family = numeric.clone();
    family.retain(|&column| affixes.strip(headings[column]).is_some());
    let says_logits = |column: &usize| {
        let mut words = word_spans(headings[*column])
            .into_iter()
            .map(|word| &headings[*column][word]);
        words.any(|word| is_score_word(word) && kind_of(word) == Some(ScoreKind::Logits))
    };
    let logits = Vec::from_iter(family.iter().copied().filter(says_logits));
    let probabilities = || match affixes.kind().or(declared) {
        Some(ScoreKind::Logits) => None,
        // `pca_0` and `pca_1` match the labels 0 and 1, but are no scores.
        kind => summing_to_one(&family, &matched, sample).or_else(|| {
            let is_by_chance = kind.is_none() && affixes != Affixes::default();
            is_by_chance.then(|| summing_to_one(&numeric, &[], sample))?
        }),
    };
    let mut doubtful = Vec::new();
    let columns = if logits.len() > 1 && matched.is_empty() {
        logits
    } else if let Some(columns) = probabilities() {
        columns
    } else if !matched.is_empty() {
        let columns = with_absent_classes(&family, &matched, sample);
        doubtful.extend(
            columns
                .iter()
                .filter(|column| affixes.kind().is_none() && !is_matched(column)),
        );
        columns
    } else if declared.is_some() {
        without_counts(family, sample)
    } else {
        return None;
    };
    (columns.len() > 1).then(|| ClassColumns {
        doubtful,
        ..named(headings, columns, sample)
    })
}

/// The classes that these columns stand for.
pub(super) fn named(headings: &[&str], columns: Vec<usize>, sample: &Sample) -> ClassColumns {
    let (labels, own) = (
        Labels::of(sample),
        Vec::from_iter(columns.iter().map(|&at| headings[at])),
    );
    let (by_labels, matched) = labels
        .matching(headings, &columns, sample)
        .unwrap_or_default();
    let is_named = |heading: &&str| {
        by_labels
            .strip(heading)
            .is_some_and(|name| number(name).is_none())
    };
    // A number finds `class_1` by itself, so that name can stay whole.
    let affixes = match !matched.is_empty() && own.iter().all(is_named) {
        true => by_labels,
        false => Affixes::of_score_words(&own),
    };
    let keys = HashSet::<_>::from_iter(sample.labels.iter().map(|label| key(label)));
    let name = |heading: &str| {
        let name = affixes.strip(heading).unwrap_or(heading);
        let label = labels.find(name).filter(|_| !keys.contains(&key(name)));
        label.unwrap_or(name).to_owned()
    };
    ClassColumns {
        names: own.into_iter().map(name).collect(),
        kind: affixes.kind(),
        columns,
        doubtful: Vec::new(),
    }
}

/// The most columns whose sum is about as near to 1 as any, if they include all that are `matched`.
fn summing_to_one(family: &[usize], matched: &[usize], sample: &Sample) -> Option<Vec<usize>> {
    let mut fractions = family.to_vec();
    fractions.retain(|&column| {
        sample.is_mostly(column, |value| {
            (0.0..=1.0).contains(&rounded_into_range(value))
        })
    });
    let mut choices = vec![&fractions[..], matched];
    for block in fractions.chunk_by(|a, b| a + 1 == *b) {
        for start in 0..=MAX_NEIGHBOURS.min(block.len()) {
            let ends = (start..=block.len()).rev().take(MAX_NEIGHBOURS + 1);
            choices.extend(ends.map(|end| &block[start..end]));
        }
    }
    let has_matched = |choice: &[usize]| {
        matched
            .iter()
            .all(|column| choice.binary_search(column).is_ok())
    };
    choices.retain(|choice| choice.len() > 1 && has_matched(choice));
    let mut choices = Vec::from_iter(
        choices
            .into_iter()
            .map(|choice| (sample.distance_from_one(choice), choice)),
    );
    choices.retain(|((median, _), _)| *median <= SUM_TOLERANCE);
    // A mark such as `is_wrong` is 0 in the median row, but spoils the sum in some others.
    let fewest = choices.iter().map(|&((_, misses), _)| misses).min()?;
    choices.retain(|&((_, misses), _)| misses == fewest);
    let nearest = choices
        .iter()
        .map(|&((median, _), _)| median)
        .fold(1.0, f64::min);
    choices.retain(|&((median, _), _)| median <= 2.0 * nearest + 1e-6);
    choices
        .into_iter()
        .map(|(_, choice)| choice)
        .max_by_key(|choice| choice.len())
        .map(<[_]>::to_vec)
}

/// A class that no label names still has a column of logits. It stands beside the others, and its values are like theirs.
fn with_absent_classes(family: &[usize], matched: &[usize], sample: &Sample) -> Vec<usize> {
    let values = matched.iter().flat_map(|&column| sample.values(column));
    let highest = values.copied().fold(f64::MIN, f64::max);
    let has_negatives = |&column: &usize| sample.values(column).iter().any(|&value| value < 0.0);
    let are_whole = matched.iter().all(|&column| sample.is_whole(column));
    let are_signed = sample.rows() >= ROWS_TO_SHOW_SIGNS && matched.iter().all(has_negatives);
    let is_matched = |column: &usize| matched.binary_search(column).is_ok();
    // These rule out a count, a price, and a loss or an entropy.
    let is_alike = |&column: &usize| {
        (are_whole || !sample.is_whole(column))
            && !sample.is_mostly(column, |value| value > highest)
            && (!are_signed || has_negatives(&column))
    };
    let blocks = family
        .chunk_by(|a, b| a + 1 == *b)
        .filter(|block| block.iter().any(is_matched));
    blocks
        .flatten()
        .copied()
        .filter(|column| is_matched(column) || is_alike(column))
        .collect()
}

/// Beside fractional scores, a column of whole numbers is an id, an age or a fold.
fn without_counts(mut columns: Vec<usize>, sample: &Sample) -> Vec<usize> {
    let is_count = |column: usize| sample.is_whole(column) && sample.rows() > 5;
    if !columns.iter().all(|&column| is_count(column)) {
        columns.retain(|&column| !is_count(column));
    }
    columns
}
