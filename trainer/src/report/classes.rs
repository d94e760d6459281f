//! How a model did on each class, and which classes it confuses.

use std::collections::BTreeMap;

use candor_calibration::interval::Interval;
use candor_calibration::text::{count, percent};
use candor_report::section::Section;
use maud::{Markup, html};
use serde::Serialize;

use super::measures::share;
use candor_report::table::{Cell, Row, Table};

/// With more classes, a matrix cannot be read, and a terminal lists none.
pub(crate) const MOST_SHOWN: usize = 30;

/// One image's true class, its answer, and whether that was accepted.
#[derive(Clone, Copy)]
pub(crate) struct Marked {
    pub(crate) label: usize,
    pub(crate) answer: usize,
    pub(crate) is_accepted: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct ClassResult {
    class: String,
    images: usize,
    right: usize,
    /// How many images of any class were given this one.
    answers: usize,
    accepted: usize,
    accepted_mistakes: usize,
    /// This class's row of the confusion matrix, without its zeros.
    answered_as: BTreeMap<String, usize>,
}

#[derive(Serialize)]
pub(crate) struct ClassResults(Vec<ClassResult>);

impl ClassResults {
    pub(crate) fn new(classes: &[String], images: impl IntoIterator<Item = Marked>) -> Self {
        let blank = |class: &String| ClassResult {
            class: class.clone(),
            ..ClassResult::default()
        };
        let mut results = Vec::from_iter(classes.iter().map(blank));
        for Marked {
            label,
            answer,
            is_accepted,
        } in images
        {
            results[answer].answers += 1;
            let own = &mut results[label];
            own.images += 1;
            own.right += usize::from(answer == label);
            own.accepted += usize::from(is_accepted);
            own.accepted_mistakes += usize::from(is_accepted && answer != label);
            *own.answered_as.entry(classes[answer].clone()).or_default() += 1;
        }
        Self(results)
    }

    pub(crate) fn section(&self) -> Section {
        let headings = vec![
            "Class",
            "Images",
            "Recall",
            "Precision",
            "Accepted",
            "Accepted but wrong",
            "Most often taken for",
        ];
        let rows = self
            .0
            .iter()
            .filter(|class| class.images + class.answers > 0);
        let mut table = Table {
            headings,
            rows: rows.map(ClassResult::row).collect(),
        };
        // The two columns about accepted answers would hold only zeros.
        if self.0.iter().all(|class| class.accepted == 0) {
            table.headings.drain(4..6);
            for row in &mut table.rows {
                row.cells.drain(3..5);
            }
        }
        let meaning = "Recall is the share of a class's images that are named rightly. Precision is the share of right answers among those that name it.";
        Section::new("Each class", table, &[meaning.to_owned()])
    }

    pub(crate) fn confusion_matrix(&self) -> Option<Markup> {
        let cell = |truth: &ClassResult, answer: &ClassResult| {
            let images = truth.answered_as.get(&answer.class).copied().unwrap_or(0);
            // The root lets a few mistakes show beside a full diagonal.
            let heat = (images as f64 / truth.images.max(1) as f64).sqrt();
            html! { td.right[truth.class == answer.class].none[images == 0] style={ "--heat: " (format!("{heat:.2}")) } { (count(images)) } }
        };
        (self.0.len() <= MOST_SHOWN).then(|| html! {
            section.card.wide[self.0.len() > 12] {
                h2 { "Confusion matrix" }
                p.note { "A row is a true class, and a column an answer." }
                div.confusion {
                    (candor_report::table::scrolling(
                        &html! { tr { td {} @for answer in &self.0 { th scope="col" { span title=(answer.class) { (answer.class) } } } } },
                        &html! {
                            @for truth in self.0.iter().filter(|class| class.images > 0) {
                                tr { th scope="row" { span title=(truth.class) { (truth.class) } } @for answer in &self.0 { (cell(truth, answer)) } }
                            }
                        },
                    ))
                }
            }
        })
    }
}

impl ClassResult {
    fn row(&self) -> Row {
        let of = |all: usize| match all {
            0 => Cell::default(),
            _ => share(
                self.right as f64 / all as f64,
                Interval::of_share(self.right as u64, all as u64),
            ),
        };
        let others = self
            .answered_as
            .iter()
            .filter(|&(class, _)| *class != self.class);
        let commonest = others.rev().max_by_key(|&(_, images)| images);
        let accepted =
            (self.images > 0).then(|| percent(self.accepted as f64 / self.images as f64));
        let cells = [
            count(self.images).into(),
            of(self.images),
            of(self.answers),
            accepted.unwrap_or_default().into(),
            format!(
                "{} of {}",
                count(self.accepted_mistakes),
                count(self.accepted)
            )
            .into(),
            commonest.map_or(Cell::default(), |(class, &images)| {
                Cell::from(class.clone()).with_aside(count(images))
            }),
        ];
        Row::new(&self.class, cells)
    }
}
