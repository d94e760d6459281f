//! A loaded model that has passed its start-up check.

use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::Manifest;
use candor_images::corruption::Corruption;
use candor_nets::{Device, SteppedModel};
use candor_protocol::{Classification, Networks, Reply, Square};
use image::RgbImage;

use crate::Result;
use crate::device::Runner;

pub(crate) struct Classifier {
    model: SteppedModel,
    manifest: Manifest,
}

impl Runner for Classifier {
    type Files = Networks;
    const QUICK_MS: f64 = 40.0;

    async fn load(networks: Networks, device: &Device) -> Result<Self> {
        let manifest = Manifest::from_json(&networks.manifest)?;
        let (parts, mut files) = (networks.parts(), BundleFiles::default());
        for (name, contents) in networks.weights {
            manifest.verify(&name, &contents)?;
            files.add(&name, contents.into_vec());
        }
        let model = SteppedModel::load(&manifest, parts, &files, device)?;
        // This also compiles every shader before the first photo arrives.
        model.check(&manifest.reference_output).await?;
        Ok(Self { model, manifest })
    }

    async fn rehearse(&self) -> Result<()> {
        let side = self.manifest.architecture.preprocessing().source_size;
        let black = Square(RgbImage::new(side, side).into_raw());
        self.classify(vec![black], Corruption::default(), 0, true)
            .await
            .map(drop)
    }
}

impl Classifier {
    pub(crate) async fn classify(
        &self,
        squares: Vec<Square>,
        corruption: Corruption,
        first_seed: u64,
        asks_all: bool,
    ) -> Result<Reply> {
        let preprocessing = self.manifest.architecture.preprocessing();
        let side = preprocessing.source_size;
        let corrupt = |(Square(rgb), seed)| {
            Some(corruption.apply(&RgbImage::from_raw(side, side, rgb)?, seed))
        };
        let squares: Option<Vec<_>> = squares.into_iter().zip(first_seed..).map(corrupt).collect();
        let squares = squares.ok_or("a picture is not of the data set's size")?;
        let classification = |(outputs, square)| Classification {
            outputs,
            view: preprocessing.view(square).into_raw(),
        };
        let mut outputs = self.model.start(&squares).await?;
        for step in (1..self.model.steps()).filter(|_| asks_all) {
            self.model.extend(step, &squares, &mut outputs).await?;
        }
        Ok(Reply::Classified(
            outputs
                .into_iter()
                .zip(&squares)
                .map(classification)
                .collect(),
        ))
    }
}
