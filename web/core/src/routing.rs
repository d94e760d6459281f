//! What a cascade does with the test images under some rules.

use candor_calibration::cascade::{Cascade, Plan, Route, Score};
use candor_calibration::metrics::Reliability;
use candor_calibration::probability::Answer;
use candor_report::chart::Stop;

use crate::record::Chain;
use candor_report::table::{Cell, Row, Table};

#[derive(Clone, Debug, PartialEq)]
pub struct Routing {
    pub answers: Vec<Answer>,
    /// One for each member, and a last one for the images that none was sure of.
    pub stops: Vec<Stop>,
    pub accuracy: f64,
    /// How many members an image is shown to, on average.
    pub cost: f64,
    /// The images whose answer was accepted because its confidence was so low.
    pub very_unsure: Vec<usize>,
}

impl Routing {
    pub fn new(chain: &Chain, rules: &Cascade) -> Self {
        let titles = chain.names.iter().map(|name| format!("{name} answers"));
        let titles = titles.chain(["None is sure".to_owned()]);
        let mut stops = Vec::from_iter(titles.map(|title| Stop {
            title,
            right: 0,
            wrong: 0,
        }));
        let (mut answers, mut very_unsure) = (Vec::new(), Vec::new());
        for (image, members) in chain.members.answers.iter().enumerate() {
            let route = rules.route(members);
            let stop = match route {
                Route::Accepted(member) => &mut stops[member],
                Route::Consensus(_) => &mut stops[members.len()],
            };
            let answer = members[route.member()];
            match answer.class == chain.members.labels[image] {
                true => stop.right += 1,
                false => stop.wrong += 1,
            }
            answers.push(answer);
            very_unsure.extend(rules.accepts_as_very_unsure(members).then_some(image));
        }
        let measured = chain.members.measure(Plan::Cascade(rules.clone()));
        Self {
            answers,
            stops,
            accuracy: measured.accuracy,
            cost: measured.cost,
            very_unsure,
        }
    }

    /// How many of the very unsure answers are right.
    pub fn very_unsure_right(&self, labels: &[usize]) -> usize {
        let is_right = |&&image: &&usize| self.answers[image].class == labels[image];
        self.very_unsure.iter().filter(is_right).count()
    }

    pub fn table(&self) -> Table {
        let row = |stop: &Stop| {
            Row::new(
                &stop.title,
                [Cell::count(stop.right), Cell::count(stop.wrong)],
            )
        };
        Table {
            headings: vec!["Step", "Right", "Wrong"],
            rows: self.stops.iter().map(row).collect(),
        }
    }
}

/// One member's answers to every image, binned by their doubt and by their confidence.
pub fn histograms(chain: &Chain, member: usize, score: Score) -> Option<[Reliability; 2]> {
    let answers = chain.members.answers(&Plan::Alone(member));
    score.histograms(&answers, &chain.members.labels).ok()
}
