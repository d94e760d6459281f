//! Trains the first member, which is also called the base model, and computes its features once.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use candor_bundle::architecture::STAGES;
use candor_images::augmentation::Augmentation;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Cnn, Encoder, Network, Novelty, Precision, Rows, Weights, load_encoder};

use crate::batch_source::{BatchSource, FrozenLayers, Images, Views};
use crate::fitting::{Fitter, Job, TrainedNetwork};
use crate::hooks::Event;
use crate::settings::{BaseSettings, Settings, Sharing};

pub(crate) const NAME: &str = "the base model";
/// The cache's entries for what the frozen layers give, and for what the tuned ones make of that.
const FROZEN: &str = "Frozen features";
const TUNED: &str = "Tuned features";

/// Gives the encoder that the network of this name starts from. Random weights differ from name to name.
pub type InitialEncoder = Rc<dyn Fn(&str) -> Result<Rc<dyn Encoder>>>;

/// The trained first member, with its training and validation images at each depth.
pub struct Base {
    /// Its encoder, with any tuned stages.
    pub encoder: Rc<dyn Encoder>,
    /// What was fitted: the stages after the frozen ones, and the classifier.
    pub fitted: TrainedNetwork<Network>,
    pub train: Depths,
    pub validation: Option<Depths>,
    /// There is none where only features are known.
    pictures: Option<Pictures>,
}

/// What it takes to bring more pictures to each depth, and to start other networks.
struct Pictures {
    train: Arc<dyn Images>,
    preprocessing: Preprocessing,
    initial: InitialEncoder,
    frozen_stages: usize,
    frozen: FrozenLayers,
    tuned: FrozenLayers,
}

/// One split, at each depth of the base model that other networks read from.
#[derive(Clone)]
pub struct Depths {
    pixels: BatchSource,
    pub after_frozen: BatchSource,
    /// These are never augmented.
    pub features: BatchSource,
}

impl Depths {
    /// For images of which only the features are known.
    pub(crate) fn of_features(features: BatchSource) -> Self {
        Self {
            pixels: features.clone(),
            after_frozen: features.clone(),
            features,
        }
    }

    /// What a later member reads, if it shares this much with the first.
    pub fn for_member(&self, sharing: Sharing) -> &BatchSource {
        match sharing {
            Sharing::Encoder => &self.features,
            Sharing::FrozenStages => &self.after_frozen,
            Sharing::Nothing => &self.pixels,
        }
    }
}

impl Base {
    /// Trains on pictures, and tunes the stages of a CNN that are not frozen.
    pub(crate) fn train(
        fitter: &Fitter,
        settings: &BaseSettings,
        initial: InitialEncoder,
        preprocessing: Preprocessing,
        train: &Arc<dyn Images>,
        validation: &Arc<dyn Images>,
    ) -> Result<Self> {
        let start = Start::new(fitter, &*initial(NAME)?, settings.frozen_stages)?;
        let frozen = start.frozen_layers(fitter)?;
        let views = settings.stored_views.map(|views| Views {
            plain: true,
            augmented: views - 1,
            seed: fitter.seed,
        });
        let pixels = BatchSource::of_images(train, preprocessing, &settings.augmentation);
        let early = after_frozen(fitter, &frozen, "training", &pixels, views)?;
        let validation_pixels = BatchSource::of_images(validation, preprocessing, &[]);
        let early_validation =
            after_frozen(fitter, &frozen, "validation", &validation_pixels, None)?;

        let job = Job {
            snapshots: &settings.snapshots,
            ..Job::new(NAME, &early, Some(&early_validation), &settings.fitting)
        };
        let fitted = fitter.fit_member(&job, start.trainable(fitter))?;
        let pictures = Pictures {
            train: train.clone(),
            preprocessing,
            initial,
            frozen_stages: start.frozen_stages(),
            tuned: FrozenLayers::of(fitted.network.body(), &fitter.device)?,
            frozen,
        };
        Ok(Self {
            encoder: start.with_tuned(&fitted.network),
            train: pictures.depths(fitter, "training", pixels, early)?,
            validation: Some(pictures.depths(
                fitter,
                "validation",
                validation_pixels,
                early_validation,
            )?),
            fitted,
            pictures: Some(pictures),
        })
    }

