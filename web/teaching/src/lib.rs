//! Teaching in the browser: from photos to a bundle, on a frozen backbone. Nothing here needs a browser.

mod bundle;
mod networks;
mod report;
mod shots;
#[cfg(test)]
mod tests;
mod validation;

use candor_bundle::architecture::GENERAL;
use candor_bundle::files::jpeg;
use candor_images::near_duplicates::hash_of;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Device, Frozen, Net, Network, Rows, Stages, Weights};
use candor_protocol::teaching::{Course, Progress, SIDE, Sample, Taught};
use image::RgbImage;

use networks::Workshop;
use shots::Data;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Teacher {
    stages: Stages,
    frozen: Frozen,
    /// The shape of the base model's last layer.
    classifier: Network,
}

fn preprocessing() -> Preprocessing {
    Preprocessing::new(GENERAL.0, SIDE, SIDE)
}

impl Teacher {
    /// `general` is the file of the general backbone's stages.
    pub fn load(general: Vec<u8>) -> Result<Self> {
        let device = &Device::flex();
        let (stages, classifier) =
            Network::blank(GENERAL.0, GENERAL.1, 1, device).split_off_classifier();
        let stages = stages
            .load(general)
            .map_err(|cause| format!("the general backbone is damaged: {cause}"))?;
        Ok(Self {
            frozen: stages.frozen(device),
            stages,
            classifier,
        })
    }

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

    pub fn teach(&self, course: Course, on_progress: &dyn Fn(Progress)) -> Result<Taught> {
        let target_error = course.target_error;
        let (data, too_small) = Data::gather(course, self.classifier.features())?;
        if data.classes.len() < 2 {
            return Ok(Taught {
                too_small,
                model: None,
            });
        }
        let workshop = Workshop::new(&data, &self.classifier, on_progress);
        let validated = validation::cross_validate(&workshop, target_error)?;
        let (classifier, ensemble) = workshop.train_on_all()?;
        let base = classifier.after(self.stages.clone());
        let archives = bundle::archives(&data, &base, &ensemble, &validated, target_error)?;
        Ok(Taught {
            too_small,
            model: Some((report::write(&data, validated), archives)),
        })
    }
}
