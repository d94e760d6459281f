//! How often monitoring reports drift in inboxes of 300 photos. Each photo is classified once, and the inboxes are drawn from the answers.

use std::fs;
use std::path::Path;

use candor_bundle::manifest::Manifest;
use candor_calibration::drift::Observation;
use candor_calibration::order::shuffled;
use candor_images::preprocessing::{brightness, central_square};
use candor_review::monitor::{Baseline, Monitoring, NewPhoto};
use candor_review::sorted::Sorted;
use serde_json::Value;

use crate::candor::{copy_cache, json_lines, predict, succeed};
use crate::folders::{Photo, copy, photos, trashnet, workplace};
use crate::runs::{TRASHNET_RUN, train};

pub(crate) const SPLITS: u64 = 2;
const TRAINED_ON: usize = 900;
const DRAWS: u64 = 500;
/// `trash` has too few photos to fill an inbox.
const CLASSES: [&str; 5] = ["paper", "glass", "plastic", "metal", "cardboard"];

/// What the model made of a photo, and its brightness.
type Seen = (Sorted, f32);
/// With the photo's true class.
type Answered = (String, Seen);

pub(crate) fn count(seed: u64) {
    println!("Split {seed}");
    let (folder, all) = (workplace("drift"), photos(&trashnet(), seed));
    let (known, rest) = all.split_at(TRAINED_ON);
    let model = Model::train(&folder, "all", known);
    let (usual, dark) = (
        model.answer(rest),
        model.answer(&darkened(&rest[..450], &folder)),
    );
    let other_things = candor_test_support::real("everyday-photos/unknown");
    let everyday = model.answer(&photos(&other_things, 0));
    model.report("Unchanged", |seed| draw(&usual, 300, seed, |_| true));
    model.report("80% of one class", |seed| {
        mixed(&usual, CLASSES[seed as usize % CLASSES.len()], 240, seed)
    });
    model.report("Brightness at 0.4", |seed| draw(&dark, 300, seed, |_| true));
    model.report("15% everyday objects", |seed| {
        [
            draw(&usual, 255, seed, |_| true),
            draw(&everyday, 45, seed, |_| true),
        ]
        .concat()
    });

    let model = Model::train(
        &folder,
        "no-metal",
        &Vec::from_iter(known.iter().filter(|photo| photo.1 != "metal").cloned()),
    );
    let usual = model.answer(&rest[..900]);
    model.report("Unchanged, for a model without metal", |seed| {
        mixed(&usual, "metal", 0, seed)
    });
    model.report("15% metal, for that model", |seed| {
        mixed(&usual, "metal", 45, seed)
    });
    let metal = || {
        usual
            .iter()
            .filter(|photo| photo.0 == "metal")
            .map(|(_, (sorted, _))| sorted)
    };
    println!(
        "Of {} photos of metal, it flags {} and accepts {}",
        metal().count(),
        metal()
            .filter(|one| one.observation.is_none_of_these)
            .count(),
        metal().filter(|one| one.is_accepted).count(),
    );
}

fn draw(
    photos: &[Answered],
    size: usize,
    seed: u64,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Seen> {
    let all = shuffled(photos.len(), seed)
        .into_iter()
        .map(|photo| &photos[photo]);
    let drawn = Vec::from_iter(
        all.filter(|photo| is_wanted(&photo.0))
            .take(size)
            .map(|photo| photo.1.clone()),
    );
    assert_eq!(drawn.len(), size);
    drawn
}

/// An inbox of which so many photos are of one class.
fn mixed(photos: &[Answered], class: &str, size: usize, seed: u64) -> Vec<Seen> {
    [
        draw(photos, size, seed, |own| own == class),
        draw(photos, 300 - size, seed, |own| own != class),
    ]
    .concat()
}

fn darkened(photos: &[Photo], folder: &Path) -> Vec<Photo> {
    fs::create_dir(folder.join("dark")).unwrap();
    let darken = |(number, (file, class)): (usize, &Photo)| {
        let (mut pixels, copy) = (
            image::open(file).unwrap().into_rgb8(),
            folder.join(format!("dark/{number}.png")),
        );
        pixels
            .iter_mut()
            .for_each(|value| *value = (f32::from(*value) * 0.4).round() as u8);
        pixels.save(&copy).unwrap();
        (copy, class.clone())
    };
    photos.iter().enumerate().map(darken).collect()
}

struct Model {
    run: std::path::PathBuf,
    manifest: Manifest,
    baseline: Baseline,
}

impl Model {
    fn train(folder: &Path, name: &str, photos: &[Photo]) -> Self {
        let run = folder.join("runs").join(name);
        copy(photos, &folder.join(name));
        copy_cache(&TRASHNET_RUN, &run);
        succeed(&mut train(&folder.join(name), &run, &["target_error=0.1"]));
        let read = |file: &str| fs::read(run.join("bundle").join(file)).unwrap();
        let manifest = Manifest::from_json(&read("manifest.json")).unwrap();
        let baseline = Baseline::read(
            &manifest,
            &Vec::from_iter(Baseline::files(&manifest).into_iter().map(read)),
        )
        .unwrap();
        Self {
            run,
            manifest,
            baseline,
        }
    }

    fn answer(&self, photos: &[Photo]) -> Vec<Answered> {
        let said = succeed(
            predict(&self.run)
                .arg("--probabilities")
                .args(photos.iter().map(|(file, _)| file)),
        );
        let (classes, number) = (&self.manifest.classes, |value: &Value| {
            value.as_f64().unwrap() as f32
        });
        let sorted = |line: &Value| Sorted {
            observation: Observation {
                answer: classes
                    .iter()
                    .position(|class| line["label"] == **class)
                    .unwrap(),
                confidence: number(&line["confidence"]),
                novelty: number(&line["novelty"]),
                is_none_of_these: line["none_of_these"] == true,
            },
            is_accepted: line["decision"] == "accepted",
            guesses: Vec::new(),
            // The assessor's probabilities stand in. They have no part in whether drift is found.
            scaled: classes
                .iter()
                .map(|class| number(&line["probabilities"][class]))
                .collect(),
        };
        let answered = |((file, class), line): (&Photo, Value)| {
            let square = central_square(&image::open(file).unwrap().into_rgb8(), 32);
            (class.clone(), (sorted(&line), brightness(&square)))
        };
        photos.iter().zip(json_lines(&said)).map(answered).collect()
    }

    fn report(&self, title: &str, inbox: impl Fn(u64) -> Vec<Seen>) {
        let new_photo = |(sorted, brightness)| NewPhoto {
            brightness,
            file: String::new(),
            path: String::new(),
            sorted,
            is_repeat: false,
        };
        let monitor = |seed| {
            Monitoring::new(
                &self.manifest,
                &self.baseline,
                &Vec::from_iter(inbox(seed).into_iter().map(new_photo)),
            )
        };
        let found = Vec::from_iter((0..DRAWS).map(monitor));
        let drifted = found.iter().filter(|one| one.drift).count();
        let explained = found.iter().filter(|one| one.only_shares_changed).count();
        println!(
            "{title}: drift in {drifted} of {DRAWS} inboxes, and only in the shares in {explained}"
        );
    }
}
