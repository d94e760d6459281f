//! What training asks of its caller: somewhere to keep finished work, and someone to tell of its progress.

use std::any::Any;
use std::collections::BTreeMap;

use anyhow::Result;
use candor_bundle::integrity::Checksum;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::calibrators::FitWarning;
use candor_calibration::probability::Answer;
use candor_images::near_duplicates::Hash;
use candor_nets::{Checkpoint, Rows};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// The caller's cache and its listener.
#[derive(Clone, Copy)]
pub struct Hooks<'a> {
    /// Without a cache, nothing is saved and features stay in memory.
    pub cache: Option<&'a dyn Cache>,
    pub progress: &'a dyn Fn(Event),
}

/// Something that has just happened in training. Tasks follow one another, and never overlap.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A task of `total` units begins, of which an earlier run has `done` some.
    Started {
        task: &'a str,
        done: usize,
        total: usize,
    },
    /// So many more units of the task are done.
    Advanced(usize),
    /// One more batch of a fit is done.
    Step {
        epoch: usize,
        loss: f32,
    },
    Finished,
    /// The cache holds this fit's result.
    Reused {
        task: &'a str,
    },
    /// This fit goes on from a checkpoint.
    Resumed {
        task: &'a str,
        epoch: usize,
    },
    /// A network is ready, whether it was fitted or reused.
    NetworkReady,
    /// Of some `images`, so many had to pass the frozen layers. The cache had the features of the others.
    Encoded {
        computed: usize,
        images: usize,
    },
    /// A later member's training images have only `found` of the classes.
    ClassesMissing {
        member: &'a str,
        found: usize,
        classes: usize,
    },
    /// The calibrators had too little to learn from.
    LittleToCalibrateOn {
        warning: FitWarning,
        answers: usize,
        mistakes: usize,
    },
    /// Cross-validation has done this `share` of its work. Rounds count from 0, and the last trains the model that is kept.
    Round {
        round: usize,
        share: f64,
    },
    /// The first member's loss after each epoch, as a mean over the folds so far.
    FoldLosses {
        training: &'a [f32],
        held_out: &'a [f32],
    },
    /// The test answers of the folds so far.
    FoldTested(&'a TestPredictions),
}

/// Keeps results between runs. An entry has a name, and may forget its result for one key when it gets another.
pub trait Cache {
    /// Waits until no other process works on this result, and keeps the others waiting while what it gives is held.
    /// Training claims a result before it looks for it, and holds one claim at a time.
    fn claim(&self, entry: &str, key: &Key) -> Result<Box<dyn Any>>;

    fn read(&self, entry: &str, key: &Key) -> Option<Saved>;

    fn write(&self, entry: &str, key: &Key, result: &Saved) -> Result<()>;

    /// The rows that are kept under this entry. There are none at first, or if it had another key.
    fn rows(&self, entry: &str, key: &Key) -> Result<Box<dyn RowStore>>;
}

/// Holds what some frozen layers made of each image, so that a new image costs one forward pass.
pub trait RowStore {
    /// How many numbers each row has, once there is one.
    fn width(&self) -> Option<usize>;

    /// The position of a row, if the store has it.
    fn find(&self, id: RowId) -> Option<usize>;

    /// Adds one row for each of `ids`.
    fn add(&mut self, ids: &[RowId], rows: &Rows) -> Result<()>;

    /// Copies the bytes of the row at a position that `find` gave.
    fn read(&self, position: usize, row: &mut [u8]) -> Result<()>;
}

/// Names one view of one image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowId {
    /// The hash of the image's pixels.
    pub image: Hash,
    /// View 0 is the image as it is. The others are augmented.
    pub view: u32,
}

/// The hash of everything that a result depends on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Key(String);

impl Key {
    /// The key of some settings.
    pub fn of(inputs: &impl Serialize) -> Self {
        Self::of_bytes(&serde_json::to_vec(inputs).expect("inputs are plain data"))
    }

    /// The key of a file's contents.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Checksum::of(bytes).sha256)
    }

    /// The hash in hexadecimal, which always has the same length.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// A result for a cache to serialise. Only training can look inside.
#[derive(Serialize, Deserialize)]
pub struct Saved(pub(crate) Work);

#[derive(Serialize, Deserialize)]
pub(crate) enum Work {
    FitUnderway(Box<Checkpoint>, Snapshots),
    FitFinished(FinishedFit),
    Answers(Vec<Answer>),
}

/// A network's weights after some of its epochs.
pub(crate) type Snapshots = BTreeMap<usize, ByteBuf>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FinishedFit {
    pub(crate) weights: ByteBuf,
    pub(crate) losses: Vec<f32>,
    pub(crate) snapshots: Snapshots,
}

impl Hooks<'_> {
    pub(crate) fn tell(self, event: Event) {
        (self.progress)(event);
    }

    pub(crate) fn start(self, task: &str, total: usize) {
        self.tell(Event::Started {
            task,
            done: 0,
            total,
        });
    }
}
