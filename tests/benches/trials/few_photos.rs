//! How often 80 photos a class certify a target, and how many of the other photos are then accepted.

use std::path::{Path, PathBuf};

use candor_calibration::order::shuffled;
use candor_calibration::text::percent;

use crate::candor::{copy_cache, succeed};
use crate::folders::{Photo, copy, photos, take_of_each, trashnet, workplace};
use crate::results::{accepted, accuracy, results};
use crate::runs::{TRASHNET_RUN, train};

const DRAWS: u64 = 10;
const OF_EACH: usize = 80;
const ANIMALS: [&str; 5] = ["camel", "elephant", "lion", "tiger", "wolf"];
/// The draws and their test photos all come from so many of each animal.
const OF_EACH_ANIMAL: usize = 300;
const RECOMMENDED: [&str; 2] = ["auto", "cascade"];

pub(crate) fn certify() {
    draw(
        "trashnet",
        &photos(&trashnet(), 0),
        0.1,
        Some(TRASHNET_RUN.clone()),
    );
    let mut animals = photos(&candor_test_support::real("cifar100/train"), 0);
    animals.retain(|(_, class)| ANIMALS.contains(&class.as_str()));
    draw(
        "animals",
        &take_of_each(&mut animals, OF_EACH_ANIMAL),
        0.05,
        None,
    );
}

/// `with_features` is a run whose cache has these photos.
fn draw(name: &str, all: &[Photo], target: f64, mut with_features: Option<PathBuf>) {
    let mut found = RECOMMENDED.map(|_| Vec::new());
    for seed in 0..DRAWS {
        let folder = workplace(&format!("few-{name}-{seed}"));
        let order = shuffled(all.len(), seed).into_iter();
        let mut rest = Vec::from_iter(order.map(|photo| all[photo].clone()));
        copy(
            &take_of_each(&mut rest, OF_EACH),
            &folder.join("photos/train"),
        );
        copy(&rest, &folder.join("photos/test"));
        for (method, found) in RECOMMENDED.iter().zip(&mut found) {
            let run = folder.join(method);
            if let Some(earlier) = &with_features {
                copy_cache(earlier, &run);
            }
            found.push(try_draw(&folder.join("photos"), &run, target, method));
            with_features = Some(run);
        }
    }
    for (method, found) in RECOMMENDED.iter().zip(found) {
        let certified = || found.iter().filter_map(|(_, accepted)| *accepted);
        println!(
            "{name}, for {} with calibration.recommend={method}: {} right. {} of {DRAWS} draws certify; accepted {}, and wrong among those {}, which is above the target in {}",
            percent(target),
            spread(found.iter().map(|(accuracy, _)| *accuracy)),
            certified().count(),
            spread(certified().map(|[share, _]| share)),
            spread(certified().map(|[_, error]| error)),
            certified().filter(|&[_, error]| error > target).count(),
        );
    }
}

fn try_draw(data: &Path, run: &Path, target: f64, method: &str) -> (f64, Option<[f64; 2]>) {
    let target = format!("target_error={target}");
    let method = format!("calibration.recommend={method}");
    succeed(&mut train(data, run, &[&target, &method]));
    let results = results(run);
    (accuracy(&results), accepted(&results))
}

/// The mean of some shares, and their range.
fn spread(shares: impl Iterator<Item = f64>) -> String {
    let mut shares = Vec::from_iter(shares);
    shares.sort_by(f64::total_cmp);
    let Some((&least, &most)) = shares.first().zip(shares.last()) else {
        return "none".to_owned();
    };
    let mean = shares.iter().sum::<f64>() / shares.len() as f64;
    format!(
        "{} ({} to {})",
        percent(mean),
        percent(least),
        percent(most)
    )
}
