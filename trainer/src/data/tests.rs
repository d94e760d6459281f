mod audit;
mod layouts;
mod roles;

use std::fs;

use candor_calibration::classes::class_sizes;
use image::{ImageFormat, Rgb, RgbImage};
use tempfile::TempDir;

use super::*;
use crate::recipe::Draft;

fn open(source: &Path, settings: &[&str]) -> Result<Dataset> {
    let mut draft = Draft::open("default", Path::new(""))?;
    draft.set("data.source", source.to_string_lossy().as_ref().into())?;
    settings
        .iter()
        .try_for_each(|setting| draft.set_text(setting))?;
    let recipe = draft.finish()?;
    let dataset = load(&recipe, &EarlierRun::default())?;
    dataset.check(&recipe.data).map(|()| dataset)
}

fn refusal(source: &Path) -> String {
    open(source, &[])
        .err()
        .map(|error| format!("{error:#}"))
        .unwrap_or_default()
}

/// Each file is a PNG, whatever it is called, whose pixels are all of the given grey.
fn folder_of<'a>(files: impl IntoIterator<Item = (&'a str, u8)>) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, grey) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        RgbImage::from_pixel(8, 6, Rgb([grey; 3])).save_with_format(path, ImageFormat::Png)?;
    }
    Ok(folder)
}

/// Each image's grey and class, sorted.
fn contents<'a>(dataset: &'a Dataset, split: &Split) -> Result<Vec<(u8, &'a str)>> {
    let image = |(picture, &label): (&Picture, &usize)| {
        Ok((
            picture.with(|pixels| pixels[(0, 0)][0])?,
            dataset.classes[label].as_str(),
        ))
    };
    let mut images = split
        .pictures
        .iter()
        .zip(&split.labels)
        .map(image)
        .collect::<Result<Vec<_>>>()?;
    images.sort_unstable();
    Ok(images)
}

#[test]
fn labels_are_matched_by_name_and_clutter_is_left_out() -> Result<()> {
    for [train, validation, test] in [
        ["train", "val", "test"],
        ["Train", "valid", "Test"],
        ["TRAIN", "validation", "testing"],
    ] {
        let files = [
            (train, "1/IMG_1.JPG", 1),
            (train, "2/nested/deeper/a.jpg", 2),
            (train, "10/a.png", 3),
            (train, "crème brûlée/a.png", 4),
            (train, ".ipynb_checkpoints/a.png", 100),
            (train, "__MACOSX/a.png", 101),
            (train, "1/._cat.jpg", 102),
            (train, "1/Thumbs.db", 103),
            (train, "0 empty/notes.txt", 104),
            (validation, "10/a.png", 5),
            (test, "0 only here/a.png", 105),
            (test, "2/a.png", 6),
        ]
        .map(|(split, file, grey)| (format!("wrapper/{split}/{file}"), grey));
        let folder = folder_of(files.iter().map(|(name, grey)| (name.as_str(), *grey)))?;
        fs::write(
            folder.path().join(format!("wrapper/{train}/1/empty.jpg")),
            "",
        )?;

        let dataset = open(folder.path(), &[])?;
        assert_eq!(dataset.classes, ["1", "10", "2", "crème brûlée"]);
        assert_eq!(
            contents(&dataset, &dataset.train)?,
            [(1, "1"), (2, "2"), (3, "10"), (4, "crème brûlée")]
        );
        assert_eq!(contents(&dataset, &dataset.validation)?, [(5, "10")]);
        assert_eq!(contents(&dataset, &dataset.test)?, [(6, "2")]);
    }
    Ok(())
}

#[test]
fn an_image_is_never_on_both_sides_of_a_split() -> Result<()> {
    let folder = folder_of([
        ("train/a/1.png", 1),
        ("train/b/2.png", 2),
        ("train/b/copy.png", 4),
        ("val/a/3.png", 3),
        ("test/a/4.png", 4),
    ])?;
    let dataset = open(folder.path(), &[])?;
    assert_eq!(contents(&dataset, &dataset.train)?, [(1, "a"), (2, "b")]);
    assert_eq!(contents(&dataset, &dataset.test)?, [(4, "a")]);
    Ok(())
}

