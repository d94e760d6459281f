//! Exported models in ONNX Runtime beside `predict`, on real photos of mixed sizes.

use std::path::{Path, PathBuf};
use std::time::Instant;

use candor_calibration::order::shuffled;
use image::imageops::FilterType;

use crate::browser::{Page, WebGpu};
use crate::candor::{DEMO_RUN, predict, shared_run, succeed};
use crate::exported::Comparison;
use crate::{ROUNDS, report};

const PHOTOS: usize = 500;
/// So many are timed in each round.
const TIMED: usize = 100;
const WIDTHS: [u32; 5] = [160, 333, 640, 1024, 2000];

/// JPEG files of several widths, half of them on their side.
fn photos(source: &Path, folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(source)
        .sort_by_file_name()
        .into_iter();
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().into_path()));
    files.retain(|file| {
        file.extension().is_some_and(|ending| {
            ending.eq_ignore_ascii_case("jpg") || ending.eq_ignore_ascii_case("jpeg")
        })
    });
    let save = |(number, &file): (usize, &usize)| {
        let (photo, width) = (
            image::open(&files[file]).unwrap(),
            WIDTHS[number % WIDTHS.len()],
        );
        let [width, height] = [width, width * 3 / 4];
        let (width, height) = if number % 2 == 0 {
            (width, height)
        } else {
            (height, width)
        };
        let copy = folder.join(format!("{number}.jpg"));
        photo
            .resize_to_fill(width, height, FilterType::Triangle)
            .save(&copy)
            .unwrap();
        copy
    };
    std::fs::create_dir_all(folder).unwrap();
    shuffled(files.len(), 0)
        .iter()
        .cycle()
        .take(PHOTOS)
        .enumerate()
        .map(save)
        .collect()
}

/// Teach's export, from thirty photos of three classes.
fn taught(trashnet: &Path, folder: &Path) -> PathBuf {
    for class in ["glass", "metal", "paper"] {
        let own = folder.join("taught").join(class);
        std::fs::create_dir_all(&own).unwrap();
        let entries = walkdir::WalkDir::new(trashnet.join(class))
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        for entry in entries.map(Result::unwrap).step_by(10).take(30) {
            std::fs::copy(entry.path(), own.join(entry.file_name())).unwrap();
        }
    }
    let page = Page::open(&DEMO_RUN, WebGpu::Missing, "#/teach");
    page.choose("teach-folder", &[folder.join("taught")]);
    page.taught();
    let (name, contents) = page.download("export");
    std::fs::write(folder.join(&name), contents).unwrap();
    folder.join(name)
}

pub(crate) fn compare(trashnet: &Path, everyday: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let [rubbish, things] = [(trashnet, "rubbish"), (everyday, "things")]
        .map(|(source, name)| photos(source, &folder.path().join(name)));
    let cascade = shared_run("trashnet", &[Path::new("--data"), trashnet]);
    for (name, run, flags, photos) in [
        ("The demo", &*DEMO_RUN, &[][..], &things),
        (
            "The demo's ResNet-18",
            &DEMO_RUN,
            &["--method=assessor"],
            &things,
        ),
        (
            "TrashNet's cascade",
            &cascade,
            &["--method=cascade"],
            &rubbish,
        ),
        (
            "A taught model",
            &taught(trashnet, folder.path()),
            &[],
            &rubbish,
        ),
    ] {
        let mut all = Comparison::new(run, flags, photos);
        all.differences.sort_by(f64::total_cmp);
        println!(
            "{name}: {:.1} MB. Of {PHOTOS} photos, {} have predict's label and decision, and {} are within 0.01. The largest difference is {:.3}.",
            all.megabytes,
            all.agrees.iter().filter(|&&agrees| agrees).count(),
            all.differences
                .partition_point(|&difference| difference <= 0.01),
            all.differences[PHOTOS - 1]
        );
        let round = |_| {
            let in_runtime = Comparison::new(run, flags, &photos[..TIMED]).about["seconds"]
                .as_f64()
                .unwrap();
            let start = Instant::now();
            succeed(predict(run).args(flags).args(&photos[..TIMED]));
            [in_runtime, start.elapsed().as_secs_f64()].map(|seconds| TIMED as f64 / seconds)
        };
        report("  in ONNX Runtime, to predict", (0..ROUNDS).map(round));
    }
}
