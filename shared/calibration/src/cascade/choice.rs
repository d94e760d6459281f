//! Chooses the threshold and the consensus rule for members that are calibrated.
//!
//! A calibrated doubt means the same for every member, so one threshold serves them all.

use super::{Cascade, Consensus, Members, Plan, Point, Score};
use crate::abstention::fewest_answers;
use crate::comparison::accuracy_gain;
use crate::interval::{ONE_SIDED, Z};
use crate::probability::{Answer, Fraction, first_largest};

/// A cascade that ties with its best member on few rows may be worse on others. The rows must show, with 95% confidence, that it loses no more than this.
const TOLERANCE: f64 = 0.005;

/// What one member of a cascade makes of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opinion {
    pub answer: Answer,
    /// Set if the image is unlike its training images, and there is another member to ask.
    pub is_strange: bool,
}

impl Opinion {
    /// The answers that [`Cascade::route`] reads. A strange image has no confidence there, so it moves on.
    pub fn for_routing(members: &[Self]) -> Vec<Answer> {
        let answer = |&Self { answer, is_strange }: &Self| match is_strange {
            true => Answer {
                confidence: Fraction::clamped(0.0),
                ..answer
            },
            false => answer,
        };
        members.iter().map(answer).collect()
    }
}

/// Which of a cascade's many settings is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Goal {
    /// The cheapest that is as accurate as the best member.
    #[default]
    Cheapest,
    /// The most accurate that costs at most this share of what the costliest member does.
    WithinCost(f64),
}

/// Whether so many rows could show that a cascade is as accurate as its best member. With fewer, not even answers that never differ would.
pub fn can_show_parity(rows: usize) -> bool {
    rows as f64 >= fewest_answers(TOLERANCE)
}

/// The rules that meet `goal` on these rows, or else come nearest to it.
pub fn choose(members: &Members, goal: Goal) -> Cascade {
    let curves = [Consensus::Last, Consensus::MostConfident]
        .map(|rule| members.curve(Score::OneMinusP, rule));
    // The first threshold of a curve is 1, which would keep strange images too. Ties go to the lowest.
    let points = curves.iter().flat_map(|curve| curve[1..].iter().rev());
    let most_accurate = |point: &Point| [point.accuracy, -point.cost];
    let cheapest = |point: &Point| [-point.cost, point.accuracy];
    let best = members.answers(&Plan::Alone(members.best()));
    let costliest = members.costs.iter().copied().fold(0.0, f64::max);
    let meets_goal = |point: &&Point| match goal {
        Goal::WithinCost(share) => point.cost <= share * costliest,
        Goal::Cheapest => {
            let gain = accuracy_gain(&members.answers(&point.plan), &best, &members.labels);
            gain.difference >= 0.0 && gain.difference - gain.margin / Z * ONE_SIDED >= -TOLERANCE
        }
    };
    let (meeting, others): (Vec<_>, Vec<_>) = points.partition(meets_goal);
    let is_met = !meeting.is_empty();
    let points = if is_met { meeting } else { others };
    let merits = points.iter().map(|point| match (goal, is_met) {
        (Goal::Cheapest, true) | (Goal::WithinCost(_), false) => cheapest(point),
        _ => most_accurate(point),
    });
    match &points[first_largest(merits)].plan {
        Plan::Cascade(rules) => rules.clone(),
        Plan::Alone(_) => unreachable!("a curve holds only cascades"),
    }
}
