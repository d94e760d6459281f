//! Finds one object seen from several sides, by the cosine distance between DINOv2's features of two photos.

use std::collections::BTreeMap;

use disjoint::DisjointSet;
use wide::f32x8;

/// Nearer photos mostly show the same object.
const SAME_OBJECT: f32 = 0.1;
/// Where all photos of a class are alike, as from a fixed camera, a pair must be nearer than this share of its usual distance.
const STANDING_OUT: f32 = 0.25;
/// A group may grow to one in so many photos of its class, since chains of look-alikes are no single object.
const LARGEST_SHARE: usize = 10;
const ALWAYS_WHOLE: usize = 3;

/// Joins the photos of one object, and gives every group of two or more. It compares all pairs within each class.
///
/// `groups` are those that are known already, and stay whole.
pub fn join_objects(
    features: &[&[f32]],
    labels: &[usize],
    groups: &[Vec<usize>],
) -> Vec<Vec<usize>> {
    let (mut sets, mut sizes) = (DisjointSet::with_len(labels.len()), vec![1; labels.len()]);
    let mut join = |[a, b]: [usize; 2], most: usize| {
        let size = sizes[sets.root_of(a)] + sizes[sets.root_of(b)];
        if size <= most && sets.join(a, b) {
            sizes[sets.root_of(a)] = size;
        }
    };
    for pair in groups.iter().flat_map(|group| group.windows(2)) {
        join([pair[0], pair[1]], usize::MAX);
    }
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for (image, label) in labels.iter().enumerate() {
        classes.entry(label).or_default().push(image);
    }
    for images in classes.values() {
        let own = Vec::from_iter(images.iter().map(|&image| unit(features[image])));
        for pair in near_pairs(&own) {
            join(
                pair.map(|at| images[at]),
                ALWAYS_WHOLE.max(images.len() / LARGEST_SHARE),
            );
        }
    }
    let groups = sets.sets().into_iter();
    groups.filter(|group| group.len() > 1).collect()
}

/// The pairs that stand out as near, from the nearest on.
fn near_pairs(features: &[Vec<f32x8>]) -> Vec<[usize; 2]> {
    let (mut near, mut total) = (Vec::new(), 0.0);
    for (a, own) in features.iter().enumerate() {
        for (b, other) in features[..a].iter().enumerate() {
            let distance = 1.0 - dot(own, other);
            total += f64::from(distance);
            near.extend((distance < SAME_OBJECT).then_some((distance, [b, a])));
        }
    }
    let mean = total / (features.len() * (features.len() - 1) / 2) as f64;
    near.retain(|&(distance, _)| distance < STANDING_OUT * mean as f32);
    near.sort_by(|a, b| a.0.total_cmp(&b.0));
    near.into_iter().map(|(_, pair)| pair).collect()
}

fn unit(features: &[f32]) -> Vec<f32x8> {
    let lanes = |part: &[f32]| {
        f32x8::from_array(std::array::from_fn(|lane| {
            part.get(lane).copied().unwrap_or(0.0)
        }))
    };
    let lanes = Vec::from_iter(features.chunks(8).map(lanes));
    let length = dot(&lanes, &lanes).sqrt();
    lanes.into_iter().map(|part| part / length).collect()
}

fn dot(a: &[f32x8], b: &[f32x8]) -> f32 {
    let products = a.iter().zip(b).map(|(&a, &b)| a * b);
    products.sum::<f32x8>().reduce_add()
}
