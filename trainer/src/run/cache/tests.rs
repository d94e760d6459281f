use std::path::Path;

use candor_nets::Rows;
use candor_training::RowId;

use super::*;

fn id(image: u8) -> RowId {
    let image = [image; 32];
    RowId { image, view: 0 }
}

/// The store of a data set that has these images.
fn open(
    folder: &Path,
    key: u32,
    images: impl IntoIterator<Item = u8>,
) -> Result<Box<dyn RowStore>> {
    let images = images.into_iter().map(|image| id(image).image).collect();
    CacheFolder::new(folder.to_owned(), Owner::Run(images))?.rows("rows", &Key::of(&key))
}

fn add(store: &mut dyn RowStore, images: &[u8]) -> Result<()> {
    let rows = images
        .iter()
        .map(|&image| [f32::from(image), 0.5])
        .collect();
    store.add(&Vec::from_iter(images.iter().copied().map(id)), &rows)
}

/// The images from 1 to 6 whose rows it has. Each row must be the one that was added.
fn held(store: &dyn RowStore) -> Result<Vec<u8>> {
    let mut found = Vec::new();
    for (image, position) in (1..=6).filter_map(|image| Some((image, store.find(id(image))?))) {
        let mut row = Rows::zeros(1, 2);
        store.read(position, row.bytes_mut())?;
        assert_eq!(row, Rows::from_iter([[f32::from(image), 0.5]]));
        found.push(image);
    }
    Ok(found)
}

#[test]
fn rows_outlast_a_run_but_not_a_change_of_key_or_a_damaged_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let open = |key| open(folder.path(), key, 1..=6);
    add(&mut *open(1)?, &[1, 2])?;
    add(&mut *open(1)?, &[3])?;
    assert_eq!(held(&*open(1)?)?, [1, 2, 3]);
    add(&mut *open(2)?, &[4])?;
    assert_eq!([held(&*open(1)?)?, held(&*open(2)?)?], [vec![], vec![4]]);
    fs::write(folder.path().join("rows"), "damaged")?;
    assert!(held(&*open(2)?)?.is_empty());
    Ok(())
}

#[test]
fn a_record_that_was_cut_short_is_missing_and_is_written_over() -> Result<()> {
    let folder = tempfile::tempdir()?;
    add(&mut *open(folder.path(), 1, 1..=6)?, &[1, 2])?;
    let file = File::options()
        .write(true)
        .open(folder.path().join("rows"))?;
    file.set_len(file.metadata()?.len() - 1)?;
    add(&mut *open(folder.path(), 1, 1..=6)?, &[3])?;
    assert_eq!(held(&*open(folder.path(), 1, 1..=6)?)?, [1, 3]);
    Ok(())
}

#[test]
fn the_rows_of_images_that_have_gone_are_dropped_once_they_are_many() -> Result<()> {
    let folder = tempfile::tempdir()?;
    add(&mut *open(folder.path(), 1, 1..=6)?, &[1, 2, 3, 4, 5, 6])?;
    assert_eq!(held(&*open(folder.path(), 1, 2..=6)?)?.len(), 6);
    assert_eq!(held(&*open(folder.path(), 1, [2, 5, 6])?)?, [2, 5, 6]);
    Ok(())
}
