//! What a table's headings, or an archive's array names, say that they hold.

use std::ops::Range;

use super::options::{ReadOptions, position_of};
use super::spelling::plain;
use super::{Result, ScoreKind, fault};

// Of two names in one file, the earlier here has the role, and the other is an ordinary column.
const TRUTH: &str = "truelabel truelabels trueclass groundtruth ytrue actuallabel actualclass actual \
    truth gt label labels labelids target targets ytest yval yvalid testlabels vallabels class true y";
/// R's name for the true label is SAS's for the row's number, so any other name wins.
const LAST_RESORT_TRUTH: &str = "obs observed";
/// Some libraries call the answer a label, so two of these are ambiguous.
const VAGUE_TRUTH: &str = "label labels target targets ytest yval yvalid class";
const PREDICTED: &str = "predlabel predlabels predictedlabel predictedclass predclass ypred predicted \
    prediction predictions pred preds yhat";
/// These can only mean the answer's own probability.
const CONFIDENCE: &str = "confidence confidences conf maxprob maxprobability topprob";
/// With two classes, these may mean the second class's probability.
const PROBABILITY: &str = "probability prob proba predprob yprob yproba score yscore";
/// These name the image itself, so a name that occurs twice is a copy. Files are the surer sign.
pub(super) const IMAGE_IDS: [&str; 3] = [
    "filepath path imagepath file filename image imagename",
    "imageid sampleid uuid uid id",
    "rowindex row",
];
const ROW_ID: &str = "name index idx rownames sample unnamed0";

// A heading that no list has is read word by word, as in `true_class_name` or `prediction_score`.
const TRUTH_WORDS: &str = "true truth actual gt observed gold expected reference";
const ANSWER_WORDS: &str = "pred predict predicted prediction top top1 max";
const CONFIDENCE_WORDS: &str = "confidence conf";
const PROBABILITY_WORDS: &str = "probability prob proba score";
const CLASS_WORDS: &str = "class label labels category ground y";
const NEUTRAL_WORDS: &str = "name id idx index";

/// What comes before the class in a heading, the longest first.
pub(super) const PREFIXES: [(&str, Option<ScoreKind>); 3] = [
    (
        "logits logit log_probs log_prob logprob",
        Some(ScoreKind::Logits),
    ),
    (
        "probabilities probability probs proba prob softmax",
        Some(ScoreKind::Probabilities),
    ),
    ("scores score p", None),
];

/// Where a heading's words lie. Punctuation parts them, and so does the capital in `trueLabel`.
pub(super) fn word_spans(heading: &str) -> Vec<Range<usize>> {
    let (mut spans, mut before) = (Vec::<Range<usize>>::new(), ' ');
    let is_in_word = |c: char| c.is_alphanumeric() || !(c.is_ascii() || c.is_whitespace());
    for (at, c) in heading.char_indices() {
        let continues = is_in_word(before) && !(before.is_lowercase() && c.is_uppercase());
        match spans.last_mut() {
            _ if !is_in_word(c) => {}
            Some(span) if continues => span.end = at + c.len_utf8(),
            _ => spans.push(at..at + c.len_utf8()),
        }
        before = c;
    }
    spans
}

/// Whether a heading has a word from each of these lists, and otherwise only words such as `class` or `name`.
fn says(heading: &str, needed: &[&str]) -> bool {
    let words = Vec::from_iter(word_spans(heading).into_iter().map(|span| &heading[span]));
    let mut lists = needed.iter();
    let fits = |word: &&str| {
        needed
            .iter()
            .chain(&[CLASS_WORDS, NEUTRAL_WORDS])
            .any(|list| is_among(list, word))
    };
    words.len() > 1
        && words.iter().all(fits)
        && lists.all(|list| words.iter().any(|word| is_among(list, word)))
}

/// The positions of the columns that have a role.
#[derive(Default)]
pub(super) struct Roles {
    pub(super) truth: Option<usize>,
    pub(super) predicted: Option<usize>,
    pub(super) confidence: Option<usize>,
    /// Whether the confidence has a name that could mean something else.
    pub(super) is_vague: bool,
}

