//! Folders of photos: their splits, their duplicates, and what the audit says of them.

use image::imageops::{self, FilterType};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;
use crate::report::audit::faults;

const HEIC: &[u8] = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic";

fn photos(folder: &Path) -> Result<Dataset> {
    let mut draft = Draft::open("photos", Path::new(""))?;
    draft.set("data.source", folder.to_string_lossy().as_ref().into())?;
    draft.set_text("data.cross_validate_up_to=0")?;
    load(&draft.finish()?, &EarlierRun::default())
}

/// Random blotches, from a camera that has moved by `shift` of 48 pixels.
fn shot(scene: u64, shift: u32) -> RgbImage {
    let mut random = StdRng::seed_from_u64(scene);
    let blotches = RgbImage::from_fn(10, 10, |_, _| Rgb(random.random()));
    let whole = imageops::resize(&blotches, 56, 56, FilterType::Triangle);
    imageops::crop_imm(&whole, shift, 0, 48, 48).to_image()
}

fn folder_with(files: impl IntoIterator<Item = (String, RgbImage)>) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, picture) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        picture.save(path)?;
    }
    Ok(folder)
}

/// Different scenes: `first` of the class a, and the rest of b.
fn scenes(first: u64, all: u64) -> impl Iterator<Item = (String, RgbImage)> {
    let class = move |scene| if scene < first { "a" } else { "b" };
    (0..all).map(move |scene| (format!("{}/{scene}.png", class(scene)), shot(scene, 0)))
}

fn said(audit: &Audit) -> String {
    faults(audit, 0.05.try_into().expect("a fraction"))
        .iter()
        .map(|section| section.to_text())
        .collect()
}

#[test]
fn each_class_is_split_alike_and_a_small_one_is_repeated() -> Result<()> {
    let folder = folder_with(scenes(140, 160))?;
    let dataset = photos(folder.path())?;
    let sizes = Vec::from_iter(
        dataset
            .audit
            .classes
            .iter()
            .map(|class| class.images.each()),
    );
    assert_eq!(sizes, [[84, 14, 21, 21], [12, 2, 3, 3]]);
    assert_eq!((dataset.image_size, dataset.input_size), (48, 96));
    assert!(
        (dataset.audit.lowest_certifiable_error - (1.0 - 0.05_f64.powf(1.0 / 24.0))).abs() < 1e-9
    );
    let text = said(&dataset.audit);
    assert!(
        text.contains("too small to judge calibration") && !text.contains("fewer than"),
        "{text}"
    );

    // The mean class has 48 images, four times the small one's.
    for (balance, expected) in [(0.0, [84, 12]), (0.5, [84, 24]), (1.0, [84, 48])] {
        let images =
            candor_calibration::classes::balanced(&dataset.train.labels, 2, balance).into_iter();
        let labels = images.map(|image| dataset.train.labels[image]);
        assert_eq!(class_sizes(labels, 2), expected);
    }
    Ok(())
}

#[test]
fn repeated_shots_stay_in_one_split_and_certify_counts_them_once() -> Result<()> {
    let burst = |scene: u64| {
        let class = ["a", "b"][scene as usize % 2];
        [0, 1, 3].map(|shift| (format!("{class}/{scene}-{shift}.jpg"), shot(scene, shift)))
    };
    let folder = folder_with((0..40).flat_map(burst))?;
    let dataset = photos(folder.path())?;
    let mut places = vec![Vec::new(); 40];
    for (name, split) in SPLITS.into_iter().zip(dataset.splits()) {
        for origin in &split.ids {
            let file = Path::new(&origin.name)
                .file_name()
                .context("a file")?
                .to_string_lossy();
            places[file
                .split('-')
                .next()
                .context("a scene")?
                .parse::<usize>()?]
            .push(name);
        }
    }
    let whole = [
        &["train"; 3][..],
        &["validation"; 3],
        &["certify"],
        &["test"; 3],
    ];
    assert!(
        places.iter().all(|place| whole.contains(&&place[..])),
        "{places:?}"
    );
    assert!(
        whole
            .iter()
            .all(|&split| places.iter().any(|place| place == split))
    );
    assert_eq!(
        (
            dataset.audit.duplicate_groups.len(),
            dataset.audit.leaks.len()
        ),
        (40, 0)
    );
    Ok(())
}

