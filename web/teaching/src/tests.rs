use std::cell::RefCell;

use candor_bundle::architecture::{Backbone, Stem};
use candor_bundle::files::BundleFiles;
use candor_bundle::format::MANIFEST_FILE;
use candor_bundle::manifest::Manifest;
use candor_nets::{Cnn, Model, Network, Random, Weights};
use candor_protocol::teaching::{LabelledSample, Renaming, Tested};
use futures::executor::block_on;
use image::Rgb;

use super::*;

const FEATURES: usize = 512;

/// Teaching reads only features, so any encoder will do.
fn teacher() -> Result<Teacher> {
    let (backbone, stem, device) = (Backbone::Resnet18, Stem::Imagenet, &Device::flex());
    let network = Network::untrained(backbone, stem, 1, &mut Random::new(0, "test"), device);
    let encoder = Cnn::new(backbone, stem, network.rounded(Precision::Int8)?);
    Ok(Teacher::of(Rc::new(encoder), device))
}

/// Frames of one scene differ a little. A scene's features tell nothing of its class.
fn frame(scene: u64, frame: u64, label: usize, burst: Option<u64>) -> LabelledSample {
    let [mut of_scene, mut own] = [
        Random::new(scene, "scene"),
        Random::new(frame, &scene.to_string()),
    ];
    let picture = RgbImage::from_fn(32, 32, |_, _| Rgb([(own.uniform() * 255.0) as u8; 3]));
    let features = (0..FEATURES).map(|_| (of_scene.uniform() - 0.5 + 0.1 * own.uniform()) as f32);
    let sample = Sample {
        hash: hash_of(&picture),
        features: features.flat_map(f32::to_le_bytes).collect(),
        picture: jpeg(&picture).expect("it is small"),
    };
    LabelledSample {
        is_doubtful: false,
        sample,
        label,
        burst,
    }
}

fn course(photos: impl IntoIterator<Item = LabelledSample>) -> Course {
    Course {
        classes: ["a", "b", "c"].map(String::from).into(),
        photos: photos.into_iter().collect(),
        target_error: 0.1.try_into().expect("it is in range"),
    }
}

fn gather(
    photos: impl IntoIterator<Item = LabelledSample>,
) -> Result<(Shots, Vec<(String, usize)>)> {
    Shots::gather(course(photos), FEATURES)
}

/// Four frames of each of 40 scenes, in two classes.
fn scenes(as_bursts: bool) -> impl Iterator<Item = LabelledSample> {
    (0..160).map(move |number| {
        frame(
            number / 4,
            number,
            (number / 4 % 2) as usize,
            as_bursts.then_some(number / 4),
        )
    })
}

fn held_out(shots: &Shots) -> Result<Tested> {
    let (model, _) = teacher()?.train(shots, 0.1.try_into()?, &drop)?;
    Ok(report::tested(&model.test_predictions))
}

#[test]
fn bursts_stay_in_one_fold_or_the_figures_would_flatter() -> Result<()> {
    let right = |as_bursts| -> Result<[usize; 2]> {
        let Tested { labels, raw, .. } = held_out(&gather(scenes(as_bursts))?.0)?;
        Ok([
            raw.iter()
                .zip(&labels)
                .filter(|(answer, label)| answer.class == **label)
                .count(),
            labels.len(),
        ])
    };
    // A coin gets more than 29 of 40 once in a thousand times.
    assert!(matches!(right(true)?, [..=29, 40]));
    assert!(matches!(right(false)?, [150..=160, 160]));
    Ok(())
}

#[test]
fn the_order_in_which_photos_came_changes_nothing() -> Result<()> {
    let photos =
        Vec::from_iter((0..23).map(|number| frame(number, 0, usize::from(number < 3) * 2, None)));
    let sorted = |shots: Shots| {
        let photos = shots
            .photos
            .into_iter()
            .map(|photo| (photo.label, photo.picture));
        (Vec::from_iter(photos), shots.shots)
    };
    let (shots, too_small) = gather(photos.clone())?;
    assert_eq!(shots.classes, ["a", "c"]);
    assert_eq!(too_small, [("b".to_owned(), 0)]);
    assert_eq!(sorted(shots), sorted(gather(photos.into_iter().rev())?.0));
    Ok(())
}

