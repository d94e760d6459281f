//! How one way of answering did on labelled rows.

use anyhow::Result;
use candor_calibration::comparison::Difference;
use candor_calibration::metrics::{BinCount, ClassFigures, Headline, Scorecard};
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::Answer;
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Figures {
    /// Its name in files and flags.
    pub(crate) method: String,
    pub(crate) title: String,
    #[serde(flatten)]
    pub(crate) scorecard: Scorecard,
    /// Only the commands for prediction files fill this in.
    #[serde(flatten)]
    pub(crate) classes: ClassFigures,
    /// Number of parameters in all the networks that it needs, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) parameters: Option<usize>,
    /// Its figures less its baseline's, where it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) difference: Option<Difference>,
    #[serde(skip)]
    pub(crate) answers: Vec<Answer>,
}

/// What all of a table's rows are scored by.
#[derive(Clone, Copy)]
pub(crate) struct Scorer<'a> {
    pub(crate) labels: &'a [usize],
    pub(crate) bins: BinCount,
    pub(crate) baseline: Option<&'a [Answer]>,
}

impl Scorer<'_> {
    pub(crate) fn figures(self, method: &str, title: &str, rows: &[Prediction]) -> Result<Figures> {
        let answers = Prediction::answers(rows);
        let difference = |baseline| Difference::new(&answers, baseline, self.labels, self.bins);
        Ok(Figures {
            method: method.to_owned(),
            title: title.to_owned(),
            scorecard: Scorecard::new(rows, self.labels, self.bins)?,
            classes: ClassFigures::default(),
            parameters: None,
            difference: self.baseline.map(difference).transpose()?,
            answers,
        })
    }

    pub(crate) fn of_answers(
        self,
        method: &str,
        title: &str,
        answers: &[Answer],
    ) -> Result<Figures> {
        let rows = Vec::from_iter(answers.iter().map(|&answer| Prediction::from(answer)));
        self.figures(method, title, &rows)
    }
}

impl Figures {
    pub(crate) fn with_parameters(self, parameters: usize) -> Self {
        let parameters = Some(parameters);
        Self { parameters, ..self }
    }

    pub(crate) fn headline(&self) -> &Headline {
        &self.scorecard.headline
    }
}
