//! Many images' scores in one block, for trying other temperatures and other averages while a slider moves.

use std::ops::Add;

use wide::f32x4;

use crate::calibrators::Temperature;
use crate::exponential::exp_of_gap;
use crate::probability::{Answer, Fraction, first_largest};

/// One network's logits for every image, laid out to be scored anew within a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct LogitTable {
    classes: usize,
    /// Each logit less its row's largest.
    gaps: Vec<f32>,
    answers: Vec<usize>,
}

/// One network's probabilities for every image.
#[derive(Clone, Debug, PartialEq)]
pub struct ProbabilityTable {
    classes: usize,
    values: Vec<f32>,
}

impl LogitTable {
    /// `values` holds one row of finite logits after another.
    pub fn new(mut values: Vec<f32>, classes: usize) -> Self {
        let mut answers = Vec::new();
        for row in values.chunks_mut(classes) {
            let class = first_largest(row.iter());
            let largest = row[class];
            row.iter_mut().for_each(|logit| *logit -= largest);
            answers.push(class);
        }
        Self {
            classes,
            gaps: values,
            answers,
        }
    }

    /// The answers for the first `images` images.
    pub fn at(&self, temperature: Temperature, images: usize) -> Vec<Answer> {
        let inverse = (1.0 / temperature.get()) as f32;
        let answer = |(row, &class): (&[f32], &usize)| {
            let confidence = Fraction::clamped(1.0 / f64::from(total_weight(row, inverse)));
            Answer { class, confidence }
        };
        let rows = self.gaps.chunks(self.classes).zip(&self.answers);
        rows.take(images).map(answer).collect()
    }

    /// The probabilities of these logits.
    pub fn softmax(&self) -> ProbabilityTable {
        let mut values = Vec::from_iter(self.gaps.iter().map(|gap| gap.exp()));
        for row in values.chunks_mut(self.classes) {
            let total: f32 = row.iter().sum();
            row.iter_mut().for_each(|weight| *weight /= total);
        }
        let classes = self.classes;
        ProbabilityTable { classes, values }
    }
}

/// Softmax's denominator. Four at a time, since one move of a slider can need a million of these powers.
fn total_weight(gaps: &[f32], inverse_temperature: f32) -> f32 {
    let (fours, rest) = gaps.as_chunks();
    let weights = |&four: &[f32; 4]| exp_of_gap(f32x4::from_array(four) * inverse_temperature);
    let rest = rest.iter().map(|gap| (gap * inverse_temperature).exp());
    let fours = fours.iter().map(weights).fold(f32x4::ZERO, f32x4::add);
    fours.reduce_add() + rest.sum::<f32>()
}

impl ProbabilityTable {
    /// The answers of the mean of one or more tables, for the first `images` images.
    pub fn average(tables: &[&Self], images: usize) -> Vec<Answer> {
        let classes = tables[0].classes;
        let mut sums = vec![0.0_f32; classes];
        let answer = |image: usize| {
            sums.fill(0.0);
            for table in tables {
                let row = &table.values[image * classes..][..classes];
                sums.iter_mut().zip(row).for_each(|(sum, p)| *sum += p);
            }
            let class = first_largest(sums.iter());
            let confidence = Fraction::clamped(f64::from(sums[class]) / tables.len() as f64);
            Answer { class, confidence }
        };
        (0..images).map(answer).collect()
    }
}
