//! "Are you calibrated?": which images a student labels, and how it went.

use std::collections::VecDeque;
use std::ops::Range;

use candor_calibration::metrics::{BinCount, Headline};
use candor_calibration::probability::Answer;
use candor_calibration::text::percent;

const QUESTIONS: usize = 20;
/// What a student can say, in percent. Each is the only one in its bin.
pub const CONFIDENCES: [u8; 5] = [15, 30, 50, 70, 95];

/// The quiz's bins. Its few answers would leave any more of them nearly empty.
pub fn bins() -> BinCount {
    CONFIDENCES.len().try_into().unwrap_or_default()
}

/// The test images of a round, which are the same for a whole class. Rounds start again when the pictures run out.
pub fn images(round: usize, pictures: usize) -> Range<usize> {
    let first = round % (pictures / QUESTIONS).max(1) * QUESTIONS;
    first..pictures.min(first + QUESTIONS)
}

/// `who` is the sentence's subject, with "was" or "were".
pub fn summary(who: &str, headline: &Headline) -> String {
    format!(
        "{who} {} sure on average, and right on {} of {} ({}).",
        percent(headline.reliability.mean_confidence()),
        headline.reliability.correct(),
        headline.rows,
        percent(headline.accuracy),
    )
}

/// A student's way through one round.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    /// The images that are still to be named, the present one first.
    open: VecDeque<usize>,
    /// Each image that has been named, with its answer.
    pub given: Vec<(usize, Answer)>,
}

impl Round {
    pub fn of(images: Range<usize>) -> Self {
        Self {
            open: images.collect(),
            given: Vec::new(),
        }
    }

    /// There is none once the round is over.
    pub fn image(&self) -> Option<usize> {
        self.open.front().copied()
    }

    pub fn questions(&self) -> usize {
        self.open.len() + self.given.len()
    }

    pub fn answer(&mut self, answer: Answer) {
        self.given
            .extend(self.open.pop_front().map(|image| (image, answer)));
    }

    /// The present image comes again at the end.
    pub fn put_off(&mut self) {
        self.open.rotate_left(self.open.len().min(1));
    }

    /// Takes the last answer back.
    pub fn undo(&mut self) {
        if let Some((image, _)) = self.given.pop() {
            self.open.push_front(image);
        }
    }
}
