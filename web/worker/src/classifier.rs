//! A loaded model that has passed its start-up check.

use candor_bundle::manifest::{BACKBONE_FILE, ENSEMBLE_FILE, Manifest};
use candor_images::corruption::Corruption;
use candor_nets::{Device, Model, Rows};
use candor_protocol::{Classification, Networks, Reply, Square};
use image::RgbImage;

use crate::Result;

pub(crate) struct Classifier {
    model: Model,
    manifest: Manifest,
}

impl Classifier {
    pub(crate) async fn load(networks: Networks, device: &Device) -> Result<Self> {
        let manifest = Manifest::from_json(&networks.manifest)?;
        manifest.verify(BACKBONE_FILE, &networks.backbone)?;
        manifest.verify(ENSEMBLE_FILE, &networks.ensemble)?;
        let model = Model::load(
            &manifest.architecture,
            manifest.classes.len(),
            networks.backbone,
            networks.ensemble,
            device,
        )?;
        // This also compiles every shader before the first photo arrives.
        model.check(&manifest).await?;
        Ok(Self { model, manifest })
    }

    pub(crate) async fn classify(
        &self,
        squares: Vec<Square>,
        corruption: Corruption,
        first_seed: u64,
    ) -> Result<Reply> {
        let preprocessing = self.manifest.preprocessing;
        let side = preprocessing.source_size;
        let view = |(Square(rgb), seed)| {
            let square = RgbImage::from_raw(side, side, rgb)?;
            Some(preprocessing.view(&corruption.apply(&square, seed)))
        };
        let views: Option<Vec<_>> = squares.into_iter().zip(first_seed..).map(view).collect();
        let views = views.ok_or("a picture is not of the data set's size")?;
        let inputs = Rows::from_iter(views.iter().map(|view| preprocessing.input(view)));
        let classification = |(outputs, view): (_, RgbImage)| Classification {
            outputs,
            view: view.into_raw(),
        };
        let outputs = self.model.outputs(inputs).await?.into_iter();
        Ok(Reply::Classified(
            outputs.zip(views).map(classification).collect(),
        ))
    }
}
