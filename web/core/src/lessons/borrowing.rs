//! Which of a run's test pictures to teach with, for a visitor who has no photos at hand.

use crate::record::Record;
use candor_calibration::order::sort;

const CLASSES: usize = 3;
const PICTURES_OF_EACH: usize = 30;

/// The first few pictures of the classes that the run gets wrong most often. Easy ones would leave nothing to mend.
pub fn hard_classes(record: &Record) -> Vec<(usize, Vec<usize>)> {
    let mut mistakes = vec![0; record.classes.len()];
    for (answer, &label) in record.methods[0].answers.iter().zip(&record.labels) {
        mistakes[label] += usize::from(answer.class != label);
    }
    let mut classes = Vec::from_iter(0..mistakes.len());
    sort(&mut classes, |&a, &b| mistakes[b].cmp(&mistakes[a]));
    let with_pictures = |class| {
        let own = (0..record.pictures).filter(|&image| record.labels[image] == class);
        Some((class, Vec::from_iter(own.take(PICTURES_OF_EACH)))).filter(|(_, own)| !own.is_empty())
    };
    classes
        .into_iter()
        .filter_map(with_pictures)
        .take(CLASSES)
        .collect()
}
