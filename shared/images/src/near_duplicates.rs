//! Tells copies and repeated shots of one scene from different pictures, with no network. [`join_objects`] goes further, with one's features.

mod groups;
mod objects;

use std::array::from_fn;

use image::{RgbImage, imageops};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

pub use groups::{Groups, Subject};
pub use objects::join_objects;

/// Likenesses from here up are the same picture, perhaps saved again, scaled or brightened.
pub const COPY: f32 = 0.9;
/// Two pictures of this likeness or more mostly show the same scene from about the same place.
pub const REPEATED_SHOT: f32 = 0.65;

const SIDE: usize = 32;
/// The outermost pixels have no slope.
const INNER: usize = SIDE - 2;
const COARSE_SIDE: usize = 8;
const COARSE: usize = COARSE_SIDE * COARSE_SIDE;
/// How far a camera may have moved, in a sketch's pixels.
const MAX_SHIFT: usize = 3;

const NEIGHBOURS: usize = 8;
/// So many pictures are all compared with one another. More are halved first, in several ways.
const MAX_LEAF: usize = 3000;
const TREES: usize = 3;

/// A SHA-256 of a picture's pixels.
pub type Hash = [u8; 32];

/// Of the pixels as they were decoded, whatever the file's name or format.
pub fn hash_of(pixels: &RgbImage) -> Hash {
    let hash = Sha256::new_with_prefix(pixels.width().to_le_bytes());
    hash.chain_update(pixels.as_raw()).finalize().into()
}

/// What is kept of a picture to compare it by.
pub struct Sketch {
    /// Its light and dark areas, with a mean of 0 and a length of 1.
    coarse: [f32; COARSE],
    /// The slopes of its brightness, across and down.
    edges: [[[i8; INNER]; INNER]; 2],
}

impl Sketch {
    /// How many bytes `to_bytes` gives.
    pub const BYTES: usize = 4 * COARSE + 2 * INNER * INNER;

    /// Its stored form, of [`Self::BYTES`] bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let edges = self
            .edges
            .as_flattened()
            .as_flattened()
            .iter()
            .map(|slope| slope.cast_unsigned());
        self.coarse
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .chain(edges)
            .collect()
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let (coarse, edges) = bytes.split_at(4 * COARSE);
        let slope =
            |plane: usize, y: usize, x: usize| edges[(plane * INNER + y) * INNER + x].cast_signed();
        Self {
            coarse: from_fn(|at| f32::from_le_bytes(coarse.as_chunks().0[at])),
            edges: from_fn(|plane| from_fn(|y| from_fn(|x| slope(plane, y, x)))),
        }
    }

    /// Sketches a picture of any size.
    pub fn of(picture: &RgbImage) -> Self {
        let grey = imageops::grayscale(&imageops::thumbnail(picture, SIDE as u32, SIDE as u32));
        let at = |x: usize, y: usize| f32::from(grey[(x as u32, y as u32)][0]);
        let mut coarse = [0.0; COARSE];
        let block = SIDE / COARSE_SIDE;
        for (x, y) in (0..SIDE * SIDE).map(|pixel| (pixel % SIDE, pixel / SIDE)) {
            coarse[y / block * COARSE_SIDE + x / block] += at(x, y);
        }
        centre(&mut coarse);
        let length = dot(&coarse, &coarse).sqrt().max(1.0);
        let edges = [(1, 0), (0, 1)].map(|(dx, dy)| {
            // The root keeps one strong outline from outweighing all else.
            let mut slopes: [[f32; INNER]; INNER] = from_fn(|y| {
                from_fn(|x| at(x + 1 + dx, y + 1 + dy) - at(x + 1 - dx, y + 1 - dy))
                    .map(|slope| slope.signum() * slope.abs().sqrt())
            });
            centre(slopes.as_flattened_mut());
            slopes.map(|row| row.map(|slope| (slope * 7.0).round() as i8))
        });
        Self {
            coarse: coarse.map(|value| value / length),
            edges,
        }
    }

    /// The correlation of their edges at the best shift, up to 1. A blank picture is like no other.
    pub fn likeness(&self, other: &Self) -> f32 {
        let starts = || {
            (0..=2 * MAX_SHIFT).map(|step| {
                [
                    step.saturating_sub(MAX_SHIFT),
                    MAX_SHIFT.saturating_sub(step),
                ]
            })
        };
        let shifts = starts().flat_map(|x| starts().map(move |y| (x, y)));
        let correlation = |(x, y): ([usize; 2], [usize; 2])| {
            let [mut both, mut ours, mut theirs] = [0_i32; 3];
            for (a, b) in self.edges.iter().zip(&other.edges) {
                for (a, b) in a[y[0]..].iter().zip(&b[y[1]..]) {
                    for (&a, &b) in a[x[0]..].iter().zip(&b[x[1]..]) {
                        let (a, b) = (i32::from(a), i32::from(b));
                        (both, ours, theirs) = (both + a * b, ours + a * a, theirs + b * b);
                    }
                }
            }
            both as f32 / (ours as f32 * theirs as f32).sqrt().max(1.0)
        };
        shifts.map(correlation).fold(0.0, f32::max)
    }
}

