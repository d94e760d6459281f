//! Conf-Ensemble (Rosales et al.): which member answers an image, and which images train a member.

mod choice;
mod tradeoff;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::metrics::{BinCount, Reliability, RowError};
use crate::probability::{Answer, Fraction, first_largest};
pub use choice::{Goal, Opinion, can_show_parity, choose};
pub use tradeoff::{Members, Plan, Point};

const HISTOGRAM_BINS: usize = 20;

/// How unsure an answer with confidence p is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Score {
    /// min(p, 1 − p), which also calls a very unsure answer confident.
    Paper,
    OneMinusP,
}

impl Score {
    /// How unsure this answer is.
    pub fn of(self, answer: Answer) -> f64 {
        let p = answer.confidence.get();
        match self {
            Self::Paper => p.min(1.0 - p),
            Self::OneMinusP => 1.0 - p,
        }
    }

    /// The answers binned by this score and by their confidence, as in the paper's Figures 3 and 4.
    pub fn histograms(
        self,
        answers: &[Answer],
        labels: &[usize],
    ) -> Result<[Reliability; 2], RowError> {
        let scored = |&answer: &Answer| Answer {
            confidence: Fraction::clamped(self.of(answer)),
            ..answer
        };
        let bins = BinCount::try_from(HISTOGRAM_BINS).unwrap_or_default();
        let by_score =
            Reliability::of_answers(&Vec::from_iter(answers.iter().map(scored)), labels, bins)?;
        Ok([by_score, Reliability::of_answers(answers, labels, bins)?])
    }

    /// An image moves on only when its score is strictly above the threshold.
    fn is_unsure(self, answer: Answer, threshold: Fraction) -> bool {
        // In floating point, 1 − 0.95 is a rounding error above 0.05.
        self.of(answer) > threshold.get() + f64::EPSILON
    }
}

/// Who answers when every member is unsure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Consensus {
    Last,
    /// The member with the lowest score. Ties go to the earliest.
    MostConfident,
}

impl fmt::Display for Consensus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Last => "last",
            Self::MostConfident => "most confident",
        })
    }
}

/// The rules that route an image at run time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cascade {
    pub score: Score,
    pub consensus: Consensus,
    /// A threshold on the score for each member.
    pub thresholds: Vec<Fraction>,
}

/// Which member answered, counting from 0, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// This member was sure, and those after it were not asked.
    Accepted(usize),
    /// Every member was unsure, and the consensus rule chose this one.
    Consensus(usize),
}

impl Route {
    /// The member that answered, counting from 0.
    pub fn member(self) -> usize {
        match self {
            Self::Accepted(member) | Self::Consensus(member) => member,
        }
    }
}

impl Cascade {
    /// Where nobody has chosen rules: an answer under 80% sure moves on, and the surest member has the last word.
    pub fn usual(members: usize) -> Self {
        Self {
            score: Score::OneMinusP,
            consensus: Consensus::MostConfident,
            thresholds: vec![Fraction::clamped(0.2); members],
        }
    }

    /// Routes one image, given each member's answer for it.
    pub fn route(&self, members: &[Answer]) -> Route {
        let mut levels = members.iter().zip(&self.thresholds);
        let sure = levels.position(|(&answer, &limit)| !self.score.is_unsure(answer, limit));
        match (sure, self.consensus) {
            (Some(member), _) => Route::Accepted(member),
            (None, Consensus::Last) => Route::Consensus(members.len() - 1),
            (None, Consensus::MostConfident) => Route::Consensus(first_largest(
                members.iter().map(|&answer| -self.score.of(answer)),
            )),
        }
    }

    /// The answer that stands, given each member's answer for one image.
    pub fn answer(&self, members: &[Answer]) -> Answer {
        members[self.route(members).member()]
    }

    /// How many of these images each member answers.
    pub fn answered_by_member(&self, images: &[Vec<Answer>]) -> Vec<usize> {
        let mut counts = vec![0; self.thresholds.len()];
        for members in images {
            counts[self.route(members).member()] += 1;
        }
        counts
    }

    /// Whether a member's answer was accepted because its confidence was low, as the paper's score allows.
    pub fn accepts_as_very_unsure(&self, members: &[Answer]) -> bool {
        let is_low = |member: usize| members[member].confidence.get() < 0.5;
        self.score == Score::Paper
            && matches!(self.route(members), Route::Accepted(member) if is_low(member))
    }
}

/// Which images a member's training set is drawn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SubsetRule {
    /// The paper's equation 6.
    PreviousSubset,
    /// The paper's equation 7.
    WholeSet,
}

/// The rules that choose one member's training images.
#[derive(Clone, Copy, Debug)]
pub struct SubsetSelection {
    pub score: Score,
    pub rule: SubsetRule,
    pub threshold: Fraction,
    /// A smaller subset is filled up with the next least sure images.
    pub min_images: usize,
}

/// One member's training images.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subset {
    /// Positions in the training set, in order.
    pub images: Vec<usize>,
    /// How many of them were above the threshold. The rest only fill the subset up.
    pub unsure: usize,
}

impl SubsetSelection {
    /// `answers` are the previous member's on the whole training set, and `previous` is its subset.
    pub fn select(&self, answers: &[Answer], previous: &[usize]) -> Subset {
        let mut images: Vec<usize> = match self.rule {
            SubsetRule::PreviousSubset => previous.to_vec(),
            SubsetRule::WholeSet => (0..answers.len()).collect(),
        };
        let score = |image: usize| self.score.of(answers[image]);
        images.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        let unsure =
            images.partition_point(|&image| self.score.is_unsure(answers[image], self.threshold));
        images.truncate(unsure.max(self.min_images));
        images.sort_unstable();
        Subset { images, unsure }
    }
}
