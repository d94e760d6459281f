//! A rough accuracy while Teach is still reading: each shot is given the class whose other shots' mean is nearest to it.

use candor_protocol::teaching::FEWEST_SHOTS;

use crate::collection::Collection;

/// The page computes this between frames, so it looks at no more shots of a class than this.
const MOST_SHOTS: usize = 50;
const PHOTOS_BETWEEN_LOOKS: usize = 20;

/// How many shots such a classifier gets right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FirstLook {
    pub right: usize,
    pub shots: usize,
}

impl FirstLook {
    /// Whether to look again, now that so many photos have been read. Looks become rarer as they take longer.
    pub fn is_due(photos: usize) -> bool {
        let looks = photos / PHOTOS_BETWEEN_LOOKS;
        photos.is_multiple_of(PHOTOS_BETWEEN_LOOKS) && (looks <= 10 || looks.is_power_of_two())
    }

    /// Counts the photos that have this encoder's features. There is none until two classes have enough of them.
    pub fn of(collection: &Collection, encoder: &str) -> Option<Self> {
        let classes = collection.classes.iter().map(|class| {
            let shots = collection.shots(class.id).into_iter();
            let own = shots
                .filter(|shot| shot.first.backbone == encoder)
                .take(MOST_SHOTS);
            Vec::from_iter(own.map(|shot| shot.first.sample.feature_values()))
        });
        Self::of_features(&Vec::from_iter(
            classes.filter(|shots| shots.len() >= FEWEST_SHOTS),
        ))
    }

    /// `classes` holds the features of each class's shots.
    pub fn of_features(classes: &[Vec<Vec<f32>>]) -> Option<Self> {
        let means = Vec::from_iter(classes.iter().map(|shots| mean(shots)));
        let mut look = Self { right: 0, shots: 0 };
        for (class, shots) in classes.iter().enumerate() {
            // Leaving a shot out of its class's mean moves that mean away from it by this factor.
            let left_out = shots.len() as f32 / (shots.len() - 1) as f32;
            for shot in shots {
                let own = left_out * distance(shot, &means[class]);
                let mut others = means
                    .iter()
                    .enumerate()
                    .filter(|&(other, _)| other != class);
                look.right += usize::from(others.all(|(_, mean)| own < distance(shot, mean)));
                look.shots += 1;
            }
        }
        (classes.len() >= 2).then_some(look)
    }
}

fn mean(rows: &[Vec<f32>]) -> Vec<f32> {
    let mut mean = vec![0.0; rows[0].len()];
    for row in rows {
        (mean.iter_mut().zip(row)).for_each(|(mean, value)| *mean += value / rows.len() as f32);
    }
    mean
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - b).powi(2))
        .sum::<f32>()
        .sqrt()
}