impl Roles {
    /// Those that the user has named, and then those that the lists know. The `classes` have no role.
    pub(super) fn of(headings: &[&str], classes: &[usize], options: &ReadOptions) -> Result<Self> {
        let mut free = headings.to_vec();
        classes.iter().for_each(|&column| free[column] = "");
        let mut named = |name: &Option<String>| {
            let Some(name) = name else { return Ok(None) };
            let column = position_of(name, headings)?;
            match std::mem::take(&mut free[column]) {
                "" => Err(fault(format!("the column {name} is given two roles"))),
                _ => Ok(Some(column)),
            }
        };
        let truth = named(&options.label_column)?;
        let predicted = named(&options.prediction_column)?;
        let confidence = named(&options.confidence_column)?;

        let or_listed = |named: Option<usize>, list| match named {
            Some(column) => Ok(Some(column)),
            None => find(list, &free),
        };
        let confidence = or_listed(confidence, CONFIDENCE)?;
        Ok(Self {
            truth: match truth {
                Some(column) => Some(column),
                None => find_truth(&free).map_err(|cause| {
                    fault(format!(
                        "{cause}, or on the command line pass --label-column"
                    ))
                })?,
            },
            predicted: or_listed(predicted, PREDICTED)?,
            is_vague: confidence.is_none(),
            confidence: or_listed(confidence, PROBABILITY)?,
        })
    }

    /// Looks further for an answer and its confidence, in a file that may have nothing else.
    pub(super) fn complete(&mut self, headings: &[&str]) {
        let free = Vec::from_iter((0..headings.len()).filter(|&column| !self.has(column)));
        let saying = |needed: &[&str]| {
            Vec::from_iter(
                free.iter()
                    .copied()
                    .filter(|&column| says(headings[column], needed)),
            )
        };
        // The clearest kind of heading decides, and only if one column has it.
        let kinds = [
            (&[ANSWER_WORDS, CONFIDENCE_WORDS][..], false),
            (&[ANSWER_WORDS, PROBABILITY_WORDS], true),
            (&[CONFIDENCE_WORDS, "score"], false),
        ];
        let mut found = kinds
            .into_iter()
            .map(|(words, is_vague)| (saying(words), is_vague));
        if self.confidence.is_none()
            && let Some((columns, is_vague)) = found.find(|(columns, _)| !columns.is_empty())
            && let [column] = columns[..]
        {
            (self.confidence, self.is_vague) = (Some(column), is_vague);
        }
        // Of `pred_class_id` and `pred_class_name`, the one that ends like the true label's heading.
        let ending = |column: usize| {
            Some(plain(
                &headings[column][word_spans(headings[column]).pop()?],
            ))
        };
        let is_unlike = |&column: &usize| ending(column) != self.truth.and_then(ending);
        self.predicted = self
            .predicted
            .or(saying(&[ANSWER_WORDS]).into_iter().min_by_key(is_unlike));
        // `candor predict` calls its answer `label`.
        let is_ours = headings.contains(&"none_of_these");
        if self.predicted.is_none() && is_ours {
            self.predicted = headings.iter().position(|&heading| heading == "label");
            self.truth.take_if(|truth| Some(*truth) == self.predicted);
        }
    }

    pub(super) fn has_answers(&self) -> bool {
        self.predicted.is_some() && self.confidence.is_some()
    }

    /// Beside a score for each class, a `score` may be anything, such as a mark for a right answer.
    pub(super) fn forget_vague_confidence(&mut self) {
        self.confidence.take_if(|_| self.is_vague);
    }

    /// For a lone column of scores, which may have had a role, and which leaves no room for a confidence.
    pub(super) fn give_way_to(&mut self, lone: usize) {
        self.confidence = None;
        self.predicted.take_if(|column| *column == lone);
    }

    pub(super) fn has(&self, column: usize) -> bool {
        [self.truth, self.predicted, self.confidence].contains(&Some(column))
    }
}

/// The heading that comes first in `list`.
fn find(list: &str, headings: &[&str]) -> Result<Option<usize>> {
    let plain_names = Vec::from_iter(headings.iter().map(|name| plain(name)));
    for choice in list.split(' ') {
        let mut found = (0..headings.len()).filter(|&column| plain_names[column] == choice);
        match (found.next(), found.next()) {
            (None, _) => {}
            (column, None) => return Ok(column),
            (_, Some(twin)) => {
                return Err(fault(format!("two columns are named {}", headings[twin])));
            }
        }
    }
    Ok(None)
}

