//! What the classes' own probabilities and conformal sets did, in sentences and a table.

use candor_calibration::conformal::{ClassCoverage, SetKind, SetReport};
use candor_calibration::metrics::{
    ClassFigures, ClassGap, ClassVerdict, Headline, PositiveClass, Verdict,
};
use candor_calibration::text::{count, percent, percent_range, some_of};

use crate::sentences;
use crate::table::{Cell, Row, Table};

/// A longer table of coverage keeps only the least covered classes.
const MOST_CLASSES: usize = 12;

/// The verdict on the answers' confidence, and then any on the probabilities of more than two classes.
pub fn verdict(headline: &Headline, classes: &ClassFigures) -> Vec<String> {
    let of_classes = classes
        .miscalibrated_classes
        .as_deref()
        .filter(|_| classes.positive.is_none())
        .and_then(gaps);
    match headline.verdict {
        Verdict::NotDistinguishable if are_off(classes) => {
            let contrast = format!(
                "Its answers' confidence is within noise, with an ECE of {}, but a class's probability is not calibrated.",
                percent(headline.equal_width.ece)
            );
            [contrast].into_iter().chain(of_classes).collect()
        }
        _ => [sentences::verdict(headline)]
            .into_iter()
            .chain(of_classes)
            .collect(),
    }
}

/// Whether some class's probability is further off than chance explains.
pub fn are_off(classes: &ClassFigures) -> bool {
    match &classes.positive {
        Some(positive) => positive.verdict != ClassVerdict::NotDistinguishable,
        None => classes
            .miscalibrated_classes
            .iter()
            .flatten()
            .next()
            .is_some(),
    }
}

/// The verdict on one of two classes' probability, and the figures that it follows from.
pub fn positive_verdict(positive: &PositiveClass) -> String {
    let finding = match positive.verdict {
        ClassVerdict::TooHigh => "is too high",
        ClassVerdict::TooLow => "is too low",
        ClassVerdict::Mixed => "is too high in some rows, and too low in others",
        ClassVerdict::NotDistinguishable => "is off by no more than chance can explain",
    };
    format!(
        "The probability of “{}” {finding}. It averages {}, and {} of the rows are of that class. Its average gap (ECE) is {}, and chance alone gives up to {}.",
        positive.class,
        percent(positive.mean_probability),
        percent(positive.share),
        percent(positive.ece),
        percent(positive.noise_floor.p95)
    )
}

/// Names the classes whose probability is off, and shows the clearest case.
pub fn gaps(gaps: &[ClassGap]) -> Option<String> {
    let worst = gaps.first()?;
    Some(format!(
        "The probability of {} is further off than chance explains. In {} rows the model gave “{}” {} on average, and {} of them were of that class.",
        some_of(&Vec::from_iter(
            gaps.iter().map(|gap| format!("“{}”", gap.class))
        )),
        count(worst.rows),
        worst.class,
        percent(worst.mean_probability),
        percent(worst.share)
    ))
}

/// What conformal sets did, and what they promise.
pub fn sets(report: &SetReport) -> Vec<String> {
    let promise = match report.kind {
        SetKind::ByClass => "The coverage is promised for each class",
        SetKind::Plain | SetKind::Adaptive => {
            "The coverage is promised for all rows together, and not for each class"
        }
    };
    let shown = (report.by_class.len() > MOST_CLASSES).then(|| {
        format!(
            "The table has the {MOST_CLASSES} least covered of {} classes.",
            count(report.by_class.len())
        )
    });
    let words = [
        sentences::coverage(
            report.coverage,
            report.covered,
            report.expected,
            report.mean_size,
            report.empty,
        ),
        format!(
            "{promise}, on average over draws of the certify rows, and only for rows that are drawn as those were."
        ),
    ];
    let is_short = |own: &&ClassCoverage| {
        report.kind != SetKind::ByClass && own.covered_interval.high < report.coverage.get()
    };
    let advice = report.by_class.iter().find(is_short).map(|own| {
        format!(
            "They cover only {} of “{}”. Sets of the kind by-class cover each class.",
            percent(own.covered),
            own.class
        )
    });
    words.into_iter().chain(advice).chain(shown).collect()
}

/// The sets' coverage for each true class, from the least covered.
pub fn coverage_table(report: &SetReport) -> Table {
    let row = |own: &ClassCoverage| {
        let covered = Cell::share(own.covered).with_aside(percent_range(own.covered_interval));
        Row::new(
            &own.class,
            [
                Cell::count(own.rows),
                covered,
                format!("{:.2}", own.mean_size).into(),
            ],
        )
    };
    Table {
        headings: vec!["True class", "Rows", "Covered", "Mean size"],
        rows: report.by_class.iter().take(MOST_CLASSES).map(row).collect(),
    }
}
