//! The built-in sample of CIFAR-10.

mod layout;

use anyhow::Result;
use candor_images::decode::decode;
use image::imageops::crop_imm;

use super::listing::{Entry, Listing};
use super::{Picture, cifar};
use layout::{CLASSES, PER_CLASS, SIDE, corner};

pub(super) const NAME: &str = "sample";
const SHEET: &[u8] = include_bytes!("../../assets/cifar10/sheet.jpg");

pub(super) fn list() -> Result<Listing> {
    let sheet = decode(SHEET)?;
    let entry = |position| {
        let (x, y) = corner(position);
        Entry {
            name: format!("image {}", position + 1),
            picture: Picture::from(crop_imm(&sheet, x, y, SIDE, SIDE).to_image()),
            label: position % CLASSES.len(),
        }
    };
    let mut positions = 0..;
    Ok(Listing {
        credit: cifar::credit(CLASSES.len()),
        classes: CLASSES.map(String::from).into(),
        splits: PER_CLASS.map(|size| {
            positions
                .by_ref()
                .take(size * CLASSES.len())
                .map(entry)
                .collect()
        }),
        notes: Vec::new(),
        untrained: Vec::new(),
    })
}
