//! Whether a cascade of independent members pays.

use candor_bundle::method::Method;
use candor_calibration::cascade::{Goal, Point};
use candor_calibration::comparison::Gain;
use candor_calibration::text::{count, percent, significant};
use candor_report::chart::{ARITHMETIC, Tradeoff};
use candor_report::section::{Chart, Section};
use candor_report::table::{Row, Table};

use super::results::Results;
use crate::experiments::subsets::OnSubsets;
use crate::run::cascade_figures::{CascadeFigures, MemberAlone};

/// There is none unless the run has independent members.
pub(super) fn section(results: &Results) -> Option<Section> {
    let (figures, on_subsets) = (
        results.cascade.as_ref()?,
        results.cascade_on_subsets.as_ref(),
    );
    let row = |name: &str, point: &Point| {
        let share = percent(point.cost / figures.best().alone.cost);
        Row::new(
            name,
            [percent(point.accuracy), significant(point.cost), share].map(Into::into),
        )
    };
    let alone = (1..).zip(&figures.members);
    let mut rows =
        Vec::from_iter(alone.map(|(number, member)| {
            row(&format!("Member {number}: {}", member.name), &member.alone)
        }));
    rows.push(row("Cascade", &figures.cascade));
    rows.extend(on_subsets.map(|other| row("Cascade, trained on subsets", &other.figures.cascade)));
    let table = Table {
        headings: vec!["Who answers", "Right", "Cost", "Share of cost"],
        rows,
    };
    let mut sentences = vec![format!(
        "{} {}",
        verdict(figures),
        finding(figures, results)
    )];
    sentences.push(rules(figures, results));
    sentences.extend(on_subsets.map(|other| comparison(figures, other)));
    Some(Section::new("Does the cascade pay?", table, &sentences).with_chart(chart(figures)))
}

/// Says which members answer, if the recommended method is the cascade or a later member.
pub(super) fn in_use(results: &Results) -> Option<String> {
    let figures = results.cascade.as_ref()?;
    match results.recommended_method {
        Method::Cascade => Some(format!(
            "It answers by a cascade that starts with {}. {}",
            figures.members[0].name,
            finding(figures, results)
        )),
        Method::Member(number) => Some(format!(
            "It answers by {}. With --method cascade, predict asks {} first, which takes {} of the arithmetic, and may accept fewer answers.",
            figures.members[number.get() - 1].name,
            figures.members[0].name,
            percent(figures.cascade.cost / figures.members[number.get() - 1].alone.cost),
        )),
        _ => None,
    }
}

fn verdict(figures: &CascadeFigures) -> &'static str {
    let Gain { difference, margin } = figures.accuracy_gain;
    match (
        figures.cascade.cost < figures.best().alone.cost,
        difference + margin < 0.0,
        difference > margin,
    ) {
        (true, false, _) => {
            "Yes. It takes less work than its best member, and these images do not show it to be less accurate."
        }
        (true, true, _) => {
            "In part. It takes less work than its best member, but it is less accurate."
        }
        (false, _, true) => {
            "In part. It is more accurate than its best member, but it takes more work."
        }
        (false, _, false) => "No. It takes more work than its best member, and gains no accuracy.",
    }
}

/// What the cascade does with the tested images, and whether it misses a limit on its cost.
fn finding(figures: &CascadeFigures, results: &Results) -> String {
    let reaches = |member: &MemberAlone| {
        format!(
            "{} reach {}",
            percent(member.asked as f64 / results.tested() as f64),
            member.name
        )
    };
    let missed = match results.cascade_goal {
        Goal::WithinCost(limit) if figures.planned_share > limit => format!(
            " No rules keep within cascade.max_cost, which is {limit}. These are the cheapest, at {:.2}; give the first member a smaller size.",
            figures.planned_share
        ),
        _ => String::new(),
    };
    format!(
        "Of the tested images, {}. The cascade takes {} of the arithmetic of {} alone, and differs from it in accuracy by {} points (a paired 95% interval).{missed}",
        Vec::from_iter(figures.members[1..].iter().map(reaches)).join(" and "),
        percent(figures.cascade.cost / figures.best().alone.cost),
        figures.best().name,
        figures.accuracy_gain
    )
}

fn rules(figures: &CascadeFigures, results: &Results) -> String {
    let source = match (results.audit.folds, results.folds) {
        (None, _) => "the validation images",
        (Some(_), None) => "the folds' answers",
        (Some(_), Some(_)) => {
            "the folds' answers, so the figures above are from rules that each fold chose without its own photos"
        }
    };
    format!(
        "An image moves on if a member is less than {} sure of it, or finds it strange. If none is sure, the {} member answers. Those rules were chosen on {source}. Costs are in billions of multiply-adds for one image, and their shares are of the best member's.",
        percent(1.0 - figures.rules.thresholds[0].get()),
        figures.rules.consensus
    )
}

fn comparison(own: &CascadeFigures, other: &OnSubsets) -> String {
    let [all, subset] = [own, &other.figures].map(|figures| &figures.members[1]);
    format!(
        "The second paper trains a member only on the images that the one before doubts. Member 2 then learns from {} of {} images, and alone it is right on {}, against {}. That cascade differs in accuracy from this model's by {} points.",
        count(subset.training_images),
        count(all.training_images),
        percent(subset.alone.accuracy),
        percent(all.alone.accuracy),
        other.gain_over_all_images
    )
}

fn chart(figures: &CascadeFigures) -> Chart {
    let plot = Tradeoff {
        cost: ARITHMETIC,
        curves: std::slice::from_ref(&figures.curve),
        alone: (figures
            .members
            .iter()
            .map(|member| (member.name.clone(), &member.alone)))
        .collect(),
        chosen: ("The cascade", &figures.cascade),
        caption: vec!["The line is the cascade at other thresholds".to_owned()],
    };
    Chart {
        name: "accuracy-cost".to_owned(),
        svg: plot.render(),
        legend: None,
    }
}
