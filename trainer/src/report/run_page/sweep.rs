//! The second paper's Figures 2 to 6, and the tables behind them.

use candor_calibration::cascade::Consensus;
use candor_calibration::probability::Fraction;
use candor_calibration::text::{count, percent};
use candor_report::chart::{Dot, DotPlot, Scale, histogram};
use candor_report::table::scrolling;
use maud::{Markup, html};

use crate::experiments::sweep::{Route, Sweep};
use crate::io::wording::joined;
use crate::report::html::{chart_card, floor_legend, headings};
use crate::report::results::Results;
use crate::report::sentences;
use candor_report::table::{Row, Table};
use candor_training::TrainingSet;

pub(super) fn render(sweep: &Sweep, results: &Results) -> Markup {
    let base = results.base().headline();
    html! {
        section.card {
            h2 { "The cascade sweep" }
            p { (sentences::chosen_route(sweep)) }
            (members(sweep))
            p.note { (results.architecture.describe_members()) " Figures are numbered as in Rosales et al." }
        }
        section {
            h2 { "Accuracy of each cascade (Figures 2 and 5)" }
            p.note { "Whiskers are 95% intervals of the difference from the base model, image by image." }
            (plots(sweep, "Accuracy", base.accuracy, |route| (route.figures.headline().accuracy, route.accuracy_gain.margin, None)))
        }
        section {
            h2 { "Calibration of each cascade (Figure 6)" }
            (plots(sweep, "ECE", base.equal_width.ece, |route| {
                let headline = route.figures.headline();
                (headline.equal_width.ece, 0.0, Some(headline.noise_floor.p95))
            }))
        }
        @for (which, (quantity, figure)) in [("Uncertainty score", 3), ("Confidence", 4)].into_iter().enumerate() {
            section {
                h2 { (quantity) " on the training images (Figure " (figure) ")" }
                ul.legend { li { span.swatch.right {} "Right" } li { span.swatch.wrong {} "Wrong" } }
                div.diagrams {
                    @for member in &sweep.members {
                        (chart_card(&member_title(&member.training_thresholds), &histogram(&member.histograms[which], quantity)))
                    }
                }
            }
        }
        section.card {
            h2 { "Every route on the test images" }
            (routes(sweep).to_html())
            p.note {
                "The highlighted route was the most accurate on validation. Gains are over the base model, with 95% intervals. "
                "The last column counts answers that the paper's score accepts because their confidence is very low."
            }
        }
    }
}

pub(super) fn training_cells(set: TrainingSet) -> Markup {
    html! { @for number in [set.training_images, set.filled_up, set.training_classes] { td { (count(number)) } } }
}

fn member_title(thresholds: &[Fraction]) -> String {
    match thresholds {
        [] => "Member 1, the base model".to_owned(),
        _ => format!(
            "Member {}, trained at {}",
            thresholds.len() + 1,
            joined(thresholds, ", ")
        ),
    }
}

fn members(sweep: &Sweep) -> Markup {
    let rows = html! {
        @for member in &sweep.members {
            tr {
                th scope="row" { (member_title(&member.training_thresholds)) }
                (training_cells(member.training))
                td { (percent(member.accuracy)) }
            }
        }
    };
    scrolling(
        &headings(&[
            "Member",
            "Training images",
            "Of which filler",
            "Classes",
            "Test accuracy alone",
        ]),
        &rows,
    )
}

/// One plot for each cascade, on one scale. `measure` gives a route's value, its margin and its noise floor.
fn plots(
    sweep: &Sweep,
    quantity: &str,
    base: f64,
    measure: fn(&Route) -> (f64, f64, Option<f64>),
) -> Markup {
    let dot = |route: &Route| {
        let (value, margin, noise_floor) = measure(route);
        Dot {
            value,
            margin,
            noise_floor,
            is_hollow: route.consensus == Consensus::Last,
        }
    };
    let plot = |routes: &[Route]| {
        let mut columns = Vec::from_iter(routes.chunk_by(|a, b| a.threshold == b.threshold));
        columns.sort_by(|a, b| a[0].threshold.get().total_cmp(&b[0].threshold.get()));
        let columns = columns.iter().map(|routes| {
            (
                routes[0].threshold.to_string(),
                routes.iter().map(dot).collect(),
            )
        });
        let trained_at = &routes[0].training_thresholds;
        let title = format!(
            "{} members, trained at {}",
            trained_at.len() + 1,
            joined(trained_at, ", ")
        );
        (
            title,
            DotPlot {
                titles: ["Run-time threshold", quantity],
                columns: columns.collect(),
                reference: [base; 2],
            },
        )
    };
    let plots = Vec::from_iter(
        sweep
            .routes
            .chunk_by(|a, b| a.training_thresholds == b.training_thresholds)
            .map(plot),
    );
    let scale = Scale::covering(plots.iter().flat_map(|(_, plot)| plot.extent()));
    html! {
        ul.legend {
            li { span.swatch.reference {} "The base model alone" }
            li { span.swatch.dot {} "Consensus: most confident" }
            li { span.swatch.dot.hollow {} "Consensus: last" }
            @if measure(&sweep.routes[0]).2.is_some() { (floor_legend()) }
        }
        div.diagrams { @for (title, plot) in &plots { (chart_card(title, &plot.render(scale))) } }
    }
}

pub(crate) fn routes(sweep: &Sweep) -> Table {
    let row = |(position, route): (usize, &Route)| {
        let headline = route.figures.headline();
        let share =
            |&answered: &usize| format!("{:.0}%", 100.0 * answered as f64 / headline.rows as f64);
        let cells = [
            route.threshold.to_string(),
            route.consensus.to_string(),
            percent(headline.accuracy),
            route.accuracy_gain.to_string(),
            percent(headline.equal_width.ece),
            percent(headline.noise_floor.p95),
            headline.verdict.brief().to_owned(),
            joined(route.answered_by_member.iter().map(share), " · "),
            count(route.accepted_as_very_unsure),
        ];
        Row {
            is_chosen: position == sweep.chosen,
            ..Row::new(
                &joined(&route.training_thresholds, ",\u{a0}"),
                cells.map(Into::into),
            )
        }
    };
    Table {
        headings: vec![
            "Trained at",
            "Run at",
            "Consensus",
            "Accuracy",
            "Gain, points",
            "ECE",
            "Floor, up to",
            "Verdict",
            "Answered by each",
            "Very unsure",
        ],
        rows: sweep.routes.iter().enumerate().map(row).collect(),
    }
}
