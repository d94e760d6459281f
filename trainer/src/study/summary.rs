//! Means and spreads over a study's seeds.

use anyhow::Result;
use candor_bundle::manifest::DatasetCredit;
use candor_bundle::method::Method;
use candor_calibration::files::spreadsheet_text;
use candor_calibration::interval::Spread;
use candor_calibration::metrics::{NoiseFloor, Verdict};
use candor_calibration::text::millions;
use serde::Deserialize;

use super::Cell;
use candor_report::table::{self, Table};

pub(super) const COLUMNS: [&str; 6] = [
    "Accuracy",
    "ECE",
    "Floor, up to",
    "Verdict",
    "MCE",
    "Parameters",
];

/// What a study reads of a cell's `results.json`.
#[derive(Deserialize)]
pub(crate) struct CellResults {
    dataset: DatasetCredit,
    methods: Vec<CellFigures>,
    classic_ensembles: Vec<CellFigures>,
    sweep: Option<CellSweep>,
    /// An earlier release trained it, whose metamodels had a random start, though its cell now has the other.
    #[serde(skip)]
    pub(crate) has_other_start: bool,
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
    noise_floor: NoiseFloor,
    verdict: Verdict,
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
    /// How many base models its cells have. Cells that share one differ in the heads' seed.
    bases: usize,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) method: String,
    pub(super) title: String,
    /// How many results its spreads are of.
    seeds: usize,
    /// The spreads of accuracy, ECE and MCE.
    pub(super) spreads: [Spread; 3],
    /// The mean of the seeds' 95th percentiles.
    pub(super) noise_floor: f64,
    /// There is none if the seeds disagree.
    verdict: Option<Verdict>,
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
            let row = |row: &Row| table::Row::new(&row.method, row.cells().map(Into::into));
            let table = Table {
                headings: [&["Method"][..], &COLUMNS].concat(),
                rows: variant.rows.iter().map(row).collect(),
            };
            text += &format!("\n{}: {}, in percent\n", variant.name, variant.basis());
            text += &table.to_text("");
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
            "noise_floor_p95",
            "verdict",
        ])?;
        for Variant { name, rows, .. } in &self.variants {
            for row in rows {
                csv.serialize((
                    spreadsheet_text(name),
                    &row.method,
                    row.seeds,
                    row.parameters,
                    row.spreads,
                    row.noise_floor,
                    row.verdict,
                ))?;
            }
        }
        Ok(csv.into_inner()?)
    }
}

impl Row {
    /// Its cells, in the order of `COLUMNS`.
    pub(super) fn cells(&self) -> [String; 6] {
        let [accuracy, ece, mce] = self.spreads.map(|spread| spread.to_string());
        let floor = format!("{:.2}", self.noise_floor * 100.0);
        let verdict = self.verdict.map_or("varies", Verdict::brief).to_owned();
        [
            accuracy,
            ece,
            floor,
            verdict,
            mce,
            millions(self.parameters),
        ]
    }
}

impl Variant {
    fn of(seeds: &[(&Cell, CellResults)]) -> Result<Self> {
        let (cell, first) = &seeds[0];
        let bases = || seeds.chunk_by(|(a, _), (b, _)| a.recipe.seed == b.recipe.seed);
        let row = |like: &CellFigures| {
            let reads_heads = matches!(
                like.method.parse(),
                Ok(Method::Head(_) | Method::Average | Method::Vote | Method::Metamodel(_))
            );
            // Any other method is the same in all cells of one base model, so it counts once.
            let counted = if reads_heads { seeds.len() } else { 1 };
            let all = bases().flat_map(|cells| cells.iter().take(counted));
            let all = all.flat_map(|(_, results)| results.figures());
            let same = Vec::from_iter(all.filter(|figures| figures.method == like.method));
            let spread = |of: fn(&CellFigures) -> f64| {
                Spread::of(&Vec::from_iter(same.iter().map(|figures| of(figures))))
            };
            let spreads = [
                spread(|of| of.accuracy),
                spread(|of| of.ece),
                spread(|of| of.mce),
            ];
            Row {
                method: like.method.clone(),
                title: like.title.clone(),
                seeds: same.len(),
                spreads,
                noise_floor: spread(|figures| figures.noise_floor.p95).mean,
                verdict: Some(like.verdict)
                    .filter(|&first| same.iter().all(|figures| figures.verdict == first)),
                parameters: like.parameters,
            }
        };
        Ok(Self {
            changes: cell.recipe.changes()?,
            name: cell.variant.clone(),
            dataset: first.dataset.clone(),
            seeds: seeds.len(),
            bases: bases().count(),
            rows: first.figures().map(row).collect(),
        })
    }

    /// Its cells, counted.
    pub(super) fn seeds_in_words(&self) -> String {
        match (self.seeds, self.bases) {
            (1, _) => "one seed".to_owned(),
            (seeds, bases) if seeds == bases => format!("{seeds} seeds"),
            (seeds, 1) => format!("{seeds} seeds of the heads, on one base model"),
            (seeds, bases) => format!("{seeds} seeds of the heads, on {bases} base models"),
        }
    }

    fn basis(&self) -> String {
        match self.seeds {
            1 => self.seeds_in_words(),
            _ => format!("mean ± standard deviation of {}", self.seeds_in_words()),
        }
    }
}
