//! Teaching in the browser: sorts the photos into shots, has `candor-training` cross-validate them, and words the result.
//!
//! Nothing here needs a browser.

mod report;
mod shots;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result};
use candor_bundle::architecture::{EncoderKind, GENERAL};
use candor_bundle::files::jpeg;
use candor_bundle::manifest::DatasetCredit;
use candor_calibration::probability::Fraction;
use candor_images::decode::decode;
use candor_images::near_duplicates::hash_of;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Device, Encoder, Frozen, Precision, Rows, load_encoder};
use candor_protocol::teaching::{Archives, Course, EPOCHS, Losses, Progress, SIDE, Sample, Taught};
use candor_training::{
    CrossValidation, EnsembleSettings, Event, Fitter, Fitting, Hooks, Settings, Strategy,
    Threshold, TrainedModel,
};
use image::RgbImage;

use shots::Shots;

// The page draws the losses, and cannot import the training crate, which needs Burn.
const _: () = assert!(EPOCHS == Fitting::EPOCHS);

const ENCODER: EncoderKind = EncoderKind::Cnn {
    backbone: GENERAL.0,
    stem: GENERAL.1,
};
/// How much small classes are repeated, as in the trainer's recipe for photos.
const BALANCE: f64 = 0.5;
const COVERAGE: f64 = 0.9;

/// The general encoder, which gives each photo its features and then stays frozen.
pub struct Teacher {
    encoder: Rc<dyn Encoder>,
    frozen: Frozen,
}

fn preprocessing() -> Preprocessing {
    Preprocessing::new(ENCODER, SIDE, SIDE)
}

impl Teacher {
    /// `general` holds the general encoder's weights.
    pub fn load(general: Vec<u8>) -> Result<Self> {
        let device = &Device::flex();
        let encoder =
            load_encoder(ENCODER, general, device).context("the general backbone is damaged")?;
        Ok(Self {
            frozen: encoder.frozen(device),
            encoder,
        })
    }

    /// Computes all that is kept of one photo.
    pub fn examine(&self, square: &RgbImage) -> Result<Sample> {
        let input = preprocessing().input(&preprocessing().view(square));
        let features = self.frozen.apply(Rows::from_iter([input]));
        Ok(Sample {
            hash: hash_of(square),
            picture: jpeg(square)?,
            features: features
                .iter()
                .flatten()
                .flat_map(|value| value.to_le_bytes())
                .collect(),
        })
    }

    /// Trains a model of the classes that have enough photos.
    pub fn teach(&self, course: Course, on_progress: &dyn Fn(Progress)) -> Result<Taught> {
        let target_error = course.target_error;
        let (shots, too_small) = Shots::gather(course, self.encoder.features())?;
        if shots.classes.len() < 2 {
            return Ok(Taught {
                too_small,
                model: None,
            });
        }
        let (mut model, losses) = self.train(&shots, target_error, on_progress)?;
        let report = report::write(&shots, &model, losses);
        model.manifest.recipe =
            serde_json::json!({ "taught_in_the_browser": true, "target_error": target_error });
        model.files.seal(&mut model.manifest);
        let without_pictures = model.files.to_archive()?;
        model.add_pictures(|photo| Ok(decode(&shots.photos[photo].picture)?))?;
        model.files.seal(&mut model.manifest);
        let archives = Archives {
            with_pictures: model.files.to_archive()?,
            without_pictures,
        };
        Ok(Taught {
            too_small,
            model: Some((report, archives)),
        })
    }

    fn train(
        &self,
        shots: &Shots,
        target_error: Fraction,
        on_progress: &dyn Fn(Progress),
    ) -> Result<(TrainedModel, Losses)> {
        let losses = RefCell::new(Losses::default());
        let progress = &|event: Event| match event {
            Event::Round { round, share } => on_progress(Progress::Step { round, share }),
            Event::FoldTested(answers) => on_progress(Progress::Tested(report::tested(answers))),
            Event::FoldLosses { training, held_out } => {
                let (training, held_out) = (training.to_vec(), held_out.to_vec());
                losses.replace(Losses { training, held_out });
                on_progress(Progress::Losses(losses.borrow().clone()));
            }
            _ => {}
        };
        let fitter = Fitter {
            seed: 0,
            classes: shots.classes.len(),
            balance: BALANCE,
            precision: Precision::Int8,
            device: Device::flex(),
            hooks: Hooks {
                cache: None,
                progress,
            },
        };
        let settings = Settings {
            dataset: DatasetCredit {
                name: "the taught photos".to_owned(),
                credit: None,
            },
            classes: shots.classes.clone(),
            preprocessing: preprocessing(),
            ensemble: EnsembleSettings::default(),
            coverage: COVERAGE.try_into()?,
            target_error,
        };
        let strategy = Strategy::CrossValidation(CrossValidation {
            encoder: self.encoder.clone(),
            pool: shots.pool(),
            threshold: Threshold::Estimated,
            test: None,
        });
        let model = candor_training::train(&fitter, &settings, strategy)?;
        Ok((model, losses.take()))
    }
}
