//! Tells which column holds the one number that a model for two classes gives each row.

use super::columns::{is_among, word_spans};
use super::options::{ReadOptions, listed};
use super::spelling::plain;
use super::{Result, ScoreKind, fault};

const LOG_ODDS: &str = "logit logits logodds decisionfunction margin";
const PROBABILITIES: &str = "prob probs proba probas probability probabilities yprob yproba ypredprob ypredproba predprob predproba";
const EITHER: &str = "p phat score scores yscore risk";
const CONFIDENCES: &str = "confidence confidences conf max top maxprob topprob";
const FILLERS: &str =
    "y pred predict predicted prediction hat of class label is log odds decision function";

/// What a heading says of such a column.
#[derive(Clone, Debug)]
pub(super) struct LoneColumn {
    pub(super) heading: String,
    pub(super) kind: Option<ScoreKind>,
    /// The rest of its words, which may name its class.
    pub(super) class: String,
    /// Whether it has a word for the answer's confidence.
    pub(super) says_confidence: bool,
    pub(super) has_score_word: bool,
}

impl LoneColumn {
    pub(super) fn new(heading: &str) -> Self {
        let mut words = Vec::from_iter(word_spans(heading).into_iter().map(|span| &heading[span]));
        // `prob1` is `prob` and `1`.
        if let [word] = words[..]
            && let Some(digit) = word.find(|c: char| c.is_ascii_digit()).filter(|&at| at > 0)
        {
            words = vec![&word[..digit], &word[digit..]];
        }
        let has = |list: &str| words.iter().any(|word| is_among(list, word));
        let kind = match has(LOG_ODDS)
            || ["logodds", "decisionfunction"]
                .iter()
                .any(|name| plain(heading).contains(name))
        {
            true => Some(ScoreKind::Logits),
            false => has(PROBABILITIES).then_some(ScoreKind::Probabilities),
        };
        let is_known = |word: &&str| {
            [LOG_ODDS, PROBABILITIES, EITHER, CONFIDENCES, FILLERS]
                .iter()
                .any(|list| is_among(list, word))
        };
        Self {
            heading: heading.to_owned(),
            kind,
            class: Vec::from_iter(words.iter().copied().filter(|word| !is_known(word))).join(" "),
            says_confidence: has(CONFIDENCES),
            // The logarithm of a probability is neither a probability nor log odds.
            has_score_word: kind == Some(ScoreKind::Logits)
                || (!has("log") && (kind.is_some() || has(EITHER) || has(CONFIDENCES))),
        }
    }

    /// The one among `numeric` columns whose heading says so, or else the one of `fractional` answers.
    pub(super) fn find(
        headings: &[&str],
        numeric: &[usize],
        fractional: Option<usize>,
        options: &ReadOptions,
    ) -> Result<Option<usize>> {
        let named = Vec::from_iter(
            numeric
                .iter()
                .copied()
                .filter(|&column| Self::new(headings[column]).has_score_word),
        );
        match named[..] {
            _ if options.confidence_column.is_some() => Ok(None),
            [] => Ok(fractional),
            [column] if fractional.is_none() => Ok(Some(column)),
            _ => Err(fault(format!(
                "more than one column could be the probability of one of two classes: {}; keep one, or on the command line name it with --score-columns",
                listed(&Vec::from_iter(
                    fractional
                        .iter()
                        .chain(&named)
                        .map(|&column| headings[column])
                ))
            ))),
        }
    }
}

/// What is left of a heading without its words for a score: `spam` for `spam_prob`, and `1` for `class_1_prob`.
pub fn class_in(heading: &str) -> String {
    LoneColumn::new(heading).class
}