#[test]
fn copies_count_once_so_a_class_of_them_is_left_out() -> Result<()> {
    let copies = (0..3).map(|number| {
        let mut copy = frame(9, 9, 1, None);
        copy.sample.hash[0] = number;
        copy
    });
    let others = (0..3).map(|number| frame(number, 0, 0, None));
    let taught = teacher()?.teach(course(others.chain(copies)), &drop)?;
    assert!(taught.model.is_none());
    assert_eq!(taught.too_small, [("b".to_owned(), 1), ("c".to_owned(), 0)]);
    Ok(())
}

#[test]
fn the_fewest_photos_give_whole_bundles_and_progress_reaches_its_end() -> Result<()> {
    let shares = RefCell::new(Vec::new());
    let note = |progress| {
        if let Progress::Step { share, .. } = progress {
            shares.borrow_mut().push(share);
        }
    };
    let photos = (0..6).map(|number| frame(number, 0, number as usize % 2, None));
    let (report, archives) = teacher()?
        .teach(course(photos), &note)?
        .model
        .context("no model")?;
    assert!(shares.borrow().is_sorted() && shares.borrow().last() == Some(&1.0));
    assert!(
        report.caveats[0].starts_with("Too little data")
            && report.abstention.contains("every answer for review")
    );
    for (archive, pictures) in [(archives.with_pictures, 1), (archives.without_pictures, 0)] {
        let files = BundleFiles::from_archive(&archive)?;
        let manifest = Manifest::from_json(&files.0[MANIFEST_FILE])?;
        assert_eq!(files.checksums(), manifest.files);
        assert_eq!(
            archive
                .windows(6)
                .filter(|bytes| bytes == b"\x10JFIF\0")
                .count(),
            pictures
        );
        let model = Model::load(&manifest.architecture, 2, &files, &Device::flex())?;
        block_on(model.check(&manifest.reference_output))?;
    }
    Ok(())
}

/// Two classes that are easy to tell apart, and a last photo that has the wrong label.
fn with_a_stray() -> Vec<LabelledSample> {
    let photo = |number: u64| {
        let kind = number as usize % 2;
        let mut photo = frame(number, 0, if number == 60 { 1 - kind } else { kind }, None);
        let shifted = photo
            .sample
            .feature_values()
            .into_iter()
            .map(|value| value + kind as f32 - 0.5);
        photo.sample.features = shifted.flat_map(f32::to_le_bytes).collect();
        photo
    };
    (0..=60).map(photo).collect()
}

#[test]
fn only_the_photo_with_the_wrong_label_is_suspected() -> Result<()> {
    let photos = with_a_stray();
    let (report, _) = teacher()?
        .teach(course(photos.clone()), &drop)?
        .model
        .context("no model")?;
    let suspects = Vec::from_iter(
        report
            .suspects
            .iter()
            .map(|suspect| (suspect.hash, &*suspect.looks_like)),
    );
    assert_eq!(suspects, [(photos[60].sample.hash, "a")]);
    Ok(())
}

#[test]
fn a_renamed_model_is_the_one_that_training_with_that_name_gives() -> Result<()> {
    let taught = |name: &str| -> Result<Archives> {
        let mut course = course((0..6).map(|number| frame(number, 0, number as usize % 2, None)));
        course.classes[0] = name.to_owned();
        Ok(teacher()?
            .teach(course, &drop)?
            .model
            .context("no model")?
            .1)
    };
    let (old, new) = ("a".to_owned(), "zebra".to_owned());
    let [renamed, expected] = [
        rename(&taught("a")?, &Renaming { old, new })?,
        taught("zebra")?,
    ];
    assert!(
        renamed.with_pictures == expected.with_pictures
            && renamed.without_pictures == expected.without_pictures
    );
    Ok(())
}
