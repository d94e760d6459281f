use candor_page_core::class_folders::ClassFolders;

/// Each class with its number of files, and the notes.
fn read(paths: &str) -> (String, String) {
    let ClassFolders { classes, notes } =
        ClassFolders::of(&Vec::from_iter(paths.split(' ').map(String::from)));
    let classes = classes
        .iter()
        .map(|(name, files)| format!("{name}:{}", files.len()));
    (Vec::from_iter(classes).join(" "), notes.join(" "))
}

#[test]
fn folders_as_people_keep_them_give_the_same_classes() {
    for paths in [
        "pets/cat/1.jpg pets/cat/2.jpg pets/dog/1.jpg",
        "cat/1.JPG cat/2 dog/1.webp",
        "download/pets/cat/1.jpg download/pets/cat/2.jpg download/pets/dog/1.jpg",
        "pets/cat/monday/1.jpg pets/cat/tuesday/2.jpg pets/dog/monday/1.jpg",
        "pets/cat/1.jpg pets/cat/2.jpg pets/dog/1.jpg pets/.DS_Store pets/cat/._1.jpg pets/__MACOSX/cat/1.jpg",
        "pets/cat/1.HEIC pets/cat/1.HEIC.jpg pets/cat/2.heic pets/dog/1.jpg",
    ] {
        assert_eq!(
            read(paths),
            ("cat:2 dog:1".to_owned(), String::new()),
            "{paths}"
        );
    }
}

#[test]
fn what_is_left_out_or_merged_is_named() {
    for (paths, classes, note) in [
        (
            "p/cat/1.jpg p/dog/1.jpg p/dog/a.txt",
            "cat:1 dog:1",
            "Not images, so left out: p/dog/a.txt.",
        ),
        (
            "p/cat/1.jpg p/dog/1.jpg p/no_label/1.jpg",
            "cat:1 dog:1",
            "p/no_label is named like a folder of test or unsorted photos",
        ),
        (
            "p/cat/1.jpg p/dog/1.jpg p/cover.jpg",
            "cat:1 dog:1",
            "In no class folder, so left out: p/cover.jpg.",
        ),
        (
            "p/Train/cat/1.jpg p/Train/dog/1.jpg p/val/cat/2.jpg",
            "cat:2 dog:1",
            "p/val is merged with p/Train",
        ),
        ("p/train/1.jpg p/bus/1.jpg", "bus:1 train:1", ""),
        // Two names of splits make these splits, as they are to the trainer.
        (
            "p/train/1.jpg p/bus/1.jpg p/test/1.jpg",
            "",
            "p/bus is not named like a split",
        ),
        ("cat/1.jpg cat/2.jpg", "cat:2", ""),
        ("p/a.txt", "", "Not images"),
    ] {
        let (found, notes) = read(paths);
        assert!(
            found == classes && notes.starts_with(note) && notes.is_empty() == note.is_empty(),
            "{paths}: {found}; {notes}"
        );
    }
}