    /// Trains only the classifier, on the features of a frozen encoder.
    pub(crate) fn train_on_features(
        fitter: &Fitter,
        encoder: &Rc<dyn Encoder>,
        job: &Job,
    ) -> Result<Self> {
        Ok(Self {
            encoder: encoder.clone(),
            fitted: fitter.fit_member(job, encoder.classifier(&fitter.device))?,
            train: Depths::of_features(job.train.clone()),
            validation: None,
            pictures: None,
        })
    }

    /// Brings a split that training has not read to each depth.
    pub fn depths(&self, fitter: &Fitter, split: &str, images: &Arc<dyn Images>) -> Result<Depths> {
        let pictures = self.pictures()?;
        let pixels = BatchSource::of_images(images, pictures.preprocessing, &[]);
        let early = after_frozen(fitter, &pictures.frozen, split, &pixels, None)?;
        pictures.depths(fitter, split, pixels, early)
    }

    /// The layers that a member of this name would fit, as they start, if it shared this much with the base model.
    pub fn untrained(&self, fitter: &Fitter, name: &str, sharing: Sharing) -> Result<Network> {
        let stages = self.shared_stages(sharing);
        if stages == STAGES {
            return Ok(self.encoder.classifier(&fitter.device));
        }
        let encoder = (self.pictures()?.initial)(name)?;
        let cnn = encoder
            .as_cnn()
            .ok_or_else(|| anyhow!("only a CNN's stages can be trained"))?;
        Ok(cnn.split(stages).1)
    }

    /// The layers that the base model fitted, as they were at the start.
    pub fn untuned(&self, fitter: &Fitter) -> Result<Network> {
        self.untrained(fitter, NAME, Sharing::FrozenStages)
    }

    /// How many parameters it has, in its encoder and its classifier.
    pub fn parameters(&self) -> usize {
        self.encoder.parameters() + self.fitted.network.last_layer().parameters()
    }

    /// Its classifier alone, which reads features.
    pub fn classifier(&self) -> Network {
        self.fitted.network.clone().split_off_classifier().1
    }

    /// How many stages a member has in common with it. [`STAGES`] stands for the whole of any encoder.
    pub(crate) fn shared_stages(&self, sharing: Sharing) -> usize {
        match (sharing, &self.pictures) {
            (Sharing::Encoder, _) | (_, None) => STAGES,
            (Sharing::FrozenStages, Some(pictures)) => pictures.frozen_stages,
            (Sharing::Nothing, _) => 0,
        }
    }

    /// The features of some augmented views of each training image.
    pub(crate) fn augmented_features(
        &self,
        fitter: &Fitter,
        name: &str,
        augmentation: &[Augmentation],
        views: usize,
    ) -> Result<BatchSource> {
        let pictures = self.pictures()?;
        let pixels = BatchSource::of_images(&pictures.train, pictures.preprocessing, augmentation);
        let features = pixels.through(&pictures.frozen).through(&pictures.tuned);
        let views = Views {
            plain: false,
            augmented: views,
            seed: fitter.seed,
        };
        let entry = format!("Features for {name}");
        Ok(features
            .stored_views(fitter.hooks, &entry, "training", views)?
            .0)
    }

    pub(crate) fn validation_features(&self) -> Option<&BatchSource> {
        self.validation.as_ref().map(|split| &split.features)
    }

    pub(crate) fn novelty(&self, fitter: &Fitter) -> Result<Novelty> {
        let widths = [self.encoder.features(), fitter.classes];
        let novelty = Novelty::fit(&self.train.features.labelled(), widths, &fitter.device);
        Ok(novelty
            .map_err(|cause| anyhow!(cause))?
            .rounded(Precision::F16)?)
    }

    fn pictures(&self) -> Result<&Pictures> {
        (self.pictures.as_ref())
            .ok_or_else(|| anyhow!("this needs the pictures, and only their features are known"))
    }
}

impl Pictures {
    fn depths(
        &self,
        fitter: &Fitter,
        split: &str,
        pixels: BatchSource,
        after_frozen: BatchSource,
    ) -> Result<Depths> {
        let entry = if self.frozen_stages == STAGES {
            FROZEN
        } else {
            TUNED
        };
        Ok(Depths {
            features: after_frozen
                .through(&self.tuned)
                .stored(fitter.hooks, entry, split)?,
            pixels,
            after_frozen,
        })
    }
}

