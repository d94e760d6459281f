//! A loaded model that has passed its start-up check.

use candor_bundle::architecture::Parts;
use candor_bundle::files::BundleFiles;
use candor_bundle::integrity::Checksum;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_images::corruption::Corruption;
use candor_nets::{Device, SteppedModel};
use candor_protocol::reviewing::SortedFile;
use candor_protocol::{ByteBuf, Classification, Networks, Picture, Reply, Square};
use candor_review::sorted::{Sorted, model_name};
use image::RgbImage;

use crate::device::Runner;
use crate::{Result, pictures};

pub(crate) struct Classifier {
    model: SteppedModel,
    manifest: Manifest,
    /// What reviews call it.
    name: String,
}

pub(crate) fn files_of(named: Vec<(String, ByteBuf)>) -> BundleFiles {
    BundleFiles(
        named
            .into_iter()
            .map(|(name, contents)| (name, contents.into_vec()))
            .collect(),
    )
}

/// Loads these parts, if their files are intact and the device computes what the trainer did.
pub(crate) async fn checked_networks(
    manifest: &Manifest,
    parts: Parts,
    files: &BundleFiles,
    device: &Device,
) -> Result<SteppedModel> {
    for name in manifest.architecture.with_only(parts).weight_files() {
        manifest.verify(
            name,
            files.0.get(name).ok_or("the model lacks its weights")?,
        )?;
    }
    let model = SteppedModel::load(manifest, parts, files, device)?;
    // This also compiles every shader before the first photo arrives.
    model.check(&manifest.reference_output).await?;
    Ok(model)
}

/// The outputs that `method` needs. A later member runs only if the picture reaches it.
pub(crate) async fn outputs_for(
    method: Method,
    manifest: &Manifest,
    networks: &SteppedModel,
    square: RgbImage,
) -> Result<Outputs> {
    let squares = [square];
    let mut outputs = networks.start(&squares).await?;
    for step in 1..networks.steps() {
        if !manifest.postprocessor().can_answer(&outputs[0], method) {
            networks.extend(step, &squares, &mut outputs).await?;
        }
    }
    Ok(outputs.swap_remove(0))
}

impl Runner for Classifier {
    type Files = Networks;
    const QUICK_MS: f64 = 40.0;

    async fn load(networks: Networks, device: &Device) -> Result<Self> {
        let manifest = Manifest::from_json(&networks.manifest)?;
        let (parts, files) = (networks.parts(), files_of(networks.weights));
        let model = checked_networks(&manifest, parts, &files, device).await?;
        Ok(Self {
            name: model_name(&manifest),
            model,
            manifest,
        })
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
    pub(crate) async fn sort(&self, file: ByteBuf, pixels: Option<Picture>) -> Result<Reply> {
        let (manifest, fingerprint) = (&self.manifest, Checksum::of(&file).sha256);
        let picture = pixels.unwrap_or(Picture::File(file.into_vec()));
        let square = match pictures::open(
            picture,
            manifest.architecture.preprocessing().source_size,
            manifest.levels,
        ) {
            Reply::Opened(mut squares) => {
                self.spoiled(squares.swap_remove(0), Corruption::default(), 0)?
            }
            refusal => return Ok(refusal),
        };
        let brightness = candor_images::preprocessing::brightness(&square);
        let outputs = outputs_for(Sorted::method(manifest), manifest, &self.model, square).await?;
        Ok(Reply::Sorted(SortedFile {
            fingerprint,
            brightness,
            model: self.name.clone(),
            sorted: Sorted::new(manifest, &outputs),
        }))
    }

    pub(crate) async fn heat(
        &self,
        square: Square,
        corruption: Corruption,
        member: usize,
        class: usize,
    ) -> Result<Reply> {
        let picture = self.spoiled(square, corruption, 0)?;
        let heat = self.model.heat(&picture, member, class).await?;
        let view = self.manifest.architecture.preprocessing().view(&picture);
        Ok(Reply::Bytes(heat.over(&view).into_raw().into()))
    }

    fn spoiled(&self, Square(rgb): Square, corruption: Corruption, seed: u64) -> Result<RgbImage> {
        let side = self.manifest.architecture.preprocessing().source_size;
        let picture =
            RgbImage::from_raw(side, side, rgb).ok_or("a picture is not of the data set's size")?;
        Ok(corruption.apply(&picture, seed))
    }
    pub(crate) async fn classify(
        &self,
        squares: Vec<Square>,
        corruption: Corruption,
        first_seed: u64,
        asks_all: bool,
    ) -> Result<Reply> {
        let preprocessing = self.manifest.architecture.preprocessing();
        let corrupt = |(square, seed)| self.spoiled(square, corruption, seed);
        let squares = squares
            .into_iter()
            .zip(first_seed..)
            .map(corrupt)
            .collect::<Result<Vec<_>>>()?;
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
