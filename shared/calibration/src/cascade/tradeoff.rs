//! A cascade's accuracy against its cost, and the cheapest one that matches the best of its members.

use serde::Serialize;

use super::{Cascade, Consensus, Route, Score};
use crate::order::shuffled;
use crate::probability::{Answer, Fraction, first_largest};

/// Several models' answers to the same rows, in the order in which a cascade asks them.
#[derive(Clone, Debug, PartialEq)]
pub struct Members {
    /// For each row, each model's answer.
    pub answers: Vec<Vec<Answer>>,
    pub labels: Vec<usize>,
    /// What asking each model once costs.
    pub costs: Vec<f64>,
}

/// A way to answer with the members.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Plan {
    Cascade(Cascade),
    /// One member, counting from 0, answers everything.
    Alone(usize),
}

/// A plan, with its accuracy and its cost.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Point {
    pub plan: Plan,
    pub accuracy: f64,
    /// The mean cost of answering one row.
    pub cost: f64,
}

impl Members {
    /// Two random halves, since files are often sorted by class.
    pub fn halves(&self, seed: u64) -> [Self; 2] {
        let rows = shuffled(self.labels.len(), seed);
        let (first, second) = rows.split_at(rows.len() / 2);
        [first, second].map(|rows| Self {
            answers: rows.iter().map(|&row| self.answers[row].clone()).collect(),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
            costs: self.costs.clone(),
        })
    }

    /// Each row's answer under this plan.
    pub fn answers(&self, plan: &Plan) -> Vec<Answer> {
        let answer = |members: &Vec<Answer>| match plan {
            Plan::Cascade(cascade) => cascade.answer(members),
            Plan::Alone(member) => members[*member],
        };
        self.answers.iter().map(answer).collect()
    }

    /// For each member, how many rows it is asked about.
    pub fn asked(&self, plan: &Plan) -> Vec<usize> {
        self.tally(plan).0
    }

    /// How many rows the first member is asked about and passes on.
    pub fn deferred_by_first(&self, plan: &Plan) -> usize {
        match plan {
            Plan::Cascade(_) => self.asked(plan).get(1).copied().unwrap_or(0),
            Plan::Alone(_) => 0,
        }
    }

    /// The accuracy and the cost of this plan.
    pub fn measure(&self, plan: Plan) -> Point {
        let (asked, correct) = self.tally(&plan);
        let rows = self.labels.len() as f64;
        let costs = asked.iter().zip(&self.costs);
        Point {
            plan,
            accuracy: correct as f64 / rows,
            cost: costs.map(|(&asked, cost)| asked as f64 / rows * cost).sum(),
        }
    }

    /// Each member by itself.
    pub fn alone(&self) -> Vec<Point> {
        let measure = |member| self.measure(Plan::Alone(member));
        (0..self.costs.len()).map(measure).collect()
    }

    /// The most accurate member. Ties go to the cheaper.
    pub fn best(&self) -> usize {
        first_largest(
            self.alone()
                .iter()
                .map(|point| (point.accuracy, -point.cost)),
        )
    }

    /// The cascade under each of many thresholds, from the cheapest.
    pub fn curve(&self, score: Score, consensus: Consensus) -> Vec<Point> {
        let measure = |threshold| {
            self.measure(Plan::Cascade(Cascade {
                score,
                consensus,
                thresholds: vec![threshold; self.costs.len()],
            }))
        };
        thresholds().map(measure).collect()
    }

    /// The most accurate member, and the cheapest plan that is as accurate. That may be the member itself.
    pub fn recommend(&self, score: Score, rules: &[Consensus]) -> [Plan; 2] {
        let mut points = self.alone();
        let best = points[self.best()].clone();
        points.extend(rules.iter().flat_map(|&rule| self.curve(score, rule)));
        points.retain(|point| point.accuracy >= best.accuracy);
        let merits = points.iter().map(|point| (-point.cost, point.accuracy));
        [best.plan, points.swap_remove(first_largest(merits)).plan]
    }

    /// How often each member is asked, and how many answers are right.
    fn tally(&self, plan: &Plan) -> (Vec<usize>, usize) {
        let (mut asked, mut correct) = (vec![0; self.costs.len()], 0);
        for (members, &label) in self.answers.iter().zip(&self.labels) {
            let (member, involved) = match plan {
                &Plan::Alone(member) => (member, member..member + 1),
                Plan::Cascade(cascade) => match cascade.route(members) {
                    Route::Accepted(member) => (member, 0..member + 1),
                    Route::Consensus(member) => (member, 0..members.len()),
                },
            };
            asked[involved].iter_mut().for_each(|count| *count += 1);
            correct += usize::from(members[member].class == label);
        }
        (asked, correct)
    }
}

/// From 1 down to 0, in numbers short enough to type. They crowd near 0, as a sure model's scores do.
fn thresholds() -> impl Iterator<Item = Fraction> {
    let decade = |(digits, divisor): (std::ops::Range<u32>, f64)| {
        digits.rev().map(move |digits| f64::from(digits) / divisor)
    };
    let decades = [
        (10..101, 1e2),
        (10..100, 1e3),
        (1..10, 1e3),
        (1..10, 1e4),
        (1..10, 1e5),
        (0..10, 1e6),
    ];
    decades.into_iter().flat_map(decade).map(Fraction::clamped)
}
