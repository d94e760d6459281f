//! A run's `report.html`.

mod suspects;
mod sweep;

use anyhow::Result;
use candor_bundle::method::Method;
use candor_calibration::interval::Spread;
use candor_calibration::text::count;
use candor_report::chart::{Scale, legend, reliability_diagram};
use candor_report::section::Section;
use candor_report::sentences::SET_MEANING;
use candor_report::table::scrolling;
use maud::{Markup, html};

use super::abstention::AbstentionResult;
use super::audit;
use super::comparison::Comparison;
use super::findings;
use super::html::{chart_card, combiners_legend, combiners_plot, headings, page};
use super::measures::{FURTHER, HEADLINE, glossary, side_by_side};
use super::results::{MethodResult, Results};
use super::{sentences, summary};
use crate::data::{self, SPLITS};
use crate::io::wording::joined;
pub(super) use sweep::routes;

pub(super) fn render(results: &Results) -> Result<String> {
    let Results {
        dataset,
        images,
        classes,
        seed,
        ..
    } = results;
    let splits = SPLITS
        .into_iter()
        .zip(images.each())
        .filter(|&(_, images)| images > 0);
    let note = format!(
        "{}, seed {seed}, {} classes. Images: {}.",
        networks(results),
        count(classes.len()),
        joined(
            splits.map(|(name, images)| format!("{} {name}", count(images))),
            ", "
        ),
    );
    let main = match data::is_own(dataset) {
        // With their own photos, people ask first what the model can do for them.
        true => html! {
            div.summary {
                (summary::to_html(results))
                @if let Some(comparison) = &results.comparison { (Comparison::section(comparison).to_html()) }
                @if leads_with_cascade(results) { (listed_cascade(results)) }
                (classes_and_data(results)?)
            }
            details.folded {
                summary { "Compare all " (results.methods.len()) " methods" }
                (every_method(results))
                (definitions(results))
            }
        },
        false => html! {
            (every_method(results))
            div.summary {
                (AbstentionResult::section(Some(&results.abstention)).to_html())
                (classes_and_data(results)?)
            }
            (definitions(results))
        },
    };
    let title = format!("Candor report: {}", dataset.name);
    Ok(page(&title, &note, &main, &[dataset]))
}

fn networks(
    Results {
        architecture,
        cascade,
        ..
    }: &Results,
) -> String {
    match cascade {
        Some(cascade) => joined(cascade.members.iter().map(|member| &member.name), " and "),
        None => architecture.encoders[0].kind.to_string(),
    }
}

/// Whether the cascade is what a user's own model answers by, and so must not be folded away.
fn leads_with_cascade(results: &Results) -> bool {
    data::is_own(&results.dataset) && results.recommended_method == Method::Cascade
}

fn listed_cascade(results: &Results) -> Markup {
    let section = super::cascade::section(results);
    section.map(|section| section.to_html()).unwrap_or_default()
}

fn every_method(results: &Results) -> Markup {
    html! {
        div.summary {
            (methods(results))
            @if !leads_with_cascade(results) { (listed_cascade(results)) }
            @if results.architecture.heads.is_some() { (combiners(results)) }
            div.stack {
                @if results.cascade.is_none() && results.cascade_members.len() > 1 { (cascade(results)) }
                (Section::of_words("Conformal sets", &[SET_MEANING.to_owned(), sentences::conformal_sets(results)]).to_html())
                (Section::of_words("None of these", &[sentences::none_of_these(results)]).to_html())
            }
            (findings::risk_coverage(results.recommended()).to_html())
            @if !results.classic_ensembles.is_empty() { (classic_ensembles(results)) }
        }
        @if let Some(swept) = &results.sweep { (sweep::render(swept, results)) }
        (diagrams(results))
        (findings::differences("the base model", "Method", &results.figures()).to_html())
    }
}

fn classes_and_data(results: &Results) -> Result<Markup> {
    Ok(html! {
        (results.per_class.section().to_html())
        @if let Some(section) = results.by_answer.section() { (section.to_html()) }
        (results.per_class.confusion_matrix().unwrap_or_default())
        section.card {
            h2 { "How often it is right at each confidence" }
            (reliability_diagram(results.recommended().headline(), None))
            (legend())
        }
        (suspects::render(&results.suspect_labels)?)
        (audit::overview(&results.audit, true).to_html())
        @for section in audit::faults(&results.audit, results.abstention.target_error) { (section.to_html()) }
    })
}

fn definitions(results: &Results) -> Markup {
    html! {
        (Section::new("More figures", results.table(&FURTHER), &[]).to_html())
        section.card {
            (glossary(&results.figures()))
            details.note { summary { "The classes" } (results.classes.join(", ")) }
        }
    }
}

fn methods(results: &Results) -> Markup {
    html! {
        section.card.wide {
            h2 { "Every method " (results.folds.map_or("on the test images", |_| "in cross-validation")) }
            (results.table(&HEADLINE).to_html())
            @if let Some(warning) = sentences::guessers(results) { p { b { (warning) } } }
            p.note {
                (sentences::recommendation(results)) " "
                (sentences::fitted_on_validation(results, |result| &result.figures.title))
            }
        }
    }
}

fn combiners(results: &Results) -> Markup {
    let errors = |result: &MethodResult| {
        let headline = result.figures.headline();
        (
            result.method,
            Spread::of(&[headline.equal_width.ece]),
            headline.noise_floor.p95,
        )
    };
    let plot = combiners_plot(&Vec::from_iter(results.methods.iter().map(errors)));
    html! {
        section.card {
            h2 { "Does combining the heads calibrate them?" }
            (plot.render(Scale::covering(plot.extent().chain([0.0]))))
            (combiners_legend())
            p.note { "Lower is better. " (sentences::disagreement(results).unwrap_or_default()) }
        }
    }
}

fn classic_ensembles(results: &Results) -> Markup {
    let figures = Vec::from_iter(&results.classic_ensembles);
    html! {
        section.card.wide {
            h2 { "Classic ensembles" }
            (side_by_side("Method", &HEADLINE, &figures, None).to_html())
            p.note { "These average the probabilities of whole models. Frozen stages are the same in all, and count once." }
        }
    }
}

fn cascade(results: &Results) -> Markup {
    let rows = html! {
        @for (number, member) in (1..).zip(&results.cascade_members) {
            tr {
                th scope="row" { (number) }
                (sweep::training_cells(member.training))
                td { (count(member.test_images_answered)) }
            }
        }
    };
    html! {
        section.card {
            h2 { "The cascade" }
            (scrolling(&headings(&["Member", "Training images", "Of which filler", "Classes", "Tested images answered"]), &rows))
            p.note {
                (results.architecture.describe_members())
                " Those are the ones that the member before was unsure of. "
                "Where they are too few, the next least sure are added as filler."
            }
        }
    }
}

fn diagrams(results: &Results) -> Markup {
    html! {
        section {
            h2 { "Reliability diagrams" }
            (legend())
            div.diagrams {
                @for MethodResult { method, figures, .. } in &results.methods {
                    (chart_card(&figures.title, &html! {
                        p.note { (method.description()) }
                        (reliability_diagram(figures.headline(), None))
                    }))
                }
            }
        }
    }
}
