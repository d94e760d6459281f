//! The built-in sample of CIFAR-10.

mod layout;

use anyhow::{Context, Result};
use candor_shared::decode::decode;
use candor_shared::manifest::DatasetCredit;
use candor_shared::probability::Fraction;
use image::imageops::crop_imm;

use crate::dataset::{Dataset, Split};
use layout::{CLASSES, PER_CLASS, SIDE, corner};

const SHEET: &[u8] = include_bytes!("../assets/cifar10/sheet.jpg");
const CREDIT: &str =
    "Alex Krizhevsky, “Learning Multiple Layers of Features from Tiny Images”, 2009";

/// The first `share` of each split, with equally many images of each class and at least one.
pub(crate) fn load(share: Fraction) -> Result<Dataset> {
    let sheet = decode(SHEET).context("the built-in sample")?;
    let [train, validation, certify, test] = std::array::from_fn(|split| {
        let start = PER_CLASS[..split].iter().sum::<usize>() * CLASSES.len();
        let per_class = (PER_CLASS[split] as f64 * share.get()).round().max(1.0) as usize;
        let positions = start..start + per_class * CLASSES.len();
        let cut = |(x, y)| crop_imm(&sheet, x, y, SIDE, SIDE).to_image();
        Split {
            images: positions.clone().map(corner).map(cut).collect(),
            labels: positions.map(|position| position % CLASSES.len()).collect(),
        }
    });
    Ok(Dataset {
        credit: DatasetCredit {
            name: "CIFAR-10".to_owned(),
            credit: CREDIT.to_owned(),
        },
        classes: CLASSES.map(String::from).into(),
        image_size: SIDE,
        train,
        validation,
        certify,
        test,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn splits_are_balanced_and_share_no_image() -> Result<()> {
        let Dataset {
            train,
            validation,
            certify,
            test,
            ..
        } = load(Fraction::try_from(1.0)?)?;
        let splits = [&train, &validation, &certify, &test];
        assert_eq!(splits.map(Split::len), [3200, 800, 800, 2000]);
        for split in splits {
            let count = |class| split.labels.iter().filter(|&&label| label == class).count();
            assert!((0..10).all(|class| count(class) == split.len() / 10));
        }
        let images = splits.iter().flat_map(|split| &split.images);
        assert_eq!(
            images
                .map(|image| image.as_raw())
                .collect::<HashSet<_>>()
                .len(),
            6800
        );
        Ok(())
    }
}
