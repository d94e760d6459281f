//! What follows from the order of the confidences.
//!
//! AUROC is the chance that a right answer is surer than a wrong one, with DeLong's interval (DeLong et al. 1988).
//! AURC is the mean error among the k surest answers, over all k (Geifman, Uziel and El-Yaniv 2019).

use serde::Serialize;

use super::{Bin, BinCount, Outcome};
use crate::interval::{Interval, Z};
use crate::probability::Fraction;

const CURVE_POINTS: u64 = 50;

/// What accepting the answers with a confidence of `threshold` or more would give.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RiskPoint {
    pub threshold: Fraction,
    /// The share of answers that are accepted.
    pub coverage: f64,
    /// The share of those that are wrong.
    pub risk: f64,
}

/// Outcomes from the least sure to the surest.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking(Vec<Outcome>);

impl Ranking {
    /// There must be at least one outcome.
    pub fn new(mut outcomes: Vec<Outcome>) -> Self {
        outcomes.sort_unstable_by(|a, b| a.confidence.total_cmp(&b.confidence));
        Self(outcomes)
    }

    /// Each confidence that occurs, with its answers.
    pub(crate) fn ties(&self) -> impl DoubleEndedIterator<Item = (Fraction, Bin)> {
        let ties = self.0.chunk_by(|a, b| a.confidence == b.confidence);
        ties.map(|tie| (tie[0].confidence, Bin::of(tie)))
    }

    /// Bins of equal size, except that equal confidences stay together, whatever the rows' order.
    pub(crate) fn equal_mass_bins(&self, bins: BinCount) -> Vec<&[Outcome]> {
        let (mut start, mut parts) = (0, Vec::new());
        for bin in 1..=bins.get() as u64 {
            let end = (bin * self.0.len() as u64 / bins.get() as u64) as usize;
            if end > start {
                let last = self.0[end - 1].confidence;
                let end = self.0.partition_point(|other| other.confidence <= last);
                parts.push(&self.0[start..end]);
                start = end;
            }
        }
        parts
    }

    /// The chance that a right answer is surer than a wrong one, with DeLong's interval.
    ///
    /// There is none without answers of both kinds.
    pub(super) fn auroc(&self) -> Option<(f64, Interval)> {
        let all_right = self.0.iter().filter(|outcome| outcome.correct).count() as f64;
        let all_wrong = self.0.len() as f64 - all_right;
        if all_right == 0.0 || all_wrong == 0.0 {
            return None;
        }
        let (mut right_below, mut wrong_below) = (0.0, 0.0);
        let (mut area, mut right_squares, mut wrong_squares) = (0.0, 0.0, 0.0);
        for (_, tie) in self.ties() {
            let (right, wrong) = (tie.correct() as f64, (tie.count() - tie.correct()) as f64);
            let beats = (wrong_below + wrong / 2.0) / all_wrong;
            let is_beaten = 1.0 - (right_below + right / 2.0) / all_right;
            area += right * beats / all_right;
            right_squares += right * beats * beats / all_right;
            wrong_squares += wrong * is_beaten * is_beaten / all_wrong;
            (right_below, wrong_below) = (right_below + right, wrong_below + wrong);
        }
        let variance = |squares: f64, count: f64| match count {
            2.0.. => (squares - area * area).max(0.0) / (count - 1.0),
            _ => f64::INFINITY,
        };
        let error =
            (variance(right_squares, all_right) + variance(wrong_squares, all_wrong)).sqrt();
        let area = area.min(1.0);
        Some((area, Interval::around(area, Z * error).within(0.0, 1.0)))
    }

    /// At the highest threshold that accepts at least this share of the answers, and at least one.
    pub fn accepting(&self, share: Fraction) -> RiskPoint {
        let rows = self.0.len();
        let wanted = (share.get() * rows as f64 - 1e-9).ceil().max(1.0) as usize;
        let threshold = self.0[rows - wanted].confidence;
        let refused = self.0.partition_point(|other| other.confidence < threshold);
        RiskPoint {
            threshold,
            coverage: (rows - refused) as f64 / rows as f64,
            risk: 1.0 - Bin::of(&self.0[refused..]).accuracy(),
        }
    }

    /// Evenly spaced points of the risk–coverage curve, and the area under all of it.
    pub fn risk_coverage(&self) -> (Vec<RiskPoint>, f64) {
        let rows = self.0.len() as u64;
        let (mut accepted, mut mistakes, mut area, mut curve) = (0, 0.0, 0.0, Vec::new());
        for (threshold, tie) in self.ties().rev() {
            let step_before = accepted * CURVE_POINTS / rows;
            // Tied answers have no order, so each carries an equal part of their mistakes.
            for _ in 0..tie.count() {
                accepted += 1;
                mistakes += 1.0 - tie.accuracy();
                area += mistakes / accepted as f64;
            }
            mistakes = mistakes.round();
            if accepted * CURVE_POINTS / rows > step_before {
                curve.push(RiskPoint {
                    threshold,
                    coverage: accepted as f64 / rows as f64,
                    risk: mistakes / accepted as f64,
                });
            }
        }
        (curve, area / rows as f64)
    }
}