/// An encoder before training, with the layers that stay frozen rounded as a bundle will hold them.
enum Start {
    Frozen(Rc<dyn Encoder>),
    /// A CNN, of which only so many first stages stay frozen.
    Tuned(Cnn, usize),
}

impl Start {
    fn new(fitter: &Fitter, encoder: &dyn Encoder, frozen_stages: usize) -> Result<Self> {
        Ok(match encoder.as_cnn().filter(|_| frozen_stages < STAGES) {
            Some(cnn) => {
                let (first, rest) = cnn.split(frozen_stages);
                Self::Tuned(
                    cnn.rejoined(first.rounded(fitter.precision)?, rest),
                    frozen_stages,
                )
            }
            None => Self::Frozen(rounded(fitter, encoder)?),
        })
    }

    fn frozen_stages(&self) -> usize {
        match self {
            Self::Frozen(_) => STAGES,
            Self::Tuned(_, stages) => *stages,
        }
    }

    fn frozen_layers(&self, fitter: &Fitter) -> Result<FrozenLayers> {
        match self {
            Self::Frozen(encoder) => FrozenLayers::of_encoder(&**encoder, &fitter.device),
            Self::Tuned(cnn, stages) => FrozenLayers::of(&cnn.split(*stages).0, &fitter.device),
        }
    }

    fn trainable(&self, fitter: &Fitter) -> Network {
        match self {
            Self::Frozen(encoder) => encoder.classifier(&fitter.device),
            Self::Tuned(cnn, stages) => cnn.split(*stages).1,
        }
    }

    /// The whole encoder, once its trainable layers have become `tuned`.
    fn with_tuned(self, tuned: &Network) -> Rc<dyn Encoder> {
        match self {
            Self::Frozen(encoder) => encoder,
            Self::Tuned(cnn, stages) => Rc::new(cnn.rejoined(cnn.split(stages).0, tuned.clone())),
        }
    }
}

/// The encoder with its weights as a bundle will hold them.
pub(crate) fn rounded(fitter: &Fitter, encoder: &dyn Encoder) -> Result<Rc<dyn Encoder>> {
    let weights = encoder.save(fitter.precision)?;
    Ok(load_encoder(encoder.kind(), weights, &fitter.device)?)
}

/// What the last member's frozen encoder makes of some images. The cache keeps that for training. `first` is the first member's encoder.
pub fn features(
    fitter: &Fitter,
    settings: &Settings,
    first: &dyn Encoder,
    images: &Arc<dyn Images>,
) -> Result<Rows> {
    let later = &settings.independent.members;
    let last = later
        .last()
        .map(|(encoder, preprocessing)| (&**encoder, *preprocessing));
    let (encoder, preprocessing) = last.unwrap_or((first, settings.preprocessing));
    let layers = FrozenLayers::of_encoder(&*rounded(fitter, encoder)?, &fitter.device)?;
    let features = BatchSource::of_images(images, preprocessing, &[]).through(&layers);
    let (stored, computed) =
        features.stored_views(fitter.hooks, &entry(later.len()), "all", Views::PLAIN)?;
    let images = images.labels().len();
    fitter.hooks.tell(Event::Encoded { computed, images });
    stored.in_memory(fitter.hooks)
}

/// The cache's entry for what the frozen layers of the member at this position give.
pub(crate) fn entry(member: usize) -> String {
    match member {
        0 => FROZEN.to_owned(),
        _ => format!("Features of member {}", member + 1),
    }
}

/// What the frozen layers make of a split. It is stored in these `views`, or else where that pays.
pub(crate) fn after_frozen(
    fitter: &Fitter,
    frozen: &FrozenLayers,
    split: &str,
    pixels: &BatchSource,
    views: Option<Views>,
) -> Result<BatchSource> {
    let source = pixels.through(frozen);
    let views = match views.filter(|_| source.is_augmented()) {
        _ if frozen.parameters() == 0 => return Ok(source),
        Some(views) => views,
        None if source.is_worth_storing(fitter.hooks, FROZEN)? => Views::PLAIN,
        None => return Ok(source),
    };
    let (stored, computed) = source.stored_views(fitter.hooks, FROZEN, split, views)?;
    let images = source.labels().len();
    fitter.hooks.tell(Event::Encoded { computed, images });
    Ok(stored)
}
