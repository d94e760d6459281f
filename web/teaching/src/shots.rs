//! Sorts photos into shots: those that are too alike to test one another.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use candor_calibration::classes::class_sizes;
use candor_images::decode::decode;
use candor_images::near_duplicates::{Groups, Hash, Sketch, Subject};
use candor_protocol::teaching::{Course, FEWEST_SHOTS, LabelledSample};
use candor_training::Pool;

/// The photos of the classes that have enough, in an order that depends only on their pixels.
pub(crate) struct Shots {
    pub(crate) classes: Vec<String>,
    pub(crate) photos: Vec<Photo>,
    /// The positions of each shot's photos.
    pub(crate) shots: Vec<Vec<usize>>,
    /// How many pairs of photos show the same picture under two labels.
    pub(crate) conflicts: usize,
    /// The classes of which too many photos look alike to be one shot.
    pub(crate) crowded: Vec<String>,
    pub(crate) has_bursts: bool,
}

pub(crate) struct Photo {
    pub(crate) hash: Hash,
    pub(crate) label: usize,
    pub(crate) features: Vec<f32>,
    pub(crate) picture: Vec<u8>,
    is_doubtful: bool,
}

impl Shots {
    /// Also gives the classes that are left out, each with its number of shots.
    pub(crate) fn gather(course: Course, features: usize) -> Result<(Self, Vec<(String, usize)>)> {
        let Course {
            classes,
            mut photos,
            ..
        } = course;
        let fits = |photo: &LabelledSample| {
            photo.label < classes.len() && photo.sample.features.len() == 4 * features
        };
        ensure!(photos.iter().all(fits), "a stored photo is damaged");
        photos.sort_by_key(|photo| (photo.is_doubtful, photo.sample.hash, photo.label));
        let groups = alike(&photos, classes.len())?;
        let shots = shots(&photos, &groups);
        let tested = shots
            .iter()
            .map(|shot| &photos[shot[0]])
            .filter(|photo| !photo.is_doubtful);
        let labels = tested.map(|photo| photo.label);
        let counts = class_sizes(labels, classes.len());
        let kept =
            Vec::from_iter((0..classes.len()).filter(|&class| counts[class] >= FEWEST_SHOTS));
        let new_label = |photo: usize| kept.binary_search(&photos[photo].label).ok();

        let shots = shots.iter().map(|shot| {
            Vec::from_iter(
                shot.iter()
                    .filter_map(|&photo| Some((photo, new_label(photo)?))),
            )
        });
        let shots = Vec::from_iter(shots.filter(|shot| !shot.is_empty()));
        let mut data = Self {
            classes: kept.iter().map(|&class| classes[class].clone()).collect(),
            photos: Vec::new(),
            shots: Vec::new(),
            has_bursts: photos.iter().any(|photo| photo.burst.is_some()),
            conflicts: groups.conflicts.len(),
            crowded: groups
                .crowded
                .iter()
                .map(|&class| classes[class].clone())
                .collect(),
        };
        for shot in shots {
            data.shots
                .push((data.photos.len()..).take(shot.len()).collect());
            for (photo, label) in shot {
                let LabelledSample {
                    sample,
                    is_doubtful,
                    ..
                } = &mut photos[photo];
                data.photos.push(Photo {
                    is_doubtful: *is_doubtful,
                    hash: sample.hash,
                    label,
                    features: sample.feature_values(),
                    picture: std::mem::take(&mut sample.picture),
                });
            }
        }
        let too_small = classes
            .into_iter()
            .zip(counts)
            .filter(|&(_, count)| count < FEWEST_SHOTS);
        Ok((data, too_small.collect()))
    }

    /// There must be photos.
    pub(crate) fn pool(&self) -> Pool {
        Pool::Features {
            rows: self.photos.iter().map(|photo| &photo.features).collect(),
            labels: self.photos.iter().map(|photo| photo.label).collect(),
            groups: self.shots.clone(),
            only_trains: self.photos.iter().map(|photo| photo.is_doubtful).collect(),
        }
    }
}

/// A webcam's bursts all show one room, so only files are compared by their looks.
fn alike(photos: &[LabelledSample], classes: usize) -> Result<Groups> {
    let sketch = |photo: &LabelledSample| {
        let picture = photo.burst.is_none().then(|| decode(&photo.sample.picture));
        Ok(picture.transpose()?.as_ref().map(Sketch::of))
    };
    let sketches: Vec<_> = photos.iter().map(sketch).collect::<Result<_>>()?;
    let subjects = Vec::from_iter(photos.iter().zip(&sketches).map(|(photo, sketch)| Subject {
        hash: photo.sample.hash,
        label: photo.label,
        sketch: sketch.as_ref(),
    }));
    Ok(Groups::find(&subjects, classes, |pairs| {
        pairs.iter().map(|[a, b]| a.likeness(b)).collect()
    }))
}

/// Each shot's photos.
fn shots(photos: &[LabelledSample], groups: &Groups) -> Vec<Vec<usize>> {
    let mut sets = disjoint::DisjointSet::with_len(photos.len());
    for pair in groups.members.iter().flat_map(|group| group.windows(2)) {
        sets.join(pair[0], pair[1]);
    }
    let mut firsts = HashMap::new();
    for (position, photo) in photos.iter().enumerate() {
        if let Some(burst) = photo.burst {
            sets.join(*firsts.entry(burst).or_insert(position), position);
        }
    }
    sets.sets()
}
