//! Means and spreads over a study's seeds.

use anyhow::Result;
use candor_shared::comparison::Spread;
use candor_shared::manifest::DatasetCredit;
use candor_shared::text::millions;
use serde::Deserialize;

use super::Cell;

pub(super) const MEASURES: [&str; 3] = ["Accuracy", "ECE", "MCE"];

/// What a study reads of a cell's `results.json`.
#[derive(Deserialize)]
pub(crate) struct CellResults {
    dataset: DatasetCredit,
    methods: Vec<CellFigures>,
    classic_ensembles: Vec<CellFigures>,
    sweep: Option<CellSweep>,
}

#[derive(Deserialize)]
struct CellSweep {
    routes: Vec<CellFigures>,
}

#[derive(Deserialize)]
struct CellFigures {
    method: String,
    title: String,
    accuracy: f64,
    ece: f64,
    mce: f64,
    parameters: usize,
}

impl CellResults {
    fn figures(&self) -> impl Iterator<Item = &CellFigures> {
        self.methods
            .iter()
            .chain(&self.classic_ensembles)
            .chain(self.sweep.iter().flat_map(|sweep| &sweep.routes))
    }
}

pub(crate) struct Summary {
    pub(super) title: String,
    pub(super) variants: Vec<Variant>,
}

pub(super) struct Variant {
    pub(super) name: String,
    pub(super) dataset: DatasetCredit,
    /// How its recipe differs from the default one.
    pub(super) changes: Vec<String>,
    pub(super) seeds: usize,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) method: String,
    pub(super) title: String,
    /// In the order of `MEASURES`.
    pub(super) spreads: [Spread; 3],
    pub(super) parameters: usize,
}

impl Summary {
    pub(crate) fn of(title: &str, cells: &[(&Cell, CellResults)]) -> Result<Self> {
        let variants = cells
            .chunk_by(|(a, _), (b, _)| a.variant == b.variant)
            .map(Variant::of);
        Ok(Self {
            title: title.to_owned(),
            variants: variants.collect::<Result<_>>()?,
        })
    }

    pub(crate) fn to_text(&self) -> String {
        let mut text = String::new();
        for variant in &self.variants {
            let width = variant
                .rows
                .iter()
                .map(|row| row.method.len())
                .max()
                .unwrap_or(0);
            let line = |name: &str, [accuracy, ece, mce]: [String; 3], parameters: &str| {
                format!("{name:width$} {accuracy:>14} {ece:>14} {mce:>14} {parameters:>11}\n")
            };
            text += &format!("\n{}: {}, in percent\n", variant.name, variant.basis());
            text += &line("Method", MEASURES.map(String::from), "Parameters");
            for row in &variant.rows {
                text += &line(
                    &row.method,
                    row.spreads.map(|spread| spread.to_string()),
                    &millions(row.parameters),
                );
            }
        }
        text
    }

    pub(super) fn to_csv(&self) -> Result<Vec<u8>> {
        let mut csv = csv::WriterBuilder::new()
            .has_headers(false)
            .from_writer(Vec::new());
        csv.write_record([
            "variant",
            "method",
            "seeds",
            "parameters",
            "accuracy",
            "accuracy_sd",
            "ece",
            "ece_sd",
            "mce",
            "mce_sd",
        ])?;
        for Variant {
            name, seeds, rows, ..
        } in &self.variants
        {
            // A spreadsheet would run such a name as a formula.
            let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) {
                "'"
            } else {
                ""
            };
            for row in rows {
                csv.serialize((
                    format!("{guard}{name}"),
                    &row.method,
                    seeds,
                    row.parameters,
                    row.spreads,
                ))?;
            }
        }
        Ok(csv.into_inner()?)
    }
}

impl Variant {
    fn of(seeds: &[(&Cell, CellResults)]) -> Result<Self> {
        let (cell, first) = &seeds[0];
        let row = |like: &CellFigures| {
            let all = seeds.iter().flat_map(|(_, results)| results.figures());
            let same = Vec::from_iter(
                all.filter(|figures| figures.method == like.method)
                    .map(|figures| [figures.accuracy, figures.ece, figures.mce]),
            );
            let spreads = [0, 1, 2].map(|measure| {
                Spread::of(&Vec::from_iter(same.iter().map(|values| values[measure])))
            });
            Row {
                method: like.method.clone(),
                title: like.title.clone(),
                spreads,
                parameters: like.parameters,
            }
        };
        Ok(Self {
            changes: cell.recipe.changes()?,
            name: cell.variant.clone(),
            dataset: first.dataset.clone(),
            seeds: seeds.len(),
            rows: first.figures().map(row).collect(),
        })
    }

    pub(super) fn basis(&self) -> String {
        match self.seeds {
            1 => "one seed".to_owned(),
            seeds => format!("mean ± standard deviation of {seeds} seeds"),
        }
    }
}