#[test]
fn missing_splits_are_taken_from_each_class_and_memory_changes_nothing() -> Result<()> {
    let names = Vec::from_iter((0..75).map(|grey| {
        (
            format!("{}/{grey}.png", if grey < 50 { "bus" } else { "train" }),
            grey,
        )
    }));
    let folder = folder_of(names.iter().map(|(name, grey)| (name.as_str(), *grey)))?;
    let [kept, streamed] = [
        open(folder.path(), &[])?,
        open(folder.path(), &["data.memory_mb=0"])?,
    ];
    let sizes = [&kept.train, &kept.validation, &kept.test]
        .map(|split| class_sizes(split.labels.iter().copied(), 2));
    assert_eq!(sizes, [[32, 16], [8, 4], [10, 5]]);
    let certified = open(folder.path(), &["data.certify_share=0.25"])?;
    assert_eq!(
        [
            kept.certify.len(),
            certified.certify.len(),
            certified.train.len()
        ],
        [0, 12, 36]
    );
    assert_eq!(
        contents(&certified, &certified.test)?,
        contents(&kept, &kept.test)?
    );
    assert!(matches!(
        [&kept.train.pictures[0], &streamed.train.pictures[0]],
        [Picture::InMemory(_), Picture::OnDisk(_)]
    ));
    for (kept, streamed) in kept.train.pictures.iter().zip(&streamed.train.pictures) {
        assert_eq!(kept.square(6)?, streamed.square(6)?);
    }
    Ok(())
}

#[test]
fn a_folder_that_is_no_data_set_is_refused_with_the_cause() -> Result<()> {
    for (files, cause) in [
        (&["a.png", "b.png"][..], "two or more classes"),
        (&["cats/a.png", "dogs/notes.txt"], "it has 1"),
        (&["cats/a.png", "dogs/b.png"], "too few different images"),
        (
            &["train/a/1.png", "val/a/2.png", "valid/a/3.png"],
            "name the same split",
        ),
        (&["val/a/2.png", "test/a/3.png"], "no folder called train"),
        (&["data_batch_1"], "Python version"),
    ] {
        let folder = folder_of(files.iter().copied().zip(0..))?;
        let message = refusal(folder.path());
        assert!(
            message.contains(cause) && message.starts_with(&*folder.path().to_string_lossy()),
            "{message}"
        );
    }
    assert!(refusal(Path::new("cifra100")).contains("the nearest data set's name is cifar100"));
    Ok(())
}

#[test]
fn cifar_records_hold_labels_and_then_planes() -> Result<()> {
    let batches = [
        "data_batch_1.bin",
        "data_batch_2.bin",
        "data_batch_3.bin",
        "data_batch_4.bin",
        "data_batch_5.bin",
    ];
    for (names, classes, train, test, coarse) in [
        (
            "batches.meta.txt",
            10,
            &batches[..],
            "test_batch.bin",
            &[][..],
        ),
        (
            "fine_label_names.txt",
            100,
            &["train.bin"],
            "test.bin",
            &[19],
        ),
    ] {
        let folder = tempfile::tempdir()?;
        let write = |name: &str, contents: &[u8]| fs::write(folder.path().join(name), contents);
        let record = |label: u8, blue: u8| {
            [
                coarse,
                &[label],
                &[1, 2],
                &[3; 1022],
                &[4; 1024],
                &[blue; 1024],
            ]
            .concat()
        };
        write(
            names,
            (String::from_iter((0..classes).map(|class| format!("class {class}\n"))) + "\n")
                .as_bytes(),
        )?;
        for (number, file) in (0..).zip(train) {
            write(
                file,
                &[record(0, 2 * number), record(0, 2 * number + 1)].concat(),
            )?;
        }
        write(test, &record(7, 50))?;

        let dataset = open(folder.path(), &[])?;
        assert_eq!(
            (
                dataset.classes.len(),
                dataset.train.len() + dataset.validation.len()
            ),
            (classes, 2 * train.len())
        );
        assert_eq!(contents(&dataset, &dataset.test)?, [(1, "class 7")]);
        let pixels = dataset.test.pictures[0].with(RgbImage::clone)?;
        assert_eq!(
            [(1, 0), (0, 1)].map(|at| pixels[at].0),
            [[2, 4, 50], [3, 4, 50]]
        );

        for (damaged, cause) in [
            (record(7, 50)[1..].to_vec(), "the file is cut off"),
            (record(100, 50), "record 1 has the label 100"),
        ] {
            write(test, &damaged)?;
            assert!(refusal(folder.path()).contains(&format!("{test}: {cause}")));
        }
    }
    Ok(())
}

