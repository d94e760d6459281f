//! Labelled images, in splits that each have one job.

mod anything_else;
pub(crate) mod audit;
mod catalogue;
mod cifar;
mod duplicates;
mod earlier_run;
mod folders;
pub(crate) mod inbox;
mod label_tables;
pub(crate) mod labelled;
mod layouts;
mod levels;
mod listing;
mod picture;
pub(crate) mod reviews;
pub(crate) mod roles;
mod sample;
mod scale;
mod scan;
mod splitting;
#[cfg(test)]
mod tests;
mod tiny_imagenet;
mod undivided;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::DatasetCredit;
use candor_images::decode::Levels;
use candor_images::near_duplicates::{Hash, Sketch};
use candor_training::Images;
use image::RgbImage;

use crate::recipe::{DataRecipe, Recipe};
use anything_else::AnythingElse;
use audit::Audit;
pub(crate) use earlier_run::EarlierRun;
pub(crate) use listing::Counts;
use listing::Listing;
pub(crate) use picture::Picture;
use roles::Origin;
pub(crate) use scale::Scale;
use scan::Scanned;
pub(crate) use splitting::Scheme;
pub(crate) use undivided::Undivided;

/// A picture's brightness hardly depends on its size.
pub(crate) const BRIGHTNESS_SIDE: u32 = 32;
/// The splits' names, in the order of every array of splits.
pub(crate) const SPLITS: [&str; 4] = ["train", "validation", "certify", "test"];

pub(crate) struct Dataset {
    pub(crate) credit: DatasetCredit,
    pub(crate) classes: Vec<String>,
    /// The side that every image is brought to before it is scaled to the network's input.
    pub(crate) image_size: u32,
    /// The input size that the recipe has chosen for these images.
    pub(crate) input_size: u32,
    /// How its 16-bit images are read.
    pub(crate) levels: Levels,
    pub(crate) scheme: Scheme,
    pub(crate) audit: Audit,
    /// Fits weights.
    pub(crate) train: Arc<Split>,
    /// Stops training, fits the calibrators and chooses among methods. It is empty in cross-validation.
    pub(crate) validation: Arc<Split>,
    /// Set aside for conformal sets and the error bound, whose guarantees any other use would void. It may be empty.
    /// A spot check that was skipped, or is of no class, has a label past the last class.
    pub(crate) certify: Arc<Split>,
    /// Only reports. In cross-validation it is empty, unless the user gave one.
    pub(crate) test: Arc<Split>,
    /// Of none of the classes, so its labels mean nothing. It may be empty.
    pub(crate) anything_else: Arc<Split>,
    /// Left out, because a certify image stands for their group. They are no more new to the model than it is.
    pub(crate) twins_of_certify: Arc<Split>,
    /// Left out, because they are too few to certify. They stay new for a later run.
    pub(crate) waiting_spot_checks: Arc<Split>,
}

pub(crate) struct Split {
    pub(crate) pictures: Vec<Picture>,
    /// Each picture's true class.
    pub(crate) labels: Vec<usize>,
    pub(crate) ids: Vec<ImageId>,
}

/// What tells an image from the others, and where it came from.
#[derive(Clone)]
pub(crate) struct ImageId {
    /// Its file, or its place in one.
    pub(crate) name: String,
    pub(crate) hash: Hash,
    /// The same for images that must stay together, and as good as random.
    pub(crate) group: Hash,
    /// Its outlines, for finding near-duplicates.
    pub(crate) sketch: Option<Arc<Sketch>>,
    pub(crate) origin: Origin,
}

