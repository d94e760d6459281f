//! Trains a model: labelled images or their features go in, and a bundle comes out.
//!
//! The trainer and the page's Teach both call [`train`]. This crate touches no file, terminal or page.
//! Its caller may give it a cache, and hears of its progress, through [`Hooks`].
//!
//! ```text
//! images → encoder → features → classifier → calibrators → decision rule → bundle
//!    ↓                        ↘ optional: heads, metamodels, dropout head, the second paper's members
//! optional: independent members, each with its own encoder, classifier and calibrators
//! ```
//!
//! A [`Strategy`] decides which images each step may see. [`HoldOut`] gives each image one role, and can tune a CNN.
//! [`CrossValidation`] lets every image train and test, which suits a few hundred photos.

mod answered;
mod base;
mod batch_source;
mod calibration;
mod cascade;
mod cross_validation;
mod ensemble;
mod fitting;
mod heads;
mod hold_out;
mod hooks;
mod independent;
mod metamodels;
mod networks;
mod refusal;
mod settings;
mod trained;

pub use answered::{Answered, AnsweredImage, margin_against};
pub use base::{Base, Depths, InitialEncoder, features};
pub use batch_source::{BatchSource, FrozenLayers, Images, MAX_OPTIONAL_BYTES};
pub use cascade::{LaterMember, TrainingSet, train_later_members};
pub use cross_validation::{CrossValidation, Pool, Threshold};
pub use fitting::{Fitter, Job, TrainedNetwork, device_for};
pub use hold_out::HoldOut;
pub use hooks::{Cache, Event, Hooks, Key, RowId, RowStore, Saved};
pub use settings::{
    BaseSettings, CascadeSettings, DropoutSettings, EnsembleSettings, Fitting, HeadSettings,
    HeadTraining, IndependentSettings, MetamodelSettings, MetamodelStart, PAIRS_OF_FOLDS, Settings,
    Sharing,
};
pub use trained::{Estimate, TrainedModel};

/// Which images train the networks, which calibrate them, and which test them.
#[non_exhaustive]
pub enum Strategy {
    HoldOut(HoldOut),
    CrossValidation(CrossValidation),
}

/// Trains every network, calibrates them, and tests the result.
pub fn train(
    fitter: &Fitter,
    settings: &Settings,
    strategy: Strategy,
) -> anyhow::Result<TrainedModel> {
    match strategy {
        Strategy::HoldOut(images) => images.train(fitter, settings),
        Strategy::CrossValidation(images) => images.train(fitter, settings),
    }
}