/// The pairs that are worth a `likeness`, each once: every picture with the few that look most like it from afar.
pub fn likely_pairs(sketches: &[&Sketch]) -> Vec<[usize; 2]> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut all = Vec::from_iter(0..sketches.len());
    // The trees share one list for each picture, so that more trees do not mean more pairs.
    let mut nearest = vec![[NO_NEIGHBOUR; NEIGHBOURS]; sketches.len()];
    for _ in 0..if all.len() > MAX_LEAF { TREES } else { 1 } {
        find_neighbours(sketches, &mut all, &mut random, &mut nearest);
    }
    let pairs = nearest.iter().enumerate().flat_map(|(image, neighbours)| {
        let found = neighbours
            .iter()
            .filter(|&&neighbour| neighbour != NO_NEIGHBOUR);
        found.map(move |&(_, other)| [image.min(other), image.max(other)])
    });
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// The most similar other pictures so far, each with its coarse similarity, the least similar first.
type Neighbours = [(f32, usize); NEIGHBOURS];
const NO_NEIGHBOUR: (f32, usize) = (f32::NEG_INFINITY, 0);

/// A random projection tree, which keeps the time near to linear.
fn find_neighbours(
    sketches: &[&Sketch],
    part: &mut [usize],
    random: &mut ChaCha8Rng,
    nearest: &mut [Neighbours],
) {
    if part.len() > MAX_LEAF {
        let direction = from_fn(|_| random.random_range(-1.0..1.0));
        part.sort_by_cached_key(|&image| (dot(&sketches[image].coarse, &direction) * 1e6) as i32);
        let (low, high) = part.split_at_mut(part.len() / 2);
        find_neighbours(sketches, low, random, nearest);
        return find_neighbours(sketches, high, random, nearest);
    }
    let coarse = Vec::from_iter(part.iter().map(|&image| sketches[image].coarse));
    for (at, (&image, own)) in part.iter().zip(&coarse).enumerate() {
        for (&other, its) in part[..at].iter().zip(&coarse) {
            let similarity = dot(own, its);
            offer(&mut nearest[image], similarity, other);
            offer(&mut nearest[other], similarity, image);
        }
    }
}

fn offer(neighbours: &mut Neighbours, similarity: f32, other: usize) {
    if similarity > neighbours[0].0 && !neighbours.contains(&(similarity, other)) {
        neighbours[0] = (similarity, other);
        neighbours.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
}

fn centre(values: &mut [f32]) {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
}

fn dot(a: &[f32; COARSE], b: &[f32; COARSE]) -> f32 {
    let lanes = |values: &[f32; 8]| wide::f32x8::from(*values);
    let chunks = a.as_chunks().0.iter().zip(b.as_chunks().0);
    let sums = chunks.fold(wide::f32x8::ZERO, |sums, (a, b)| sums + lanes(a) * lanes(b));
    sums.to_array().iter().sum()
}
