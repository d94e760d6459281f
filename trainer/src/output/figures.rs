//! How one way of answering did on the test images.

use anyhow::Result;
use candor_shared::metrics::{BinCount, Reliability};
use candor_shared::probability::Answer;
use serde::Serialize;

use crate::stages::Run;

#[derive(Serialize)]
pub(crate) struct Figures {
    /// Its name in files and flags.
    pub(crate) method: String,
    pub(super) title: String,
    pub(super) accuracy: f64,
    pub(super) ece: f64,
    pub(super) mce: f64,
    /// Of all the networks that it needs.
    pub(super) parameters: usize,
    #[serde(skip)]
    pub(super) reliability: Reliability,
    #[serde(skip)]
    pub(crate) answers: Vec<Answer>,
}

impl Figures {
    pub(crate) fn new(
        run: &Run,
        method: &str,
        title: &str,
        answers: Vec<Answer>,
        parameters: usize,
    ) -> Result<Self> {
        let reliability =
            Reliability::of_answers(&answers, &run.dataset.test.labels, BinCount::default())?;
        Ok(Self {
            method: method.to_owned(),
            title: title.to_owned(),
            accuracy: reliability.accuracy(),
            ece: reliability.ece(),
            mce: reliability.mce(),
            parameters,
            reliability,
            answers,
        })
    }
}
