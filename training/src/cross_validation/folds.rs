//! Deals groups of images into folds, so that no image is tested on a network that learned from its near-duplicate.

use candor_calibration::order::{FOLDS, by_class};
use candor_nets::Rows;

use crate::base::Depths;
use crate::batch_source::BatchSource;
use crate::independent::Features;

/// Some images' features, and the fold of each.
pub(super) struct Folds {
    /// For each member that has an encoder of its own, what that made of every image.
    features: Vec<Rows>,
    pub(super) labels: Vec<usize>,
    pub(super) groups: Vec<Vec<usize>>,
    /// The fold of each group. One that only trains is in none.
    folds: Vec<Option<usize>>,
}

impl Folds {
    /// Every fold gets the same mix of classes. A group counts as the class of its first image.
    pub(super) fn deal(
        features: Vec<Rows>,
        labels: Vec<usize>,
        groups: Vec<Vec<usize>>,
        only_trains: impl Fn(usize) -> bool,
    ) -> Self {
        let classes = Vec::from_iter(groups.iter().map(|group| labels[group[0]]));
        let mut folds = vec![None; groups.len()];
        let dealt = by_class(&classes)
            .into_iter()
            .filter(|&group| !only_trains(groups[group][0]));
        for (turn, group) in dealt.enumerate() {
            folds[group] = Some(turn % FOLDS);
        }
        Self {
            features,
            labels,
            groups,
            folds,
        }
    }

    /// Every image outside these folds.
    pub(super) fn without(&self, folds: &[usize]) -> Features {
        let groups = self
            .groups
            .iter()
            .zip(&self.folds)
            .filter(|(_, fold)| fold.is_none_or(|fold| !folds.contains(&fold)));
        self.select(&Vec::from_iter(
            groups.flat_map(|(group, _)| group).copied(),
        ))
    }

    /// The positions of the images that a fold is tested on. One stands for each group, since the others are no independent draws.
    pub(super) fn tested(&self, fold: usize) -> Vec<usize> {
        let groups = self
            .groups
            .iter()
            .zip(&self.folds)
            .filter(|&(_, &own)| own == Some(fold));
        groups.map(|(group, _)| group[0]).collect()
    }

    pub(super) fn select(&self, images: &[usize]) -> Features {
        let labels = Vec::from_iter(images.iter().map(|&image| self.labels[image]));
        let select = |rows: &Rows| BatchSource::of_rows(rows.select(images), &labels);
        Features {
            first: Depths::of_features(select(&self.features[0])),
            independent: self.features[1..].iter().map(select).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_is_spread_evenly_and_a_group_stays_in_one_fold() {
        let labels = [vec![1; 4], vec![0; 20]].concat();
        let groups = [vec![vec![0, 1]], (2..24).map(|image| vec![image]).collect()].concat();
        let folds = Folds::deal(vec![Rows::zeros(24, 1)], labels.clone(), groups, |_| false);
        let tested = |class| -> [usize; FOLDS] {
            std::array::from_fn(|fold| {
                folds
                    .tested(fold)
                    .iter()
                    .filter(|&&image| labels[image] == class)
                    .count()
            })
        };
        assert_eq!([tested(0), tested(1)], [[4; FOLDS], [1, 1, 1, 0, 0]]);
        assert_eq!(
            [0, 1, 4].map(|fold| folds.without(&[fold]).first.features.labels().len()),
            [18, 19, 20]
        );
    }

    #[test]
    fn a_doubtful_image_trains_every_fold_and_tests_none() {
        let groups = (0..12).map(|image| vec![image]).collect();
        let folds = Folds::deal(vec![Rows::zeros(12, 1)], vec![0; 12], groups, |image| {
            image < 2
        });
        for fold in 0..FOLDS {
            assert_eq!(folds.tested(fold), [2 + fold, 7 + fold]);
            assert_eq!(folds.without(&[fold]).first.features.labels().len(), 10);
        }
    }
}