#[test]
fn a_fixed_cameras_photos_are_split_all_the_same_with_a_note() -> Result<()> {
    let frame = |number: u32| {
        let mut picture = shot(u64::from(number % 2), 0);
        picture[(number, 0)] = Rgb([255; 3]);
        (format!("{}/{number}.png", number % 2), picture)
    };
    let folder = folder_with((0..40).map(frame))?;
    let audit = photos(folder.path())?.audit;
    assert_eq!(audit.images.each(), [24, 4, 6, 6]);
    assert!(said(&audit).contains("images of 0, 1 look alike"));
    Ok(())
}

#[test]
fn copies_across_splits_and_labels_are_named() -> Result<()> {
    let smaller = imageops::resize(&shot(2, 0), 40, 40, FilterType::Lanczos3);
    let in_train = scenes(10, 20).map(|(name, picture)| (format!("train/{name}"), picture));
    let others = [
        ("test/a/same.png", shot(1, 0)),
        ("test/a/smaller.jpg", smaller),
        ("train/b/mislabelled.png", shot(3, 0)),
    ];
    let folder =
        folder_with(in_train.chain(others.map(|(name, picture)| (name.to_owned(), picture))))?;
    let audit = photos(folder.path())?.audit;
    let text = said(&audit)
        .replace(&*folder.path().to_string_lossy(), "")
        .replace('\\', "/");
    for line in [
        "under two labels: 1",
        "/train/a/3.png is identical to /train/b/mislabelled.png",
        "in two splits: 2",
        "/train/a/1.png is identical to /test/a/same.png",
        "/train/a/2.png looks like /test/a/smaller.jpg",
        "fewer than 20 images: a, b",
        "no test image of b",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    assert_eq!((audit.files(), audit.images.total()), (23, 21));
    Ok(())
}

#[test]
fn empty_folders_strange_classes_and_broken_files_are_named_and_counted() -> Result<()> {
    let in_train = scenes(5, 10).map(|(name, picture)| (format!("train/{name}"), picture));
    let others = ["test/a/whole.jpg", "test/only here/1.png"]
        .into_iter()
        .zip(10..);
    let folder =
        folder_with(in_train.chain(others.map(|(name, scene)| (name.to_owned(), shot(scene, 0)))))?;
    let at = |name| folder.path().join(name);
    let jpeg = fs::read(at("test/a/whole.jpg"))?;
    fs::write(at("train/a/half.jpg"), &jpeg[..jpeg.len() / 2])?;
    fs::write(at("train/b/zero.jpg"), "")?;
    fs::write(at("train/b/.DS_Store"), "")?;
    fs::create_dir(at("train/0 empty"))?;

    let dataset = open(folder.path(), &[])?;
    assert_eq!(dataset.classes, ["a", "b"]);
    let text = said(&dataset.audit);
    for line in [
        "cannot be read: 2",
        "half.jpg: the image is cut off",
        "zero.jpg: the file is empty",
        "0 empty holds no images",
        "only here is left out",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    Ok(())
}

#[test]
fn many_heic_files_stop_training_until_each_has_a_jpeg_beside_it() -> Result<()> {
    let folder = folder_with(scenes(15, 30))?;
    let heic = |number| folder.path().join(format!("a/IMG_{number}.HEIC"));
    (0..4).try_for_each(|number| fs::write(heic(number), HEIC))?;
    let message = refusal(folder.path());
    assert!(
        message.contains("4 of its 34 image files") && message.contains("*.heic"),
        "{message}"
    );
    assert_eq!(
        open(folder.path(), &["data.max_unreadable=1"])?
            .audit
            .unreadable
            .len(),
        4
    );

    for (number, ending) in (0..).zip(["HEIC.jpg", "HEIC.jpg", "HEIC.jpg", "JPG"]) {
        shot(100 + number, 0).save(heic(number).with_extension(ending))?;
    }
    let audit = open(folder.path(), &[])?.audit;
    assert_eq!((audit.files(), audit.unreadable.len()), (34, 0));
    assert!(said(&audit).contains("of the same name: 4"));
    Ok(())
}

#[test]
fn new_images_are_matched_to_a_models_classes_by_name() -> Result<()> {
    let classes = ["1", "10", "2", "crème", "Cat", "cat", "train"].map(String::from);
    let labels = |files: &[&str]| -> Result<Vec<Option<usize>>> {
        let folder = folder_of(files.iter().copied().zip(0..))?;
        let (_, images) = labelled::list(folder.path(), &classes, &mut Vec::new())?;
        Ok(images
            .iter()
            .map(|image| Some(image.label).filter(|&label| label < 7))
            .collect())
    };
    assert_eq!(labels(&["2/a.png"])?, [Some(2)]);
    assert_eq!(
        labels(&["3/a.png", "CAT/a.png", "CRE\u{300}ME/a.png"])?,
        [None, None, Some(3)]
    );
    assert_eq!(
        labels(&["train/1/a.png", "train/10/a.png", "test/10/a.png"])?,
        [Some(1)]
    );
    assert_eq!(labels(&["val/1/a.png", "test/2/a.png"])?, [Some(2)]);
    let refusal = labels(&["x/a.png", "y/a.png"]).expect_err("no class is the model's");
    assert!(format!("{refusal:#}").contains("one or more of the model's classes"));
    Ok(())
}

#[test]
fn certify_follows_a_users_own_held_out_split_or_says_that_it_cannot() -> Result<()> {
    let in_splits = |splits: &[&str]| {
        let each = |(scene, (name, picture))| {
            (format!("{}/{name}", splits[scene % splits.len()]), picture)
        };
        photos(folder_with(scenes(30, 60).enumerate().map(each))?.path())
    };
    let dataset = in_splits(&["train", "val", "test"])?;
    assert_eq!(dataset.audit.images.each(), [20, 8, 12, 20]);
    assert!(
        dataset
            .certify
            .ids
            .iter()
            .all(|origin| origin.name.contains("val"))
    );
    assert!(said(&dataset.audit).contains("every answer will go to review"));
    let one_val_image_a_class = [&["train", "test"].repeat(14)[..], &["train", "val"]].concat();
    for splits in [&["train", "test"][..], &one_val_image_a_class] {
        assert!(said(&in_splits(splits)?.audit).contains("come from its train folder"));
    }
    Ok(())
}

#[test]
fn splits_by_other_names_and_other_folders_of_classes_are_not_silently_classes() -> Result<()> {
    let under = |folders: [&str; 2]| {
        let each = |(scene, (name, picture))| (format!("{}/{name}", folders[scene % 2]), picture);
        photos(folder_with(scenes(10, 20).enumerate().map(each))?.path())
    };
    for folders in [
        ["seg_train/seg_train", "seg_test/seg_test"],
        ["Training Set", "test-set"],
    ] {
        let dataset = under(folders)?;
        assert_eq!(
            (dataset.classes.join(" "), dataset.test.len()),
            ("a b".to_owned(), 10)
        );
    }
    assert!(said(&under(["2023", "2024"])?.audit).contains("each holds the folders a, b"));
    for (folders, files, classes) in [
        ("test_tube toy_train", "1.png", "test_tube toy_train"),
        ("bus freight_train", "a/1.png b/1.png", "bus freight_train"),
        (
            "cup jar test_tube toy_train",
            "a/1.png b/1.png",
            "cup jar test_tube toy_train",
        ),
        ("test test_old train train_more", "a/1.png b/1.png", "a b"),
        ("seg_test seg_train", "a/1.png b/1.png preview.png", "a b"),
    ] {
        let inside = |folder| files.split(' ').map(move |file| format!("{folder}/{file}"));
        let files = Vec::from_iter(folders.split(' ').flat_map(inside));
        let folder = folder_of(files.iter().map(String::as_str).zip(0..))?;
        assert_eq!(photos(folder.path())?.classes.join(" "), classes);
    }
    Ok(())
}

#[test]
fn a_photo_needs_no_extension_and_neither_a_run_nor_a_nas_adds_a_class() -> Result<()> {
    let files = [
        "a/IMG_1",
        "b/1.png",
        "b/@eaDir/1.png",
        "$RECYCLE.BIN/1.png",
        "runs/x/bundle/example-1.png",
    ];
    let folder = folder_of(files.into_iter().zip(0..))?;
    fs::write(folder.path().join("runs/x/bundle/test-answers.json"), "{}")?;
    fs::write(folder.path().join("a/README"), "These are the photos of a.")?;
    let dataset = photos(folder.path())?;
    assert_eq!(
        (dataset.classes.join(" "), dataset.audit.files()),
        ("a b".to_owned(), 2)
    );
    Ok(())
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_trashnets_three_conflicts_are_found() -> Result<()> {
    let folder = candor_test_support::real("trashnet");
    let Dataset {
        audit, input_size, ..
    } = photos(&folder)?;
    let stem = |file: &String| Some(Path::new(file).file_stem()?.to_str()?.to_owned());
    let conflicts = audit
        .conflicts
        .iter()
        .flat_map(|pair| &pair.files)
        .filter_map(stem);
    assert_eq!(
        Vec::from_iter(conflicts),
        [
            "glass115",
            "metal91",
            "glass176",
            "plastic152",
            "glass389",
            "plastic332"
        ]
    );
    assert_eq!((audit.files(), input_size), (2527, 160));
    Ok(())
}
