//! Changes some of TrashNet's labels at random, and counts them among a run's suspects.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use rand::seq::IteratorRandom;

use crate::candor::{copy_cache, succeed};
use crate::folders::{copy, photos, place, trashnet, workplace};
use crate::results::results;
use crate::runs::{TRASHNET_RUN, train};

const CHANGED: usize = 75;

pub(crate) fn count() {
    let (folder, mut all) = (workplace("wrong-labels"), photos(&trashnet(), 0));
    let classes = BTreeSet::from_iter(all.iter().map(|(_, class)| class.clone()));
    let random = &mut candor_test_support::random(0);
    for (_, class) in &mut all[..CHANGED] {
        let others = classes.iter().filter(|&other| other != class);
        *class = others.choose(random).unwrap().clone();
    }
    let data = folder.join("data");
    copy(&all, &data);
    let changed = all[..CHANGED].iter().map(|photo| place(photo, &data));
    let changed = HashSet::<_>::from_iter(changed);
    let count = |files: &[&str]| {
        files
            .iter()
            .filter(|&file| changed.contains(Path::new(file)))
            .count()
    };

    copy_cache(&TRASHNET_RUN, &folder.join("dinov2"));
    for recipe in ["dinov2", "photos"] {
        let run = folder.join(recipe);
        succeed(train(&data, &run, &["report.wrong_labels=1000"]).args(["--recipe", recipe]));
        let mut splits = csv::Reader::from_path(run.join("splits.csv")).unwrap();
        let splits: Vec<HashMap<String, String>> =
            splits.deserialize().map(Result::unwrap).collect();
        let judged = splits
            .iter()
            .filter(|row| ["train", "validation", "test"].contains(&row["split"].as_str()));
        let results = results(&run);
        let suspects = results["suspect_labels"].as_array().unwrap().iter();
        let suspects = Vec::from_iter(suspects.map(|suspect| suspect["file"].as_str().unwrap()));
        let among = |first: usize| count(&suspects[..first.min(suspects.len())]);
        println!(
            "{recipe}: {} of the {CHANGED} changed labels were judged. The first 24 suspects have {}, the first 50 have {}, and all {} have {}",
            count(&Vec::from_iter(judged.map(|row| row["file"].as_str()))),
            among(24),
            among(50),
            suspects.len(),
            count(&suspects),
        );
    }
}
