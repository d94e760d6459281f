//! Each figure's name, meaning and cell, and the tables that are made of them.

use candor_calibration::comparison::Difference;
use candor_calibration::interval::Interval;
use candor_calibration::metrics::{BinnedErrors, NoiseFloor};
use candor_calibration::text::{self, millions, percent};
use candor_report::sentences;
use maud::{Markup, html};

use crate::run::figures::Figures;
use candor_report::table::{Cell, Row, Table};

pub(crate) struct Measure {
    name: &'static str,
    meaning: &'static str,
    /// Not every file or method has every figure.
    cell: fn(&Figures) -> Option<Cell>,
}

pub(crate) const HEADLINE: [Measure; 6] = [
    Measure {
        name: "Accuracy",
        meaning: "The share of answers that are right. The range beside a figure is its 95% interval.",
        cell: |of| {
            Some(share(
                of.headline().accuracy,
                of.headline().accuracy_interval,
            ))
        },
    },
    Measure {
        name: "ECE",
        meaning: sentences::ECE_MEANING,
        cell: |of| {
            Some(share(
                of.headline().equal_width.ece,
                of.headline().ece_interval,
            ))
        },
    },
    Measure {
        name: "Noise floor",
        meaning: sentences::NOISE_FLOOR_MEANING,
        cell: |of| Some(noise_floor(of)),
    },
    Measure {
        name: "Verdict",
        meaning: "Within noise, unless the ECE is above what chance gives 19 times in 20.",
        cell: |of| Some(of.headline().verdict.brief().to_owned().into()),
    },
    Measure {
        name: "MCE",
        meaning: sentences::MCE_MEANING,
        cell: |of| Some(percent(of.headline().equal_width.mce).into()),
    },
    Measure {
        name: "Parameters",
        meaning: "How many numbers the method has learned, with all the networks that it needs.",
        cell: |of| Some(millions(of.parameters?).into()),
    },
];

pub(crate) const FURTHER: [Measure; 7] = [
    Measure {
        name: "Smooth ECE",
        meaning: "The same gap as ECE, under a smooth kernel in place of bins.",
        cell: |of| Some(percent(of.scorecard.smooth_ece).into()),
    },
    Measure {
        name: "Class-wise ECE",
        meaning: "The ECE of each class's own probability, averaged over the classes.",
        cell: |of| {
            Some(format!("{:.2}%", of.scorecard.distribution?.class_wise_ece * 100.0).into())
        },
    },
    Measure {
        name: "NLL",
        meaning: "Negative log likelihood of the true class. Lower is better.",
        cell: |of| (of.scorecard.distribution).map(|all| decimal(all.nll, all.nll_interval)),
    },
    Measure {
        name: "Brier",
        meaning: "The squared distance of all the probabilities from the truth. Lower is better.",
        cell: |of| (of.scorecard.distribution).map(|all| decimal(all.brier, all.brier_interval)),
    },
    Measure {
        name: "Top-label Brier",
        meaning: "The same for the one claim that the answer is right.",
        cell: |of| Some(format!("{:.3}", of.scorecard.top_label_brier).into()),
    },
    Measure {
        name: "AUROC",
        meaning: "The chance that a right answer is surer than a wrong one. Higher is better.",
        cell: |of| Some(decimal(of.scorecard.auroc?, of.scorecard.auroc_interval?)),
    },
    Measure {
        name: "AURC",
        meaning: "The area under the risk–coverage curve: the mean error as ever less sure answers are accepted.",
        cell: |of| Some(percent(of.scorecard.aurc).into()),
    },
];

/// For the probability of one of two classes.
pub(crate) const POSITIVE: [Measure; 5] = [
    Measure {
        name: "Mean",
        meaning: "",
        cell: |of| Some(percent(of.classes.positive.as_ref()?.mean_probability).into()),
    },
    Measure {
        name: "ECE",
        meaning: "",
        cell: |of| (of.classes.positive.as_ref()).map(|own| share(own.ece, own.ece_interval)),
    },
    Measure {
        name: "Noise floor",
        meaning: "",
        cell: |of| Some(floor(&of.classes.positive.as_ref()?.noise_floor)),
    },
    Measure {
        name: "Verdict",
        meaning: "",
        cell: |of| {
            Some(
                of.classes
                    .positive
                    .as_ref()?
                    .verdict
                    .brief()
                    .to_owned()
                    .into(),
            )
        },
    },
    Measure {
        name: "Brier of the class",
        meaning: "",
        cell: |of| Some(format!("{:.4}", of.classes.positive.as_ref()?.brier).into()),
    },
];

