//! Teaching in the browser: sorts the photos into shots, has `candor-training` cross-validate them, and words the result.
//!
//! Nothing here needs a browser.

mod renaming;
mod report;
mod shots;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use candor_bundle::files::jpeg;
use candor_bundle::manifest::DatasetCredit;
use candor_bundle::method::Method;
use candor_calibration::probability::Fraction;
use candor_images::decode::decode;
use candor_images::near_duplicates::hash_of;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Device, Dinov2, Encoder, Frozen, Precision, Rows};
use candor_protocol::teaching::{Archives, Course, EPOCHS, Losses, Progress, SIDE, Sample, Taught};
use candor_training::{
    CrossValidation, EnsembleSettings, Event, Fitter, Fitting, Hooks, IndependentSettings,
    Settings, Strategy, Threshold, TrainedModel,
};
use image::RgbImage;

pub use renaming::rename;
use shots::Shots;

// The page draws the losses, and cannot import the training crate, which needs Burn.
const _: () = assert!(EPOCHS == Fitting::EPOCHS);

/// DINOv2's input size. The trainer's is a point or two more accurate, and would take twice as long.
const INPUT_SIZE: u32 = 154;
/// A working GPU's features differ from the CPU's by far less than this. They are of the order of 1.
const GPU_TOLERANCE: f32 = 0.01;
/// How much small classes are repeated, as in the trainer's recipe for photos.
const BALANCE: f64 = 0.5;
const COVERAGE: f64 = 0.9;

/// The general encoder, which gives each photo its features and then stays frozen.
pub struct Teacher {
    encoder: Rc<dyn Encoder>,
    frozen: Frozen,
}

impl Teacher {
    /// `general` holds the general encoder's weights. `device` computes the features, and the CPU does all else.
    pub async fn load(general: Vec<u8>, device: &Device) -> Result<Self> {
        let encoder = Dinov2::load(general).context("the pretrained network is damaged")?;
        let (teacher, cpu) = (Self::of(Rc::new(encoder), device), &Device::flex());
        if device != cpu {
            let input = Rows::from_iter([teacher.preprocessing().reference_input()]);
            let expected = teacher.encoder.frozen(cpu).apply(input.clone());
            let found = teacher.frozen.apply_async(input).await?;
            let mut pairs = found.iter().flatten().zip(expected.iter().flatten());
            ensure!(
                pairs.all(|(found, expected)| (found - expected).abs() < GPU_TOLERANCE),
                "its features differ from the CPU's"
            );
        }
        Ok(teacher)
    }

    fn of(encoder: Rc<dyn Encoder>, device: &Device) -> Self {
        let frozen = encoder.frozen(device);
        Self { encoder, frozen }
    }

    fn preprocessing(&self) -> Preprocessing {
        Preprocessing::new(self.encoder.kind(), SIDE, INPUT_SIZE)
    }

    /// Computes all that is kept of one photo.
    pub async fn examine(&self, square: &RgbImage) -> Result<Sample> {
        let input = self
            .preprocessing()
            .input(&self.preprocessing().view(square));
        let features = self.frozen.apply_async(Rows::from_iter([input])).await?;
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
        let first = |shot: usize| &shots.photos[shots.shots[shot][0]];
        let labels = Vec::from_iter((0..shots.shots.len()).map(|shot| first(shot).label));
        model
            .files
            .add_brightness(&labels, |shot| decode(&first(shot).picture))?;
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
            preprocessing: self.preprocessing(),
            ensemble: EnsembleSettings::default(),
            independent: IndependentSettings::default(),
            recommend: Some(Method::ASSESSOR),
            coverage: COVERAGE.try_into()?,
            target_error,
            class_targets: Vec::new(),
            lost_spot_checks: 0,
            accept_estimate: false,
        };
        let strategy = Strategy::CrossValidation(CrossValidation {
            encoder: self.encoder.clone(),
            pool: shots.pool(),
            threshold: Threshold::Estimated,
            test: None,
            anything_else: None,
        });
        let model = candor_training::train(&fitter, &settings, strategy)?;
        Ok((model, losses.take()))
    }
}