pub(super) fn find_truth(headings: &[&str]) -> Result<Option<usize>> {
    let truth = find(TRUTH, headings)?;
    let vague = Vec::from_iter(headings.iter().filter(|name| is_among(VAGUE_TRUTH, name)));
    if let [first, second, ..] = vague[..]
        && truth.is_some_and(|column| is_among(VAGUE_TRUTH, headings[column]))
    {
        return Err(fault(format!(
            "both {first} and {second} could be the true label; name one of them true_label"
        )));
    }
    let says_so = |name: &&str| says(name, &[TRUTH_WORDS, CLASS_WORDS]);
    let last_resort = || {
        headings
            .iter()
            .position(|name| is_among(LAST_RESORT_TRUTH, name))
    };
    Ok(truth
        .or_else(|| headings.iter().position(says_so))
        .or_else(last_resort))
}

/// pandas leaves the heading of its index empty.
pub(super) fn is_id(heading: &str) -> bool {
    heading.is_empty()
        || IMAGE_IDS.iter().any(|names| is_among(names, heading))
        || is_among(ROW_ID, heading)
}

/// Whether some libraries use this heading for the answer.
pub(super) fn is_vague_truth(heading: &str) -> bool {
    is_among(VAGUE_TRUTH, heading)
}

/// Whether a cell reads like a heading in a list of images.
pub(super) fn is_known_in_list(heading: &str) -> bool {
    is_id(heading) || is_among(TRUTH, heading)
}

/// Whether a cell reads like one of the headings that have a meaning.
pub(super) fn is_known(heading: &str) -> bool {
    let lists = [TRUTH, LAST_RESORT_TRUTH, PREDICTED, CONFIDENCE, PROBABILITY];
    let has_prefix = |(prefixes, _): &(&str, _)| class_after(prefixes, heading).is_some();
    lists.iter().any(|names| is_among(names, heading))
        || PREFIXES.iter().any(has_prefix)
        || says(heading, &[TRUTH_WORDS, CLASS_WORDS])
}

/// What a name says that its scores are.
pub(super) fn kind_of(name: &str) -> Option<ScoreKind> {
    let name = plain(name);
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match has(&["logit", "logprob", "logsoftmax", "presoftmax"]) {
        true => Some(ScoreKind::Logits),
        false => has(&["prob", "softmax"]).then_some(ScoreKind::Probabilities),
    }
}

/// Whether a word says that a column holds scores, and nothing of their class.
pub(super) fn is_score_word(word: &str) -> bool {
    let mut lists = PREFIXES.iter().map(|&(words, _)| words);
    lists.any(|words| is_among(words, word)) || is_among("log pred", word)
}

pub(super) fn is_among(names: &str, heading: &str) -> bool {
    let heading = plain(heading);
    names.split(' ').any(|name| name == heading)
}

/// `cat` for `prob_cat`, `Prob cat` or `prob(cat)`, and `3` for `prob3`.
pub(super) fn class_after(prefixes: &str, heading: &str) -> Option<String> {
    // `numpy.savetxt` writes its header as a comment.
    let heading = heading.trim_start_matches(['#', ' ']);
    let after = |prefix: &str| {
        let (start, rest) = heading.split_at_checked(prefix.len())?;
        start
            .replace([' ', '-'], "_")
            .eq_ignore_ascii_case(prefix)
            .then_some(())?;
        let rest = rest.strip_suffix("(%)").unwrap_or(rest).trim();
        let bracketed = || rest.strip_prefix(['(', '['])?.strip_suffix([')', ']']);
        let is_set_apart =
            heading[prefix.len()..].starts_with(|c: char| c == ' ' || c.is_numeric());
        let class = rest.strip_prefix(['_', '-', '.', ':']).or_else(bracketed);
        let class = class.or(is_set_apart.then_some(rest))?.trim();
        (!class.is_empty()).then(|| class.to_owned())
    };
    prefixes.split(' ').find_map(after)
}
