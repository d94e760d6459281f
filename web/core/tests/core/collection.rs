use candor_page_core::collection::{Class, Collection, Id, Photo};
use candor_protocol::teaching::Sample;

/// The classes are cat, empty and dog. Each photo is its class's id and its burst.
fn of(photos: &[(Id, Option<Id>)]) -> Collection {
    let class = |(id, name): (Id, &str)| Class {
        id,
        name: name.to_owned(),
        folder: None,
    };
    let photo = |(id, &(class, burst))| {
        let sample = Sample {
            hash: [id as u8; 32],
            picture: Vec::new(),
            features: Vec::new(),
        };
        let (name, backbone) = (format!("pets/Cat/{id}.jpg"), String::new());
        Photo {
            is_doubtful: false,
            id,
            class,
            name,
            burst,
            backbone,
            sample,
        }
        .into()
    };
    Collection {
        classes: (0..).zip(["cat", "empty", "dog"]).map(class).collect(),
        photos: (0..).zip(photos).map(photo).collect(),
        ..Collection::default()
    }
}

#[test]
fn a_burst_is_one_shot_and_an_empty_class_gets_no_label() {
    let mut photos = vec![
        (0, None),
        (0, None),
        (0, None),
        (2, Some(7)),
        (2, Some(7)),
        (2, Some(8)),
    ];
    assert!(
        of(&photos)
            .shortfall()
            .unwrap()
            .ends_with("Add more of empty, dog.")
    );
    photos.push((2, None));
    let collection = of(&photos);
    assert_eq!(collection.shortfall(), None);
    assert_eq!(
        Vec::from_iter(collection.shots(2).iter().map(|shot| shot.frames)),
        [2, 1, 1]
    );
    let course = collection.course();
    assert_eq!(course.classes, ["cat", "dog"]);
    assert_eq!(
        Vec::from_iter(course.photos.iter().map(|photo| photo.label)),
        [0, 0, 0, 1, 1, 1, 1]
    );
}

#[test]
fn only_a_change_that_matters_outdates_the_model() {
    let after = |edit: fn(&mut Collection)| {
        let mut collection = of(&[(0, None), (2, None)]);
        edit(&mut collection);
        collection.fingerprint()
    };
    let before = after(|_| ());
    assert_eq!(after(|all| all.classes[1].name.push('!')), before);
    assert_ne!(after(|all| all.classes[0].name.push('!')), before);
    assert_ne!(after(|all| all.photos.truncate(1)), before);
    assert_ne!(after(|all| all.target = 2), before);
}

#[test]
fn names_must_differ_and_limits_are_named() {
    let collection = of(&[(0, None)]);
    let is_allowed =
        ["Cat", " DOG ", " ", "cow"].map(|name| collection.check_name(0, name).is_ok());
    assert_eq!(is_allowed, [true, false, false, true]);
    assert_eq!(collection.check_room(97, 9999), Ok(()));
    assert!(
        collection
            .check_room(98, 0)
            .unwrap_err()
            .contains("101 classes")
    );
    assert!(
        collection
            .check_room(0, 10_000)
            .unwrap_err()
            .contains("10,001 photos")
    );
}

#[test]
fn a_model_that_was_stored_in_format_1_no_longer_fits_its_photos() {
    let collection = of(&[(0, None)]);
    let as_stored = format!(r#"{} [(0, Some("cat"))]"#, collection.target);
    let fingerprint = |text: String| candor_bundle::integrity::Checksum::of(text.as_bytes()).sha256;
    assert_eq!(
        collection.fingerprint(),
        fingerprint(format!("2 {as_stored}"))
    );
    assert_ne!(collection.fingerprint(), fingerprint(as_stored));
}

#[test]
fn a_renamed_class_keeps_the_folder_that_it_came_from() {
    let mut collection = of(&[(0, None)]);
    for (id, name) in [(0, "kitten"), (0, "feline"), (2, "hound")] {
        collection.rename(id, name);
    }
    let classes = ["CAT", "feline", "kitten", "dog"]
        .map(|folder| collection.class_of_folder(folder).map(|class| class.id));
    assert_eq!(classes, [Some(0), Some(0), None, None]);
}