#[test]
fn tiny_imagenets_flat_images_are_labelled_by_its_annotations() -> Result<()> {
    let files = [
        "train/n01/images/a.JPEG",
        "train/n02/images/b.JPEG",
        "val/images/0.JPEG",
        "val/images/1.JPEG",
        "test/images/c.JPEG",
    ];
    let folder = folder_of(files.into_iter().zip(1..))?;
    let annotate = |text| fs::write(folder.path().join("val/val_annotations.txt"), text);
    for (words, annotations) in [
        (
            "n01\tgoldfish, Carassius auratus\nn02\ttailed frog\n",
            "1.JPEG\tn02\t0\t0\t5\t5\n0.JPEG\tn02\t0\t0\t5\t5\n",
        ),
        (
            "N01,goldfish\r n02 , tailed frog \r",
            "1.JPEG,N02,0\r0.JPEG,n02,0\r",
        ),
        (
            "\"n01\";\"goldfish; Carassius\"\r\n;\r\n\"n02\";\"tailed frog\"",
            "\"1.JPEG\";\"n02\"\r\n;;\r\n\"0.JPEG\";\"n02\"",
        ),
    ] {
        fs::write(folder.path().join("words.txt"), words)?;
        annotate(annotations)?;
        let dataset = open(folder.path(), &["data.halve_test=true"])?;
        assert_eq!(
            contents(&dataset, &dataset.train)?,
            [(1, "goldfish"), (2, "tailed frog")]
        );
        assert_eq!(
            [&dataset.validation.labels, &dataset.test.labels],
            [&[1], &[1]]
        );
    }

    annotate(" \n")?;
    assert!(refusal(folder.path()).contains("val_annotations.txt: the file is empty"));
    annotate("0.JPEG\tn01\n1.JPEG\tn03\n")?;
    assert!(refusal(folder.path()).contains("val_annotations.txt: line 2: `n03`"));
    Ok(())
}

#[test]
fn the_sample_is_balanced() -> Result<()> {
    let Dataset {
        train,
        validation,
        certify,
        test,
        ..
    } = open(Path::new("sample"), &[])?;
    let sizes = [train, validation, certify, test]
        .map(|split| class_sizes(split.labels.iter().copied(), 10));
    assert_eq!(sizes, [[320; 10], [80; 10], [80; 10], [200; 10]]);
    Ok(())
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_the_real_tiny_imagenet_is_read_whole() -> Result<()> {
    let folder = candor_test_support::real("tiny-imagenet-200");
    let Dataset {
        classes,
        image_size,
        train,
        validation,
        test,
        ..
    } = open(&folder, &[])?;
    assert_eq!(
        (classes.len(), classes[0].as_str(), image_size),
        (200, "goldfish", 64)
    );
    assert_eq!(
        [train, validation, test].map(|split| split.len()),
        [4000, 1000, 2000]
    );
    Ok(())
}
