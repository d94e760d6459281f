//! A new model beside the one that it replaces.

use candor_calibration::interval::Interval;
use candor_calibration::text::count;
use candor_report::section::Section;
use candor_report::table::{Cell, Row, Table};
use serde::Serialize;

const HEADING: &str = "Beside the earlier model";

/// What one model made of one labelled image.
#[derive(Clone, Copy)]
pub(crate) struct Graded {
    pub(crate) is_right: bool,
    pub(crate) is_accepted: bool,
}

#[derive(Serialize)]
pub(crate) struct Comparison {
    images: usize,
    /// Each is a share of all the images.
    accuracy: Paired,
    accepted: Paired,
    accepted_and_wrong: Paired,
    verdict: Verdict,
}

#[derive(Clone, Copy, Serialize)]
struct Paired {
    before: f64,
    after: f64,
    difference: f64,
    interval: Interval,
}

/// It goes by accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Better,
    Worse,
    Undecided,
}

impl Comparison {
    /// Both hold the same images, of which there is at least one.
    pub(crate) fn new(before: &[Graded], after: &[Graded]) -> Self {
        let paired = |holds: fn(&Graded) -> bool| {
            let with = |pair| {
                before
                    .iter()
                    .zip(after)
                    .filter(|(a, b)| (holds(a), holds(b)) == pair)
                    .count()
            };
            let [both, gained, lost] = [(true, true), (false, true), (true, false)].map(with);
            let [before_share, after_share] =
                [both + lost, both + gained].map(|images| images as f64 / before.len() as f64);
            Paired {
                before: before_share,
                after: after_share,
                difference: after_share - before_share,
                interval: Interval::of_paired_shares(
                    gained as u64,
                    lost as u64,
                    before.len() as u64,
                ),
            }
        };
        let accuracy = paired(|image| image.is_right);
        Self {
            images: before.len(),
            accuracy,
            accepted: paired(|image| image.is_accepted),
            accepted_and_wrong: paired(|image| image.is_accepted && !image.is_right),
            verdict: match accuracy.interval {
                Interval { low, .. } if low > 0.0 => Verdict::Better,
                Interval { high, .. } if high < 0.0 => Verdict::Worse,
                _ => Verdict::Undecided,
            },
        }
    }

    pub(super) fn section(comparison: &Result<Self, String>) -> Section {
        match comparison {
            Ok(comparison) => Section::new(HEADING, comparison.table(), &comparison.sentences()),
            Err(reason) => Section::of_words(HEADING, std::slice::from_ref(reason)),
        }
    }

    fn table(&self) -> Table {
        let row = |name,
                   Paired {
                       before,
                       after,
                       difference,
                       interval,
                   }| {
            let [difference, low, high] = [difference, interval.low, interval.high]
                .map(|share: f64| format!("{:+.1}", share * 100.0));
            Row::new(
                name,
                [
                    Cell::share(before),
                    Cell::share(after),
                    Cell::from(difference).with_aside(format!("{low} to {high}")),
                ],
            )
        };
        Table {
            headings: vec!["Share of the photos", "Earlier", "Now", "Points gained"],
            rows: vec![
                row("Right", self.accuracy),
                row("Accepted", self.accepted),
                row("Accepted but wrong", self.accepted_and_wrong),
            ],
        }
    }

    fn sentences(&self) -> Vec<String> {
        let verdict = match self.verdict {
            Verdict::Better => "The new model is more accurate.",
            Verdict::Worse => {
                "The new model is worse: it is less accurate, by more than chance explains. Look for wrong labels in the reviews. The earlier model is kept in replaced-run."
            }
            Verdict::Undecided => "These photos cannot tell which model is more accurate.",
        };
        let fewer = (self.accepted.interval.high < 0.0).then(|| {
            "It accepts fewer answers than the earlier one, so it leaves more to review.".to_owned()
        });
        let basis = format!(
            "Both answered the same {} test photos and spot checks, which neither learned from. Ranges are paired 95% intervals. The share accepted flatters a model on the spot checks that certified it.",
            count(self.images)
        );
        [verdict.to_owned()]
            .into_iter()
            .chain(fewer)
            .chain([basis])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(gained: usize, lost: usize) -> Verdict {
        let model = |wrong: std::ops::Range<usize>| {
            Vec::from_iter((0..100).map(|image| Graded {
                is_right: !wrong.contains(&image),
                is_accepted: true,
            }))
        };
        Comparison::new(&model(0..gained), &model(50..50 + lost)).verdict
    }

    #[test]
    fn only_a_difference_beyond_chance_gets_a_verdict() {
        // The exact sign test gives 0.013 for 12 against 2, and 0.25 for 3 against none.
        assert_eq!(
            [verdict(12, 2), verdict(2, 12)],
            [Verdict::Better, Verdict::Worse]
        );
        assert_eq!(
            [verdict(0, 3), verdict(0, 0), verdict(9, 7)],
            [Verdict::Undecided; 3]
        );
    }
}
