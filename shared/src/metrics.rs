//! Accuracy and calibration error.

use crate::probability::{Answer, Fraction, NotAFraction, Probabilities};

/// How many bins of equal width divide the confidences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BinCount(usize);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0} bins is not from 1 to {max}", max = BinCount::MAX)]
pub struct BadBinCount(usize);

impl BinCount {
    const MAX: usize = 1000;

    pub fn get(self) -> usize {
        self.0
    }

    /// Bins are closed on the right, and 0 belongs to the first.
    pub fn index_of(self, confidence: Fraction) -> usize {
        let nearest_edge = (confidence.get() * self.0 as f64).round() as usize;
        // Comparing with the edge itself is exact; `ceil` is not (0.28 × 25 > 7).
        if confidence.get() <= self.edge(nearest_edge) {
            nearest_edge.saturating_sub(1)
        } else {
            nearest_edge
        }
    }

    /// The lower edge of bin `index`.
    pub fn edge(self, index: usize) -> f64 {
        index as f64 / self.0 as f64
    }
}

impl Default for BinCount {
    fn default() -> Self {
        Self(15)
    }
}

impl TryFrom<usize> for BinCount {
    type Error = BadBinCount;

    fn try_from(count: usize) -> Result<Self, BadBinCount> {
        match count {
            1..=Self::MAX => Ok(Self(count)),
            _ => Err(BadBinCount(count)),
        }
    }
}

/// How sure an answer was, and whether it was right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub confidence: Fraction,
    pub correct: bool,
}

/// Why rows cannot be scored. Rows count from 1.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RowError {
    #[error("there are no rows to score")]
    NoRows,
    #[error("row {row}: the confidence {cause}")]
    Confidence { row: usize, cause: NotAFraction },
    #[error("row {row}: the label {label} is past the last of {classes} classes")]
    Label {
        row: usize,
        label: usize,
        classes: usize,
    },
}

impl Outcome {
    pub fn of(answer: Answer, true_class: usize) -> Self {
        Self {
            confidence: answer.confidence,
            correct: answer.class == true_class,
        }
    }

    /// Checks rows of true label, predicted label and confidence.
    pub fn from_rows(
        rows: impl IntoIterator<Item = (usize, usize, f64)>,
        classes: usize,
    ) -> Result<Vec<Self>, RowError> {
        let check = |(row, (true_class, class, confidence)): (usize, (usize, usize, f64))| {
            let label = true_class.max(class);
            if label >= classes {
                return Err(RowError::Label {
                    row,
                    label,
                    classes,
                });
            }
            let confidence = Fraction::try_from(confidence)
                .map_err(|cause| RowError::Confidence { row, cause })?;
            Ok(Self::of(Answer { class, confidence }, true_class))
        };
        (1..).zip(rows).map(check).collect()
    }
}

/// The answers whose confidences fall in one bin. There is at least one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    count: u64,
    correct: u64,
    confidence_sum: f64,
}

impl Bin {
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn correct(&self) -> u64 {
        self.correct
    }

    pub fn accuracy(&self) -> f64 {
        self.correct as f64 / self.count as f64
    }

    pub fn mean_confidence(&self) -> f64 {
        self.confidence_sum / self.count as f64
    }

    /// Whether there are too few answers for their accuracy to mean much.
    pub fn is_sparse(&self) -> bool {
        self.count < 20
    }

    fn gap(&self) -> f64 {
        (self.accuracy() - self.mean_confidence()).abs()
    }
}

/// Outcomes sorted into bins by confidence: what a reliability diagram draws.
#[derive(Clone, Debug, PartialEq)]
pub struct Reliability {
    bin_count: BinCount,
    bins: Vec<Option<Bin>>,
}

impl Reliability {
    pub fn new(
        outcomes: impl IntoIterator<Item = Outcome>,
        bin_count: BinCount,
    ) -> Result<Self, RowError> {
        let mut bins = vec![None; bin_count.get()];
        for outcome in outcomes {
            let bin = bins[bin_count.index_of(outcome.confidence)].get_or_insert(Bin {
                count: 0,
                correct: 0,
                confidence_sum: 0.0,
            });
            bin.count += 1;
            bin.correct += u64::from(outcome.correct);
            bin.confidence_sum += outcome.confidence.get();
        }
        if bins.iter().all(Option::is_none) {
            return Err(RowError::NoRows);
        }
        Ok(Self { bin_count, bins })
    }

    pub fn of_answers(
        answers: &[Answer],
        labels: &[usize],
        bins: BinCount,
    ) -> Result<Self, RowError> {
        let outcome = |(&answer, &label)| Outcome::of(answer, label);
        Self::new(answers.iter().zip(labels).map(outcome), bins)
    }

    pub fn bin_count(&self) -> BinCount {
        self.bin_count
    }

    /// The bins that hold an answer, each with its index.
    pub fn bins(&self) -> impl Iterator<Item = (usize, Bin)> {
        let numbered = self.bins.iter().enumerate();
        numbered.filter_map(|(index, bin)| Some((index, (*bin)?)))
    }

    /// The bin that `confidence` falls in, unless it is empty.
    pub fn bin_of(&self, confidence: Fraction) -> Option<Bin> {
        self.bins[self.bin_count.index_of(confidence)]
    }

    pub fn rows(&self) -> u64 {
        self.bins().map(|(_, bin)| bin.count).sum()
    }

    pub fn accuracy(&self) -> f64 {
        self.bins().map(|(_, bin)| bin.correct).sum::<u64>() as f64 / self.rows() as f64
    }

    /// Expected calibration error: the bins' gaps between confidence and accuracy, weighted by size.
    pub fn ece(&self) -> f64 {
        let weighted = self.bins().map(|(_, bin)| bin.count as f64 * bin.gap());
        weighted.sum::<f64>() / self.rows() as f64
    }

    /// Maximum calibration error: the largest gap of any bin.
    pub fn mce(&self) -> f64 {
        self.bins().map(|(_, bin)| bin.gap()).fold(0.0, f64::max)
    }
}

/// One image's Brier score: the squared distance from the truth, summed over classes.
pub fn brier(probabilities: &Probabilities, true_class: usize) -> f64 {
    let error = |(class, probability): (usize, &f64)| probability - f64::from(class == true_class);
    let errors = probabilities.values().iter().enumerate().map(error);
    errors.map(|error| error * error).sum()
}
