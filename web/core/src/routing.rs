//! What a cascade does with the test images under some rules.

use candor_calibration::cascade::{Cascade, Consensus, Members, Plan, Point, Route, Score};
use candor_calibration::metrics::Reliability;
use candor_calibration::probability::Answer;
use candor_calibration::text::percent;
use candor_report::chart::Stop;

use crate::record::Chain;
use candor_report::table::{Cell, Row, Table};

/// A cascade that is within this of its best member counts as being as accurate.
pub(crate) const AS_ACCURATE: f64 = 0.01;

#[derive(Clone, Debug, PartialEq)]
pub struct Routing {
    pub answers: Vec<Answer>,
    /// One for each member. The images that none was sure of have their own, unless they are all the last member's.
    pub stops: Vec<Stop>,
    /// Its accuracy, and its cost in the members' own unit.
    pub point: Point,
    /// How many members an image is shown to, on average.
    pub members_asked: f64,
    /// The images whose answer was accepted because its confidence was so low.
    pub very_unsure: Vec<usize>,
}

impl Routing {
    pub fn new(chain: &Chain, rules: &Cascade) -> Self {
        let titles = chain.names.iter().map(|name| format!("{name} answers"));
        let is_left_to_the_last = rules.consensus == Consensus::Last;
        let titles = titles
            .chain((!is_left_to_the_last).then(|| "None is sure; the surest answers".to_owned()));
        let mut stops = Vec::from_iter(titles.map(|title| Stop {
            title,
            right: 0,
            wrong: 0,
        }));
        let (mut answers, mut very_unsure) = (Vec::new(), Vec::new());
        let routed = chain.for_routing(rules.score);
        for (image, members) in routed.answers.iter().enumerate() {
            let route = rules.route(members);
            let stop = match route {
                Route::Accepted(member) => &mut stops[member],
                Route::Consensus(member) if is_left_to_the_last => &mut stops[member],
                Route::Consensus(_) => &mut stops[members.len()],
            };
            let answer = chain.members.answers[image][route.member()];
            match answer.class == chain.members.labels[image] {
                true => stop.right += 1,
                false => stop.wrong += 1,
            }
            answers.push(answer);
            very_unsure.extend(rules.accepts_as_very_unsure(members).then_some(image));
        }
        let plan = Plan::Cascade(rules.clone());
        Self {
            members_asked: routed.asked(&plan).iter().sum::<usize>() as f64 / answers.len() as f64,
            point: routed.measure(plan),
            answers,
            stops,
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

/// The cascade under many thresholds. It takes only the first rows of a long file, since the page stands still meanwhile.
pub fn curve(chain: &Chain, score: Score, consensus: Consensus) -> Vec<Point> {
    const MOST_ROWS: usize = 10_000;
    let all = chain.for_routing(score);
    let rows = ..all.labels.len().min(MOST_ROWS);
    let first = Members {
        answers: all.answers[rows].to_vec(),
        labels: all.labels[rows].to_vec(),
        costs: all.costs.clone(),
    };
    first.curve(score, consensus)
}

/// The most accurate member's name, and how it does alone.
pub fn best_member(chain: &Chain) -> (String, Point) {
    let best = chain.members.best();
    (
        chain.names[best].clone(),
        chain.members.alone().swap_remove(best),
    )
}

/// Sets the cascade beside that member.
pub fn comparison(cascade: &Point, (name, best): &(String, Point)) -> String {
    let verdict = match (cascade.cost < best.cost, cascade.accuracy - best.accuracy) {
        (true, gain) if gain > -AS_ACCURATE => "It saves work, and is about as accurate",
        (true, _) => "It saves work, but is less accurate",
        (false, gain) if gain >= AS_ACCURATE => "It saves no work, but is more accurate",
        (false, _) => "It saves no work, and gains little or nothing",
    };
    format!(
        "{verdict}: right on {}, for {} of the work of {name} alone, which is right on {}.",
        percent(cascade.accuracy),
        percent(cascade.cost / best.cost),
        percent(best.accuracy),
    )
}

/// One member's answers to every image, binned by their doubt and by their confidence.
pub fn histograms(chain: &Chain, member: usize, score: Score) -> Option<[Reliability; 2]> {
    let answers = chain.members.answers(&Plan::Alone(member));
    score.histograms(&answers, &chain.members.labels).ok()
}