pub(crate) const DIFFERENCES: [Measure; 3] = [
    Measure {
        name: "Accuracy",
        meaning: "",
        cell: |of| change(of, |by| (by.accuracy, by.accuracy_interval)),
    },
    Measure {
        name: "ECE",
        meaning: "",
        cell: |of| change(of, |by| (by.ece, by.ece_interval)),
    },
    Measure {
        name: "Top-label Brier",
        meaning: "",
        cell: |of| change(of, |by| (by.top_label_brier, by.top_label_brier_interval)),
    },
];

pub(crate) const DIFFERENCES_MEANING: &str = "In percentage points, with 95% intervals that pair the answers row by row. One that spans 0 may be chance.";

pub(crate) fn share(value: f64, Interval { low, high }: Interval) -> Cell {
    Cell::from(percent(value)).with_aside(format!("{:.1}–{:.1}", low * 100.0, high * 100.0))
}

pub(crate) fn noise_floor(figures: &Figures) -> Cell {
    floor(&figures.headline().noise_floor)
}

fn floor(floor: &NoiseFloor) -> Cell {
    Cell::from(percent(floor.median)).with_aside(format!("up to {:.1}", floor.p95 * 100.0))
}

fn decimal(value: f64, Interval { low, high }: Interval) -> Cell {
    Cell::from(format!("{value:.3}")).with_aside(format!("{low:.3}–{high:.3}"))
}

fn change(figures: &Figures, of: fn(Difference) -> (f64, Interval)) -> Option<Cell> {
    let (value, Interval { low, high }) = of(figures.difference?);
    if [value, low, high] == [0.0; 3] {
        return Some("same".to_owned().into());
    }
    let [value, low, high] = [value, low, high].map(text::points);
    Some(Cell::from(value).with_aside(format!("{low} to {high}")))
}

/// A row for each of `figures`, and a column for each measure, unless it would be empty.
pub(crate) fn side_by_side(
    heading: &'static str,
    measures: &[Measure],
    figures: &[&Figures],
    chosen: Option<&str>,
) -> Table {
    let measures = Vec::from_iter(known(measures, figures));
    let row = |figures: &&Figures| {
        let cells = Vec::from_iter(measures.iter().map(|measure| (measure.cell)(figures)));
        cells.iter().any(Option::is_some).then(|| Row {
            title: figures.title.clone(),
            is_chosen: chosen == Some(&figures.method),
            ..Row::new(
                &figures.method,
                cells.into_iter().map(Option::unwrap_or_default),
            )
        })
    };
    let names = measures.iter().map(|measure| measure.name);
    Table {
        headings: [heading].into_iter().chain(names).collect(),
        rows: figures.iter().filter_map(row).collect(),
    }
}

/// A row for each measure that it has.
pub(crate) fn listed(figures: &Figures) -> Table {
    let row = |measure: &Measure| Some(Row::new(measure.name, [(measure.cell)(figures)?]));
    let measures = HEADLINE.iter().chain(&FURTHER);
    Table {
        headings: vec!["Figure", "Value"],
        rows: measures
            .filter(|measure| measure.name != "Verdict")
            .filter_map(row)
            .collect(),
    }
}

pub(crate) fn binnings(figures: &Figures) -> Table {
    let row = |name, all: BinnedErrors| {
        let errors = [
            all.ece,
            all.ece_debiased,
            all.ece_l2,
            all.ece_l2_debiased,
            all.mce,
        ];
        Row::new(name, errors.map(|error| percent(error).into()))
    };
    Table {
        headings: vec!["Bins", "ECE", "Debiased", "L2 ECE", "Debiased", "MCE"],
        rows: vec![
            row("Equal width", figures.headline().equal_width),
            row("Equal mass", figures.scorecard.equal_mass),
        ],
    }
}

/// Explains each measure that one of `figures` has.
pub(crate) fn glossary(figures: &[&Figures]) -> Markup {
    html! {
        h2 { "Reading the figures" }
        p { "Answers are sorted into " (figures[0].scorecard.bins) " bins by confidence. A calibrated model is right as often as it says in every bin." }
        dl.glossary {
            @for measure in known(&HEADLINE, figures).chain(known(&FURTHER, figures)) {
                div { dt { (measure.name) } dd.note { (measure.meaning) } }
            }
        }
    }
}

fn known<'a>(measures: &'a [Measure], figures: &[&Figures]) -> impl Iterator<Item = &'a Measure> {
    let is_known = |measure: &&Measure| figures.iter().any(|of| (measure.cell)(of).is_some());
    measures.iter().filter(is_known)
}
