//! Folders that are no classes, labels in tables, and images that change or have 16 bits.

use image::{ImageBuffer, Luma};

use super::*;

/// Six images of each of two classes. A cat's grey is even, and a dog's odd.
fn pets() -> impl Iterator<Item = (&'static str, u8)> {
    (0..12).map(|grey| (["cat", "dog"][usize::from(grey % 2)], grey))
}

fn folder_named(name: impl Fn(&str, u8) -> String, more: &[&str]) -> Result<TempDir> {
    let files = Vec::from_iter(pets().map(|(class, grey)| (name(class, grey), grey)));
    let files = files.iter().map(|(name, grey)| (name.as_str(), *grey));
    folder_of(files.chain(more.iter().copied().zip(100..)))
}

#[track_caller]
fn assert_holds_the_pets(folder: &Path) -> Result<String> {
    let (dataset, mut all) = (open(folder, &[])?, Vec::new());
    for split in dataset.splits() {
        all.extend(contents(&dataset, split)?);
    }
    all.sort_unstable();
    assert_eq!(
        all,
        Vec::from_iter(pets().map(|(class, grey)| (grey, class)))
    );
    Ok(dataset.audit.notes.join(" "))
}

#[test]
fn a_folder_of_test_or_unlabelled_images_is_no_class() -> Result<()> {
    for name in ["test/a.png", "no_label/a.png", "Unlabeled/cat/a.png"] {
        let folder = folder_named(|class, grey| format!("{class}/{grey}.png"), &[name])?;
        assert!(assert_holds_the_pets(folder.path())?.contains("If it is a class, rename it"));
    }
    let trial = folder_named(
        |class, grey| format!("{}/{grey}.png", class.replace("dog", "test")),
        &[],
    )?;
    assert_eq!(open(trial.path(), &[])?.classes, ["cat", "test"]);
    Ok(())
}

#[test]
fn a_table_labels_flat_images() -> Result<()> {
    for (images, table, header, row, others) in [
        (
            "",
            "metadata.csv",
            "file_name,label",
            "N.png,CLASS",
            &[][..],
        ),
        (
            "train/",
            "train/metadata.csv",
            "Label;File name",
            "CLASS;N.png",
            &[],
        ),
        (
            "train_images/",
            "train.csv",
            "id_code,diagnosis",
            "N,CLASS",
            &["test_images/1.png"],
        ),
        (
            "images/",
            "labels.csv",
            "Pets\n\nnumber,path,age,class",
            "9,images\\N.png,3,CLASS",
            &[],
        ),
    ] {
        let folder = folder_named(|_, grey| format!("{images}{grey}.png"), others)?;
        let line = |(class, grey): (&str, u8)| {
            row.replace('N', &grey.to_string()).replace("CLASS", class) + "\r\n"
        };
        fs::write(
            folder.path().join(table),
            format!("{header}\n{}", String::from_iter(pets().map(line))),
        )?;
        fs::write(folder.path().join("test.csv"), "id_code\n1\n")?;
        assert!(assert_holds_the_pets(folder.path())?.contains("The labels are from the column"));
    }
    Ok(())
}

#[test]
fn a_spreadsheets_mark_for_a_missing_label_is_no_class() -> Result<()> {
    let folder = folder_named(|_, grey| format!("{grey}.png"), &["unsorted.png"])?;
    let rows = String::from_iter(pets().map(|(class, grey)| format!("{grey}.png,{class}\n")));
    fs::write(
        folder.path().join("labels.csv"),
        format!("file,label\n{rows}unsorted.png,#N/A\n"),
    )?;
    assert_holds_the_pets(folder.path()).map(drop)
}

#[test]
fn class_folders_win_over_a_table_and_a_table_without_labels_is_named() -> Result<()> {
    let sorted = folder_named(|class, grey| format!("{class}/{grey}.png"), &[])?;
    fs::write(
        sorted.path().join("metadata.csv"),
        "file,label\n0.png,tabby\n2.png,black\n1.png,pug",
    )?;
    assert!(assert_holds_the_pets(sorted.path())?.contains("gives other labels"));
    let folds = String::from_iter(pets().map(|(_, grey)| format!("{grey}.png,{}\n", grey % 3)));
    fs::write(
        sorted.path().join("metadata.csv"),
        format!("file,fold\n{folds}"),
    )?;
    assert_holds_the_pets(sorted.path())?;

    let flat = folder_named(|_, grey| format!("{grey}.png"), &[])?;
    fs::write(
        flat.path().join("metadata.csv"),
        "file_name,text\n0.png,A cat\n1.png,A dog",
    )?;
    assert!(
        refusal(flat.path())
            .contains("metadata.csv: none of its columns (file_name, text) is named label")
    );
    Ok(())
}