impl Split {
    fn new(images: Vec<Scanned>) -> Arc<Self> {
        let (pictures, labels, ids): (_, Vec<_>, _) = images
            .into_iter()
            .map(|image| (image.picture, image.label, image.id))
            .collect();
        Arc::new(Self {
            pictures,
            labels,
            ids,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.labels.len()
    }

    /// Gives a bundle the brightness of the images at these positions, for monitoring.
    pub(crate) fn add_brightness(&self, images: &[usize], files: &mut BundleFiles) -> Result<()> {
        let labels = Vec::from_iter(images.iter().map(|&image| self.labels[image]));
        files.add_brightness(&labels, |image| self.square(images[image], BRIGHTNESS_SIDE))
    }

    /// Whether each image is the first of its group. Only those are independent draws.
    pub(crate) fn firsts(&self) -> Vec<bool> {
        let mut is_first = vec![false; self.len()];
        self.groups()
            .iter()
            .for_each(|group| is_first[group[0]] = true);
        is_first
    }
}

impl Images for Split {
    fn labels(&self) -> &[usize] {
        &self.labels
    }

    fn hash(&self, image: usize) -> Hash {
        self.ids[image].hash
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut numbers) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for (image, id) in self.ids.iter().enumerate() {
            let number = *numbers.entry(id.group).or_insert(groups.len());
            groups.resize_with(numbers.len(), Vec::new);
            groups[number].push(image);
        }
        groups
    }

    fn only_trains(&self, image: usize) -> bool {
        self.ids[image].origin == Origin::Doubtful
    }

    fn square(&self, image: usize, side: u32) -> Result<RgbImage> {
        self.pictures[image].square(side)
    }
}

impl Dataset {
    pub(crate) fn splits(&self) -> [&Split; 4] {
        [&self.train, &self.validation, &self.certify, &self.test]
    }

    /// The split whose images the test answers are of.
    pub(crate) fn tested(&self) -> &Split {
        if self.test.len() > 0 {
            &self.test
        } else {
            &self.train
        }
    }

    /// Refuses data that its audit shows to be unfit for training.
    pub(crate) fn check(&self, recipe: &DataRecipe) -> Result<()> {
        let check = || {
            self.audit.check_readable(recipe.max_unreadable)?;
            let needed = SPLITS.into_iter().zip(self.splits());
            for (name, split) in needed.filter(|&(name, _)| {
                name == "train" || (name != "certify" && self.scheme == Scheme::FourSplits)
            }) {
                ensure!(
                    split.len() > 0,
                    "it has too few different images to leave any for the {name} split{}",
                    if recipe.share.get() < 1.0 {
                        " at this data.share"
                    } else {
                        ""
                    }
                );
            }
            Ok(())
        };
        check().with_context(|| recipe.source.clone())
    }
}

enum Source {
    Sample,
    Folder(PathBuf),
    Download(&'static catalogue::Archive<'static>),
}

impl Source {
    fn of(source: &str) -> Result<Self> {
        Ok(match source {
            sample::NAME => Self::Sample,
            path if Path::new(path).exists() => Self::Folder(path.into()),
            name => Self::Download(catalogue::named(name)?),
        })
    }
}

/// Checks that the data exists or can be downloaded, without reading it.
pub(crate) fn check_source(recipe: &DataRecipe) -> Result<()> {
    Source::of(&recipe.source)?;
    reviews::Reviews::files(&recipe.reviewed)?;
    AnythingElse::find(&recipe.anything_else).map(drop)
}

/// Whether it is a folder of classes, and none of the data sets that we know.
pub(crate) fn is_own_folder(source: &str) -> bool {
    matches!(Source::of(source), Ok(Source::Folder(path))
        if Listing::of_folder(&path).is_ok_and(|listing| is_own(&listing.credit)))
}

pub(crate) fn is_the_sample(source: &str) -> bool {
    source == sample::NAME
}

/// We credit every data set that we know.
pub(crate) fn is_own(dataset: &DatasetCredit) -> bool {
    dataset.credit.is_none()
}

/// Reads, splits and audits the images. Training needs `Dataset::check` to pass too.
pub(crate) fn load(recipe: &Recipe, earlier: &EarlierRun) -> Result<Dataset> {
    Undivided::read(recipe, earlier)?.divide(recipe, earlier)
}
