//! Labelled images, in splits that each have one job.

pub(crate) mod audit;
mod catalogue;
mod cifar;
mod duplicates;
mod folders;
mod label_tables;
pub(crate) mod labelled;
mod layouts;
mod levels;
mod listing;
mod picture;
mod sample;
mod scan;
mod splitting;
#[cfg(test)]
mod tests;
mod tiny_imagenet;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use candor_bundle::manifest::DatasetCredit;
use candor_images::decode::{Levels, Range};
use candor_images::near_duplicates::{Hash, Sketch};
use sha2::{Digest, Sha256};

use crate::recipe::{DataRecipe, Recipe};
use crate::run::cache::Key;
use audit::Audit;
use listing::{Listing, Untrained};
pub(crate) use picture::Picture;
use scan::{Keep, Scanned};

/// In the order of every array of splits.
pub(crate) const SPLITS: [&str; 4] = ["train", "validation", "certify", "test"];

pub(crate) struct Dataset {
    pub(crate) credit: DatasetCredit,
    pub(crate) classes: Vec<String>,
    /// The side that every image is brought to before it is scaled to the network's input.
    pub(crate) image_size: u32,
    pub(crate) input_size: u32,
    /// The scale of its 16-bit images, if it has any.
    pub(crate) range: Option<Range>,
    pub(crate) audit: Audit,
    /// Fits weights.
    pub(crate) train: Arc<Split>,
    /// Stops training, fits the calibrators and chooses among methods.
    pub(crate) validation: Arc<Split>,
    /// Set aside for conformal sets and the error bound, whose guarantees any other use would void. It may be empty.
    pub(crate) certify: Arc<Split>,
    /// Only reports.
    pub(crate) test: Arc<Split>,
}

pub(crate) struct Split {
    pub(crate) pictures: Vec<Picture>,
    /// One for each picture, as are the origins.
    pub(crate) labels: Vec<usize>,
    pub(crate) origins: Vec<Origin>,
    /// Of the pixels and labels, in order.
    pub(crate) key: Key,
}

pub(crate) struct Origin {
    /// Its file, or its place in one.
    pub(crate) name: String,
    pub(crate) hash: Hash,
    /// The same for images that must stay together, and as good as random.
    pub(crate) group: Hash,
    /// For finding near-duplicates.
    pub(crate) sketch: Option<Box<Sketch>>,
}

impl Split {
    fn new(images: Vec<Scanned>) -> Arc<Self> {
        let hashes = images.iter().fold(Sha256::new(), |all, image| {
            all.chain_update(image.origin.hash)
        });
        let (pictures, labels, origins): (_, Vec<_>, _) = images
            .into_iter()
            .map(|image| (image.picture, image.label, image.origin))
            .collect();
        Arc::new(Self {
            key: Key::of(&(hashes.finalize().as_slice(), &labels)),
            pictures,
            labels,
            origins,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether each image is the first of its group. Only those are independent draws.
    pub(crate) fn firsts(&self) -> Vec<bool> {
        let mut groups = HashSet::new();
        self.origins
            .iter()
            .map(|origin| groups.insert(origin.group))
            .collect()
    }
}

impl Dataset {
    pub(crate) fn splits(&self) -> [&Split; 4] {
        [&self.train, &self.validation, &self.certify, &self.test]
    }

    /// Refuses data that its audit shows to be unfit for training.
    pub(crate) fn check(&self, recipe: &DataRecipe) -> Result<()> {
        let check = || {
            self.audit.check_readable(recipe.max_unreadable)?;
            let needed = SPLITS.into_iter().zip(self.splits());
            for (name, split) in needed.filter(|&(name, _)| name != "certify") {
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
    Source::of(&recipe.source).map(drop)
}

/// Whether it is a folder of classes, and none of the data sets that we know.
pub(crate) fn is_own_folder(source: &str) -> bool {
    matches!(Source::of(source), Ok(Source::Folder(path))
        if Listing::of_folder(&path).is_ok_and(|listing| is_own(&listing.credit)))
}

/// We credit every data set that we know.
pub(crate) fn is_own(dataset: &DatasetCredit) -> bool {
    dataset.credit.is_none()
}

/// Reads, splits and audits the images. Training needs `Dataset::check` to pass too.
pub(crate) fn load(recipe: &Recipe) -> Result<Dataset> {
    let (data, input) = (&recipe.data, recipe.base.input_size);
    let folder = match Source::of(&data.source)? {
        Source::Sample => None,
        Source::Folder(path) => Some(path),
        Source::Download(archive) => Some(archive.folder()?),
    };
    let root = folder.as_deref().unwrap_or(Path::new(&data.source));
    let listing = folder
        .as_deref()
        .map_or_else(sample::list, Listing::of_folder);
    let mut listing = listing.with_context(|| root.display().to_string())?;
    listing
        .notes
        .extend(listing.untrained.iter().map(Untrained::note));
    listing.keep_share(data.share);
    let range = listing.measure_range();
    listing.set_levels(range.map_or(Levels::OwnRange, Levels::Fixed));

    let side = scan::typical_side(&listing.splits[0]);
    let input_size = input.for_side(side);
    // Detail beyond the input's is of no use to the network, so it is not kept.
    let image_size = side.min(input_size);
    let files = listing.class_sizes();
    let keep = Keep {
        size: image_size,
        memory_mb: data.memory_mb,
        // `evaluate` needs those of a user's own photos, to tell them from new ones.
        sketches: data.group_near_duplicates || is_own(&listing.credit),
    };
    let (mut listing, unreadable) = scan::scan(listing, keep);
    let duplicates = duplicates::group(&mut listing, data.group_near_duplicates);
    let leaks = splitting::split(&mut listing, data);
    let audit = Audit::new(root, &listing, &files, unreadable, duplicates, leaks);
    let [train, validation, certify, test] = listing.splits.map(Split::new);
    Ok(Dataset {
        credit: listing.credit,
        classes: listing.classes,
        image_size,
        input_size,
        range,
        audit,
        train,
        validation,
        certify,
        test,
    })
}