#[test]
fn a_tables_masks_are_not_its_images_and_its_splits_must_be_known() -> Result<()> {
    let masks = Vec::from_iter(pets().map(|(_, grey)| format!("masks/{grey}.png")));
    let folder = folder_named(
        |_, grey| format!("images/{grey}.png"),
        &Vec::from_iter(masks.iter().map(String::as_str)),
    )?;
    let write = |last_split: &str| {
        let row = |(class, grey): (&str, u8)| {
            let split = if grey < 10 { "train" } else { last_split };
            format!("masks/{grey}.png,images/{grey}.png,{class},{split}\n")
        };
        fs::write(
            folder.path().join("metadata.csv"),
            format!(
                "mask,image,label,split\n{}",
                String::from_iter(pets().map(row))
            ),
        )
    };
    write("test")?;
    assert_holds_the_pets(folder.path())?;
    fs::remove_dir_all(folder.path().join("masks"))?;
    write("holdout")?;
    assert!(refusal(folder.path()).contains("row 11: its split is `holdout`"));
    Ok(())
}

#[test]
fn a_class_that_only_the_test_split_has_is_listed_for_evaluation() -> Result<()> {
    let folder = folder_named(
        |class, grey| format!("train/{class}/{grey}.png"),
        &["test/cat/1.png", "test/fox/1.png"],
    )?;
    let (classes, entries) = labelled::list(
        folder.path(),
        &["cat".into(), "dog".into()],
        &mut Vec::new(),
    )?;
    assert_eq!(
        Vec::from_iter(entries.iter().map(|entry| &classes[entry.label])),
        ["cat", "fox"]
    );
    Ok(())
}

#[test]
fn loose_validation_images_are_refused_with_the_way_to_sort_them() -> Result<()> {
    let name = |class: &str, grey| format!("train/{class}/{grey}.png");
    let imagenet = folder_named(name, &["val/1.JPEG", "test/1.JPEG"])?;
    assert!(refusal(imagenet.path()).contains("Sort them into a folder for each class"));
    assert_holds_the_pets(folder_named(name, &["test/1.JPEG"])?.path()).map(drop)
}

#[test]
fn an_image_that_changes_on_disk_stops_the_run() -> Result<()> {
    let folder = folder_named(|class, grey| format!("{class}/{grey}.png"), &[])?;
    let dataset = open(folder.path(), &["data.memory_mb=0"])?;
    let (picture, file) = (&dataset.train.pictures[0], &dataset.train.ids[0].name);
    let original = fs::read(file)?;
    RgbImage::new(8, 7).save(file)?;
    assert!(
        picture
            .square(4)
            .is_err_and(|error| error.to_string().contains("changed while"))
    );
    fs::write(file, original)?;
    picture.square(4).map(drop)
}

#[test]
fn images_in_a_narrow_16_bit_range_share_one_scale_and_stay_different() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (class, grey) in pets() {
        fs::create_dir_all(folder.path().join(class))?;
        let picture = ImageBuffer::from_pixel(8, 6, Luma([1030 + 10 * u16::from(grey)]));
        picture.save(folder.path().join(format!("{class}/{grey}.tiff")))?;
    }
    for memory in ["data.memory_mb=0", "data.memory_mb=10"] {
        let dataset = open(folder.path(), &[memory])?;
        assert!(matches!(dataset.levels, Levels::Fixed(range) if range.ends() == [1028, 1143]));
        assert!(dataset.audit.duplicate_groups.is_empty());
        let greys = contents(&dataset, &dataset.train)?;
        assert!(greys[greys.len() - 1].0 - greys[0].0 > 100, "{greys:?}");
    }
    Ok(())
}
