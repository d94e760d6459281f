//! `candor cascade`: routes each row among several models' predictions.

mod tradeoff;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use candor_calibration::cascade::{self, Consensus, Members, Plan, Score};
use candor_calibration::probability::Fraction;
use candor_calibration::text::{self, count, percent};
use candor_report::section::Section;
use candor_report::sentences;
use clap::Args;
use serde::Serialize;

use super::scoring::{Scoring, named, number};
use crate::report::findings::{self, Findings};
use crate::report::measures::{HEADLINE, side_by_side};
use crate::run::figures::{Figures, Scorer};
use candor_report::table::{Row, Table};
use tradeoff::Tradeoff;

#[derive(Args)]
pub(crate) struct Cascade {
    /// Each model's predictions for the same rows, in the order in which they are asked
    #[arg(required = true, num_args = 2.., value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A row moves on to the next model when its uncertainty is above this
    #[arg(long, value_name = "T", value_parser = number::<Fraction>)]
    threshold: Option<Fraction>,
    /// The uncertainty of a confidence p: one-minus-p, or paper for min(p, 1 - p)
    #[arg(long, value_name = "NAME", default_value = "one-minus-p", value_parser = named::<Score>)]
    uncertainty: Score,
    /// Who answers when all are unsure: most-confident or last. The default is most-confident, but --costs tries both
    #[arg(long, value_name = "NAME", value_parser = named::<Consensus>)]
    consensus: Option<Consensus>,
    /// Each model's cost for one row, as in 0.22,4.26. Recommends the cheapest threshold that matches the best model
    #[arg(long, value_name = "COST,...", value_delimiter = ',')]
    costs: Vec<f64>,
    /// Of the random halves that the recommendation is chosen and scored on
    #[arg(long, value_name = "N", default_value_t = 0, requires = "costs")]
    seed: u64,
    #[command(flatten)]
    scoring: Scoring,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    plan: &'a Plan,
    correct: u64,
    deferred_by_first: usize,
    asked: &'a [usize],
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<f64>,
    members: &'a [Figures],
    #[serde(skip_serializing_if = "Option::is_none")]
    tradeoff: Option<&'a Tradeoff>,
}

impl Cascade {
    pub(crate) fn run(&self) -> Result<()> {
        let inputs = Vec::from_iter(self.files.iter().map(PathBuf::as_path));
        self.scoring.presentation.check(&[], &inputs)?;
        let members = self.read()?;
        let names = Vec::from_iter(self.files.iter().map(|path| path.display().to_string()));
        let rules = self
            .consensus
            .map_or(vec![Consensus::MostConfident, Consensus::Last], |rule| {
                vec![rule]
            });
        let tradeoff = (!self.costs.is_empty())
            .then(|| Tradeoff::new(&members, self.uncertainty, &rules, self.seed));
        let tradeoff = tradeoff.transpose()?;
        // A threshold that was chosen on some rows is scored only on the others.
        let (plan, members, rows) = match self.threshold {
            Some(threshold) => {
                let plan = Plan::Cascade(cascade::Cascade {
                    score: self.uncertainty,
                    consensus: rules[0],
                    thresholds: vec![threshold; names.len()],
                });
                (plan, &members, "rows")
            }
            None => {
                let tradeoff = tradeoff
                    .as_ref()
                    .context("give --threshold, or --costs to have one recommended")?;
                (
                    tradeoff.recommended.plan.clone(),
                    &tradeoff.held_out,
                    "held-out rows",
                )
            }
        };

        let mut scorer = Scorer {
            labels: &members.labels,
            bins: self.scoring.bins,
            baseline: None,
        };
        let alone = |(member, name): (usize, &String)| {
            scorer.of_answers(
                &format!("model-{}", member + 1),
                name,
                &members.answers(&Plan::Alone(member)),
            )
        };
        let alone: Vec<Figures> = names.iter().enumerate().map(alone).collect::<Result<_>>()?;
        let best = &alone[members.best()];
        scorer.baseline = Some(&best.answers);
        let figures = &scorer.of_answers("cascade", "Cascade", &members.answers(&plan))?;
        let all = Vec::from_iter(alone.iter().chain([figures]));
        let asked = &members.asked(&plan);

        let cost = tradeoff
            .as_ref()
            .map(|_| members.measure(plan.clone()).cost);
        let mut settings = vec![describe(&plan, &names)];
        settings.extend(
            cost.map(|cost| format!("A row costs {} on average.", text::significant(cost))),
        );

        let mut sections = Vec::from_iter(tradeoff.iter().map(|tradeoff| tradeoff.section(&names)));
        sections.extend([
            Section::new("Routing", routing(&names, asked, members), &settings),
            Section::new(
                "Each model, and the cascade",
                side_by_side("Model", &HEADLINE, &all, None),
                &[format!(
                    "Cascade: {}",
                    sentences::verdict(figures.headline())
                )],
            ),
            findings::differences(
                &format!("{}, the most accurate model", best.title),
                "Model",
                &all,
            ),
        ]);
        let findings = Findings {
            title: "Candor cascade",
            basis: format!(
                "{} {rows}, {} bins. Ranges are 95% intervals.",
                count(members.labels.len()),
                scorer.bins.get()
            ),
            sections,
            figures: all,
        };
        let json = Json {
            figures,
            plan: &plan,
            correct: figures.headline().reliability.correct(),
            deferred_by_first: members.deferred_by_first(&plan),
            asked,
            cost,
            members: &alone,
            tradeoff: tradeoff.as_ref(),
        };
        self.scoring.presentation.present(&findings, &json)
    }

    fn read(&self) -> Result<Members> {
        let (files, costs) = (self.files.len(), self.costs.len());
        ensure!(
            costs == 0 || costs == files,
            "--costs needs one cost for each of the {files} files, and has {costs}; write decimals with a point"
        );
        ensure!(
            self.costs.iter().all(|cost| (1e-30..1e30).contains(cost)),
            "--costs needs numbers above 0"
        );
        let first = self.scoring.read(&self.files[0])?;
        let labels = first.labels()?.to_vec();
        let mut answers = Vec::from_iter(first.file.rows.iter().map(|row| vec![row.answer]));
        for path in &self.files[1..] {
            let next = self.scoring.read(path)?.answers_beside(&first)?;
            answers
                .iter_mut()
                .zip(next)
                .for_each(|(row, answer)| row.push(answer));
        }
        Ok(Members {
            answers,
            labels,
            costs: if costs == 0 {
                vec![1.0; files]
            } else {
                self.costs.clone()
            },
        })
    }
}

fn routing(names: &[String], asked: &[usize], members: &Members) -> Table {
    let row = |(member, (name, &asked)): (usize, (&String, &usize))| {
        let share = percent(asked as f64 / members.labels.len() as f64);
        Row::new(
            &format!("{}  {name}", member + 1),
            [count(asked).into(), share.into()],
        )
    };
    Table {
        headings: vec!["Model", "Rows asked", "Share"],
        rows: names.iter().zip(asked).enumerate().map(row).collect(),
    }
}

/// Describes a plan in the words of this command's flags.
fn describe(plan: &Plan, names: &[String]) -> String {
    match plan {
        Plan::Alone(member) => format!(
            "No cascade is cheaper than asking {} alone.",
            names[*member]
        ),
        Plan::Cascade(cascade) => {
            let name = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
            format!(
                "The settings are --threshold {} --uncertainty {} --consensus {}.",
                cascade.thresholds[0],
                name(serde_json::json!(cascade.score)),
                name(serde_json::json!(cascade.consensus)),
            )
        }
    }
}
