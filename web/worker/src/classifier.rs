//! A loaded model that has passed its start-up check.

use candor_nets::{Device, Model, Rows};
use candor_protocol::{Classification, Networks, Picture, Reply, Square};
use candor_shared::corruption::Corruption;
use candor_shared::decode::{DecodeError, decode, from_pixels};
use candor_shared::manifest::{BACKBONE_FILE, ENSEMBLE_FILE, Manifest};
use candor_shared::preprocessing::central_square;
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

    pub(crate) fn open(&self, picture: Picture) -> Reply {
        let pictures = match picture {
            Picture::File(file) => decode(&file).map(|picture| vec![picture]),
            Picture::Pixels {
                width,
                height,
                rgba,
            } => from_pixels(width, height, rgba).map(|picture| vec![picture]),
            Picture::Sheet(file) => decode(&file).map(|sheet| {
                let layout = self.manifest.sheets.iter();
                layout.flat_map(|sheets| sheets.cut(&sheet)).collect()
            }),
        };
        let side = self.manifest.preprocessing.source_size;
        let square = |picture| Square(central_square(picture, side).into_raw());
        match &pictures {
            Ok(pictures) => Reply::Opened(pictures.iter().map(square).collect()),
            Err(cause @ DecodeError::Unsupported(_)) => Reply::Unsupported(cause.to_string()),
            Err(cause) => Reply::Unreadable(cause.to_string()),
        }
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
