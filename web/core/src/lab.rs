//! Two methods side by side: their answers under the sliders, and the tables behind them.

use std::ops::Deref;

use candor_bundle::test_predictions::{ProbabilityTable, TestLogits};
use candor_calibration::calibrators::Temperature;
use candor_calibration::comparison::Difference;
use candor_calibration::metrics::{
    BinCount, FEW_TO_JUDGE, Headline, Outcome, Ranking, Reliability, Verdict,
};
use candor_calibration::order::sort;
use candor_calibration::probability::Answer;
use candor_calibration::text::percent;
use candor_report::chart::{Caption, Key, is_sparse};
use candor_report::table::{Cell, Row, Table};

use crate::choices::{Side, Subject};
use crate::record::Record;
use crate::settings::Settings;

const TOO_FEW: &str = "Too few answers to tell";

/// All that one side's answers depend on, so that other settings cost it nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    source: Source,
    images: usize,
}

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Recorded(usize),
    Scaled(Temperature),
    Averaged(Vec<usize>),
}

impl Question {
    pub fn new(side: Side, settings: &Settings) -> Self {
        let source = match settings.subjects[side as usize] {
            Subject::Recorded(method) => Source::Recorded(method),
            Subject::OwnTemperature => Source::Scaled(settings.temperature),
            Subject::OwnAverage => Source::Averaged(settings.heads.clone()),
        };
        let images = settings.images;
        Self { source, images }
    }

    /// `logits` is called only if they are needed. Without them there are then no answers.
    pub fn answers<L: Deref<Target = TestLogits>>(
        &self,
        record: &Record,
        logits: impl FnOnce() -> Option<L>,
    ) -> Option<Vec<Answer>> {
        Some(match &self.source {
            Source::Recorded(method) => record.methods[*method].answers[..self.images].to_vec(),
            Source::Scaled(temperature) => logits()?.base.at(*temperature, self.images),
            Source::Averaged(heads) => {
                let logits = logits()?;
                let tables = Vec::from_iter(heads.iter().map(|&head| &logits.heads[head]));
                ProbabilityTable::average(&tables, self.images)
            }
        })
    }
}

/// The headline figures of answers to the first images. There are none without answers.
pub fn headline(answers: &[Answer], labels: &[usize], bins: BinCount) -> Option<Headline> {
    let reliability = Reliability::new(Outcome::of_answers(answers, labels), bins);
    reliability.ok().map(Headline::from)
}

/// What a diagram shows, in plain words. Few answers get no verdict, and cannot earn a pass.
pub fn verdict(headline: &Headline) -> &'static str {
    const FEWEST: u64 = 50;
    let rows = headline.reliability.rows();
    match headline.verdict {
        _ if is_sparse(headline) || rows < FEWEST => TOO_FEW,
        Verdict::NotDistinguishable if rows < FEW_TO_JUDGE as u64 => TOO_FEW,
        Verdict::NotDistinguishable => "About as sure as it should be",
        Verdict::Overconfident => "Too sure of itself",
        Verdict::Underconfident => "Too modest",
        Verdict::Mixed => "Partly too sure, partly too modest",
    }
}

/// What a downloaded reliability diagram says of itself.
pub fn diagram_caption(headline: Option<&Headline>, [method, data]: [String; 2]) -> Caption {
    let findings = |all: &Headline| {
        [
            format!("{}. Right on {}.", verdict(all), percent(all.accuracy)),
            format!(
                "Average gap (ECE): {}. Luck alone gives up to {}.",
                percent(all.equal_width.ece),
                percent(all.noise_floor.p95)
            ),
        ]
    };
    Caption {
        title: "Reliability diagram".to_owned(),
        method,
        data,
        images: headline.map_or(0, |all| all.reliability.rows() as usize),
        findings: headline.into_iter().flat_map(findings).collect(),
        key: Key::RELIABILITY,
    }
}

/// Whether the two sides differ by more than chance, image by image.
pub fn comparison(
    [left, right]: [&[Answer]; 2],
    labels: &[usize],
    bins: BinCount,
) -> Option<String> {
    let difference = Difference::new(right, left, &labels[..left.len()], bins).ok()?;
    let (ece, interval) = (difference.ece, difference.ece_interval);
    let [gap, low, high] = [ece, interval.low, interval.high].map(|gap| gap.abs() * 100.0);
    let win = |side, least: f64, most: f64| {
        format!(
            "{side} is more honest: its average gap is {gap:.1} points smaller (95% interval: {least:.1} to {most:.1})."
        )
    };
    Some(match () {
        _ if left == right => "Neither. A and B give the same answers.".to_owned(),
        _ if interval.high < 0.0 => win("B", high, low),
        _ if interval.low > 0.0 => win("A", low, high),
        _ => format!(
            "Too close to tell: B's average gap may be {low:.1} points smaller than A's, or {high:.1} larger."
        ),
    })
}

/// A bin's confidences, in words.
pub fn bin_span(bins: BinCount, bin: usize) -> String {
    let [low, high] = [bin, bin + 1].map(|edge| bins.edge(edge) * 100.0);
    format!("{low:.0}–{high:.0}%")
}

/// A row for each bin that holds an answer.
pub fn bin_table(reliability: &Reliability) -> Table {
    let rows = reliability.bins().map(|(index, bin)| {
        Row::new(
            &bin_span(reliability.bin_count(), index),
            [
                Cell::count(bin.count()),
                Cell::share(bin.mean_confidence()),
                Cell::share(bin.accuracy()),
            ],
        )
    });
    Table {
        headings: vec!["Bin", "Images", "Said", "Right"],
        rows: rows.collect(),
    }
}

/// The wrong answers' images, the surest first.
pub fn mistakes(answers: &[Answer], labels: &[usize]) -> Vec<usize> {
    let mut images =
        Vec::from_iter((0..answers.len()).filter(|&image| answers[image].class != labels[image]));
    let confidence = |image: &usize| answers[*image].confidence.get();
    sort(&mut images, |a, b| confidence(b).total_cmp(&confidence(a)));
    images
}

/// One method's figures, for the table of them all.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub method: usize,
    pub headline: Headline,
}

/// `standings` are listed in their own order.
pub fn ranking_table(standings: &[Standing], record: &Record) -> Table {
    let row = |Standing { method, headline }: &Standing| {
        let method = &record.methods[*method];
        Row::new(
            &method.title,
            [
                Cell::share(headline.equal_width.ece),
                Cell::share(headline.ece_interval.low),
                Cell::share(headline.ece_interval.high),
                Cell::share(headline.noise_floor.p95),
                Cell::from(verdict(headline).to_owned()),
                Cell::share(headline.accuracy),
                method
                    .parameters
                    .map_or(Cell::default(), |count| Cell::count(count as u64)),
            ],
        )
    };
    Table {
        headings: vec![
            "Method",
            "ECE",
            "At least",
            "At most",
            "By luck, up to",
            "Verdict",
            "Accuracy",
            "Parameters",
        ],
        rows: standings.iter().map(row).collect(),
    }
}

/// Ranks answers to the first images. There must be at least one.
pub fn ranking(answers: &[Answer], labels: &[usize]) -> Ranking {
    Ranking::new(Outcome::of_answers(answers, labels))
}
