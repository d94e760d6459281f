//! A loaded model that has passed its start-up check.

use candor_nets::{Device, Model};
use candor_protocol::{Classification, Networks, Reply};
use candor_shared::decode::decode;
use candor_shared::manifest::Manifest;
use candor_shared::preprocessing::Preprocessing;

use crate::Result;

pub(crate) struct Classifier {
    model: Model,
    preprocessing: Preprocessing,
}

impl Classifier {
    pub(crate) async fn load(networks: Networks, device: &Device) -> Result<Self> {
        let manifest = Manifest::from_json(&networks.manifest)?;
        let model = Model::load(
            &manifest.architecture,
            manifest.classes.len(),
            networks.backbone,
            networks.ensemble,
            device,
        )?;
        // This also compiles every shader before the first photo arrives.
        model.check(&manifest).await?;
        Ok(Self {
            model,
            preprocessing: manifest.preprocessing,
        })
    }

    pub(crate) async fn classify(&self, file: &[u8]) -> Result<Reply> {
        let view = match decode(file) {
            Ok(picture) => self.preprocessing.view(&picture),
            Err(cause) => return Ok(Reply::Unreadable(cause.to_string())),
        };
        let outputs = self.model.output(self.preprocessing.input(&view)).await?;
        Ok(Reply::Classified(Box::new(Classification {
            outputs,
            view: view.into_raw(),
        })))
    }
}
