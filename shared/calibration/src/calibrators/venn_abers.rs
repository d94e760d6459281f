//! The inductive Venn–Abers predictor (Vovk, Petej and Fedorova 2015).
//!
//! A new row joins an isotonic regression twice, once as each class, which gives it p₀ and p₁. Its probability is p₁ / (1 − p₀ + p₁).
//! Both are tables, found in one sweep over the convex hull of the cumulative counts.

use serde::{Deserialize, Serialize};

use crate::probability::Fraction;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct VennAbers {
    /// p₁ by the log odds.
    upper: Steps,
    /// The same with the classes swapped, which is 1 − p₀ by the negated log odds.
    swapped: Steps,
}

/// In rising order, each value with the highest log odds that get it. Higher log odds than all get 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Steps(Vec<(f64, Fraction)>);

/// So many rows, of which so many are of the second class.
type Point = [i64; 2];

impl VennAbers {
    /// Each row is its log odds, and whether it is of the second class.
    pub(super) fn fit(mut rows: Vec<(f64, bool)>) -> Self {
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let swapped = Vec::from_iter(
            rows.iter()
                .rev()
                .map(|&(odds, is_second)| (-odds, !is_second)),
        );
        Self {
            upper: Steps::fit(&rows),
            swapped: Steps::fit(&swapped),
        }
    }

    pub(super) fn probability(&self, log_odds: f64) -> Fraction {
        let upper = self.upper.at(log_odds);
        Fraction::clamped(upper / (self.swapped.at(-log_odds) + upper))
    }
}

impl Steps {
    fn fit(sorted: &[(f64, bool)]) -> Self {
        let ties = || sorted.chunk_by(|a, b| a.0 == b.0);
        let after = |[rows, seconds]: Point, tie: &[(f64, bool)]| {
            [
                rows + tie.len() as i64,
                seconds + tie.iter().filter(|row| row.1).count() as i64,
            ]
        };
        // The new row comes first, as the step from (−1, −1) to (0, 0).
        let (mut hull, mut point) = (vec![[-1, -1], [0, 0]], [0, 0]);
        for tie in ties() {
            point = after(point, tie);
            while let [.., a, b] = hull[..]
                && !turns_left(a, b, point)
            {
                hull.pop();
            }
            hull.push(point);
        }
        // It then moves past one tie at a time. The hull's last two points are the ends of the segment that it lies over.
        hull.reverse();
        let (mut steps, mut start) = (Vec::<(f64, Fraction)>::new(), [-1, -1]);
        for tie in ties() {
            let [right, left] = [hull[hull.len() - 2], hull[hull.len() - 1]];
            let slope =
                Fraction::clamped((right[1] - left[1]) as f64 / (right[0] - left[0]) as f64);
            steps.pop_if(|step| step.1 == slope);
            steps.push((tie[0].0, slope));
            start = after(start, tie);
            if turns_left(left, start, right) {
                hull.pop();
                while let [.., far, near] = hull[..]
                    && !turns_left(start, near, far)
                {
                    hull.pop();
                }
                hull.push(start);
            }
        }
        Self(steps)
    }

    fn at(&self, log_odds: f64) -> f64 {
        let next = self.0.partition_point(|step| step.0 < log_odds);
        self.0.get(next).map_or(1.0, |step| step.1.get())
    }
}

fn turns_left(a: Point, b: Point, c: Point) -> bool {
    (b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0])
}
