//! An image keeps its role when others are added, and few images are cross-validated.

use super::*;
use crate::data::roles::{Role, StoredRoles};
use candor_bundle::architecture::EncoderKind;
use candor_images::preprocessing::Preprocessing;

/// Two classes, of the images whose grey is in these ranges.
fn greys(cats: std::ops::Range<u8>, dogs: std::ops::Range<u8>) -> Result<TempDir> {
    let name = |class: &str, grey: u8| (format!("{class}/{grey}.png"), grey);
    let files = Vec::from_iter(
        cats.map(|grey| name("cat", grey))
            .chain(dogs.map(|grey| name("dog", grey))),
    );
    folder_of(files.iter().map(|(name, grey)| (name.as_str(), *grey)))
}

fn split_after(
    earlier: &StoredRoles,
    folder: &TempDir,
    settings: &[&str],
) -> Result<(Dataset, StoredRoles)> {
    let mut draft = Draft::open("photos", Path::new(""))?;
    draft.set(
        "data.source",
        folder.path().to_string_lossy().as_ref().into(),
    )?;
    draft.set_text("data.group_near_duplicates=false")?;
    settings
        .iter()
        .try_for_each(|setting| draft.set_text(setting))?;
    let dataset = load(
        &draft.finish()?,
        &EarlierRun {
            roles: StoredRoles(earlier.0.clone()),
            ..EarlierRun::default()
        },
    )?;
    let splits = Role::ALL.into_iter().zip(dataset.splits());
    let roles = splits
        .flat_map(|(role, split)| split.ids.iter().map(move |id| (id.hash, (role, id.origin))));
    let roles = StoredRoles(roles.collect());
    Ok((dataset, roles))
}

fn moved(before: &StoredRoles, after: &StoredRoles) -> usize {
    before
        .0
        .iter()
        .filter(|(hash, (role, _))| after.0.get(*hash).is_some_and(|(now, _)| now != role))
        .count()
}

#[test]
fn added_images_fill_the_shares_and_move_no_other_image() -> Result<()> {
    let none = &StoredRoles::default();
    let (few, more) = (greys(0..50, 128..178)?, greys(0..100, 128..208)?);
    for settings in [
        &["data.cross_validate_up_to=0"][..],
        &["data.halve_test=true"],
        &["target_error=0.3"],
    ] {
        let (_, before) = split_after(none, &few, settings)?;
        let ((fresh, redrawn), (kept, after)) = (
            split_after(none, &more, settings)?,
            split_after(&before, &more, settings)?,
        );
        assert!(moved(&before, &redrawn) > 0, "{settings:?}");
        assert_eq!(moved(&before, &after), 0, "{settings:?}");
        assert_eq!(
            kept.audit.images.each(),
            fresh.audit.images.each(),
            "{settings:?}"
        );
        assert_eq!(moved(&after, &split_after(&after, &more, settings)?.1), 0);
    }
    Ok(())
}

#[test]
fn an_image_keeps_its_role_when_its_label_is_mended() -> Result<()> {
    let (folder, settings) = (greys(0..50, 128..178)?, &["data.cross_validate_up_to=0"]);
    let (_, before) = split_after(&StoredRoles::default(), &folder, settings)?;
    for grey in 0..20 {
        let [cat, dog] =
            ["cat", "dog"].map(|class| folder.path().join(format!("{class}/{grey}.png")));
        fs::rename(cat, dog)?;
    }
    assert_eq!(
        moved(&before, &split_after(&before, &folder, settings)?.1),
        0
    );
    Ok(())
}

#[test]
fn few_images_hold_out_only_a_certify_split_that_could_certify() -> Result<()> {
    let (folder, none) = (greys(0..100, 128..228)?, &StoredRoles::default());
    for (setting, sizes, folds) in [
        ("target_error=0.05", [200, 0, 0, 0], Some(5)),
        ("target_error=0.1", [170, 0, 30, 0], Some(5)),
        ("data.cross_validate_up_to=199", [120, 20, 30, 30], None),
        ("base.epochs=3", [120, 20, 30, 30], None),
    ] {
        let audit = split_after(none, &folder, &[setting])?.0.audit;
        assert_eq!(
            (audit.images.each(), audit.folds),
            (sizes, folds),
            "{setting}"
        );
        assert_eq!(
            audit.notes.concat().contains("base.epochs = 3"),
            setting == "base.epochs=3"
        );
    }
    Ok(())
}

#[test]
fn held_out_images_never_join_the_folds_of_a_later_run() -> Result<()> {
    let folder = greys(0..100, 128..228)?;
    for (setting, stays_split) in [
        ("data.cross_validate_up_to=0", true),
        ("target_error=0.1", false),
    ] {
        let (_, before) = split_after(&StoredRoles::default(), &folder, &[setting])?;
        let (dataset, after) = split_after(&before, &folder, &[])?;
        assert_eq!(moved(&before, &after), 0, "{setting}");
        assert_eq!(dataset.audit.images.certify, 30);
        assert_eq!(
            dataset.audit.notes.concat().contains("another --out"),
            stays_split
        );
    }
    Ok(())
}

#[test]
fn images_that_outgrow_cross_validation_are_split_in_the_usual_shares() -> Result<()> {
    let (_, before) = split_after(&StoredRoles::default(), &greys(0..99, 128..227)?, &[])?;
    let (dataset, _) = split_after(
        &before,
        &greys(0..100, 128..228)?,
        &["data.cross_validate_up_to=199"],
    )?;
    assert_eq!(dataset.audit.images.each(), [120, 20, 30, 30]);
    Ok(())
}

#[test]
fn a_split_that_has_lost_its_images_is_filled_from_the_training_images_alone() -> Result<()> {
    let (folder, settings) = (greys(0..50, 128..178)?, &["data.cross_validate_up_to=0"]);
    let (first, before) = split_after(&StoredRoles::default(), &folder, settings)?;
    first.test.ids[1..]
        .iter()
        .try_for_each(|id| fs::remove_file(&id.name))?;
    let (second, after) = split_after(&before, &folder, settings)?;
    assert!(second.test.len() > 10);
    let held_out = before
        .0
        .iter()
        .filter(|(hash, (role, _))| *role != Role::Train && after.0.contains_key(*hash));
    assert!(
        held_out
            .into_iter()
            .all(|(hash, role)| after.0[hash] == *role)
    );
    Ok(())
}

#[test]
fn an_earlier_runs_range_stays_and_so_do_its_sizes_unless_those_are_far_off() -> Result<()> {
    let range =
        |white: u16| serde_json::from_value(serde_json::json!({ "black": 0, "white": white }));
    let earlier = EarlierRun {
        range: Some(range(4000)?),
        preprocessing: Some(Preprocessing::new(EncoderKind::Dinov2, 37, 224)),
        ..EarlierRun::default()
    };
    assert_eq!(
        [earlier.levels(Some(range(5000)?)), earlier.levels(None)],
        [Levels::Fixed(range(4000)?), Levels::OwnRange]
    );
    assert_eq!(
        [[38, 224], [48, 168], [64, 224], [37, 112]]
            .map(|[side, input]| earlier.sizes(side, input)),
        [[37, 224], [37, 224], [64, 224], [37, 112]]
    );
    Ok(())
}
