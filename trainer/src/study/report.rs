//! A study's `report.html`: the first paper's tables and its Figure 1.

use candor_report::chart::Scale;
use candor_report::sentences;
use candor_report::table::scrolling;
use maud::{Markup, html};

use super::summary::{COLUMNS, Row, Summary, Variant};
use crate::report::html::{chart_card, combiners_legend, combiners_plot, page};

/// More would not fit a screen.
const VARIANTS_PER_TABLE: usize = 2;

pub(super) fn render(Summary { title, variants }: &Summary) -> String {
    let main = html! {
        section.card {
            h2 { "Every method on the test images, in percent" }
            @for variants in variants.chunks(VARIANTS_PER_TABLE) { div.grouped { (side_by_side(variants)) } }
            p.note { "ECE. " (sentences::ECE_MEANING) " Floor. " (sentences::NOISE_FLOOR_MEANING) " MCE. " (sentences::MCE_MEANING) " Read them beside the accuracy, since a model that only guesses can be well calibrated." }
        }
        section {
            h2 { "Does combining the heads calibrate them? (Figure 1 of Schulze et al.)" }
            (combiners_legend())
            div.diagrams { (plots(variants)) }
        }
        section.card {
            h2 { "Settings that are not the default recipe's" }
            @for variant in variants {
                p { b { (variant.name) } br; span.note { @if variant.changes.is_empty() { "None" } @else { (variant.changes.join("; ")) } } }
            }
        }
    };
    let mut datasets = Vec::from_iter(variants.iter().map(|variant| &variant.dataset));
    datasets.sort_by_key(|dataset| &dataset.name);
    datasets.dedup();
    let note =
        "Means over the seeds. With several seeds, ± and whiskers give the standard deviation.";
    page(&format!("Candor study: {title}"), note, &main, &datasets)
}

fn side_by_side(variants: &[Variant]) -> Markup {
    let columns = COLUMNS.len();
    let head = html! {
        tr {
            td {}
            @for variant in variants {
                th scope="colgroup" colspan=(columns) {
                    (variant.name) " " span.note { "(" (variant.seeds_in_words()) ")" }
                }
            }
        }
        tr {
            th scope="col" { "Method" }
            @for _ in variants {
                @for (position, name) in COLUMNS.iter().enumerate() { th.first[position == 0] scope="col" { (name) } }
            }
        }
    };
    let rows = html! {
        @for like in all_methods(variants) {
            tr {
                th scope="row" { (like.title) }
                @for variant in variants {
                    @if let Some(row) = variant.rows.iter().find(|row| row.method == like.method) {
                        @for (position, cell) in row.cells().iter().enumerate() { td.first[position == 0] { (cell) } }
                    } @else {
                        td.first colspan=(columns) {}
                    }
                }
            }
        }
    };
    scrolling(&head, &rows)
}

/// One row for each method. One that only a later variant has, such as a sixth head, follows its predecessor.
fn all_methods(variants: &[Variant]) -> Vec<&Row> {
    let mut rows: Vec<&Row> = Vec::new();
    for variant in variants {
        let mut next = 0;
        for row in &variant.rows {
            next = 1 + rows
                .iter()
                .position(|known| known.method == row.method)
                .unwrap_or_else(|| {
                    rows.insert(next, row);
                    next
                });
        }
    }
    rows
}

fn plots(variants: &[Variant]) -> Markup {
    let ece = |row: &Row| Some((row.method.parse().ok()?, row.spreads[1], row.noise_floor));
    let plot =
        |variant: &Variant| combiners_plot(&Vec::from_iter(variant.rows.iter().filter_map(ece)));
    let plots = Vec::from_iter(variants.iter().map(plot));
    let scale = Scale::covering(plots.iter().flat_map(|plot| plot.extent()).chain([0.0]));
    html! { @for (variant, plot) in variants.iter().zip(&plots) { (chart_card(&variant.name, &plot.render(scale))) } }
}
