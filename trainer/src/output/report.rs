//! A run's `report.html`.

mod sweep;

use candor_shared::chart::{Scale, legend, reliability_diagram};
use candor_shared::comparison::Spread;
use candor_shared::text::{self, millions, percent};
use maud::{Markup, html};

use super::figures::Figures;
use super::html::{combiners_legend, combiners_plot, headings, page, table};
use super::results::Results;
use super::sentences;
use crate::wording::count;

pub(super) fn render(results: &Results) -> String {
    let Results {
        dataset,
        images,
        classes,
        seed,
        ..
    } = results;
    let note = format!(
        "{}, seed {seed}. {} training, {} validation and {} test images of {} classes.",
        results.architecture.backbone,
        count(images.train),
        count(images.validation),
        count(images.test),
        count(classes.len())
    );
    let main = html! {
        div.summary {
            (methods(results))
            (combiners(results))
            @if results.cascade_members.len() > 1 { (cascade(results)) }
            @if !results.classic_ensembles.is_empty() { (classic_ensembles(results)) }
            (glossary(results))
        }
        @if let Some(swept) = &results.sweep { (sweep::render(swept, results)) }
        (diagrams(results))
    };
    page(
        &format!("Candor report: {}", dataset.name),
        &note,
        &main,
        &[dataset],
    )
}

/// Each row's figures, and whether to highlight it.
fn figures_table<'a>(rows: impl Iterator<Item = (&'a Figures, bool)>) -> Markup {
    let rows = html! {
        @for (figures, is_chosen) in rows {
            tr.chosen[is_chosen] {
                th scope="row" { (figures.title) }
                @for figure in [figures.accuracy, figures.ece, figures.mce] { td { (percent(figure)) } }
                td { (millions(figures.parameters)) }
            }
        }
    };
    table(
        &headings(&["Method", "Accuracy", "ECE", "MCE", "Parameters"]),
        &rows,
    )
}

fn methods(results: &Results) -> Markup {
    let rows = results
        .methods
        .iter()
        .map(|result| (&result.figures, result.method == results.recommended_method));
    html! {
        section.card {
            h2 { "Every method on the test images" }
            (figures_table(rows))
            @if let Some(warning) = sentences::guessers(results) { p { b { (warning) } } }
            p.note {
                "Recommended: " (results.recommended_method.title())
                ", which had the lowest Brier score on the validation images."
            }
        }
    }
}

fn combiners(results: &Results) -> Markup {
    let errors = results
        .methods
        .iter()
        .map(|result| (result.method, Spread::of(&[result.figures.ece])));
    let plot = combiners_plot(&Vec::from_iter(errors));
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
    html! {
        section.card {
            h2 { "Classic ensembles" }
            (figures_table(results.classic_ensembles.iter().map(|figures| (figures, false))))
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
            (table(&headings(&["Member", "Training images", "Of which filler", "Classes", "Test images answered"]), &rows))
            p.note {
                (results.architecture.describe_members())
                " Those are the ones that the member before was unsure of. "
                "Where they are too few, the next least sure are added as filler."
            }
        }
    }
}

fn glossary(results: &Results) -> Markup {
    html! {
        section.card {
            h2 { "Reading the figures" }
            p { "Answers are sorted into " (results.bins) " bins by confidence. A calibrated model is right as often as it says in every bin." }
            p { b { "ECE" } ". " (text::ECE_MEANING) }
            p { b { "MCE" } ". " (text::MCE_MEANING) }
            p.note { "ECE and MCE have no error bars here. With few test images, even a perfectly calibrated model shows some ECE by chance." }
            details.note { summary { "The classes" } (results.classes.join(", ")) }
        }
    }
}

fn diagrams(results: &Results) -> Markup {
    html! {
        section {
            h2 { "Reliability diagrams" }
            (legend())
            div.diagrams {
                @for result in &results.methods {
                    figure.card {
                        figcaption {
                            h3 { (result.figures.title) span { "ECE " (percent(result.figures.ece)) } }
                            p.note { (result.method.description()) }
                        }
                        (reliability_diagram(&result.figures.reliability, None))
                    }
                }
            }
        }
    }
}
