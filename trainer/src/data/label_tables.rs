//! Images in flat folders, with their labels in CSV files, as the Hugging Face hub and Kaggle have them.

mod images;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use candor_calibration::files::{Column, read_columns};
use candor_calibration::files::{folded, marks_no_label};
use candor_calibration::text::{count, some_of};
use candor_images::folders::split_in_words;
use candor_images::folders::split_named;

use super::SPLITS;
use super::folders::{children, own_credit, subfolders};
use super::listing::{Entry, Listing, Untrained};
use crate::io::user_file::read_bytes;
use images::Images;

const MAX_TABLE_BYTES: u64 = 500_000_000;
const MANY_FOLDERS: usize = 20;
const IMAGES_OF_A_CASE: usize = 5;

/// A labelled image. `file` may not exist.
struct Row {
    file: PathBuf,
    label: String,
    split: usize,
}

/// There is none unless tables label images that their folders do not. `passed_over` then says if one disagrees with them.
pub(super) fn list(root: &Path, passed_over: &mut Vec<String>) -> Result<Option<Listing>> {
    let tables = tables(root)?;
    if tables.is_empty() {
        return Ok(None);
    }
    let (images, mut rows, mut notes) = (Images::under(root), Vec::new(), Vec::new());
    for (table, split) in &tables {
        let name = table.strip_prefix(root).unwrap_or(table).display();
        match read(table, *split, &images, &mut notes) {
            Ok(found) => rows.extend(found),
            // Kaggle's test images have no labels.
            Err(cause) if split.is_some_and(|split| split > 0) => {
                notes.push(format!("{name} is not used: {cause:#}."))
            }
            // Beside class folders, a table may hold anything.
            Err(cause) if images.may_be_in_class_folders() => {
                passed_over.push(format!("{name} is not used: {cause:#}."));
                return Ok(None);
            }
            Err(cause) => return Err(cause.context(name.to_string())),
        }
    }
    let training = Vec::from_iter(
        rows.iter()
            .filter(|row| row.split == 0 && row.file.exists()),
    );
    let folders = HashSet::<_>::from_iter(training.iter().map(|row| row.file.parent())).len();
    let labels = HashSet::<_>::from_iter(training.iter().map(|row| &row.label)).len();
    let in_own_folder = |row: &&&Row| {
        row.file
            .parent()
            .is_some_and(|folder| folder.ends_with(&row.label))
    };
    if labels < 2 || 2 * training.iter().filter(in_own_folder).count() > training.len() {
        return Ok(None);
    }
    // Several folders are the classes, unless each holds the few images of one case.
    if folders
        > labels
            .max(MANY_FOLDERS)
            .max(training.len() / IMAGES_OF_A_CASE)
        || folders == 1
    {
        list_labelled(root, &images, rows, notes).map(Some)
    } else {
        passed_over.push(format!(
            "The classes are the folders, though {} gives other labels. To use those, put all of the images into one folder.",
            tables[0].0.display()
        ));
        Ok(None)
    }
}

fn list_labelled(
    root: &Path,
    images: &Images,
    mut rows: Vec<Row>,
    mut notes: Vec<String>,
) -> Result<Listing> {
    let listed = HashSet::<_>::from_iter(rows.iter().map(|row| &row.file));
    if let unlisted @ 1.. = images
        .files
        .iter()
        .filter(|file| !listed.contains(file))
        .count()
    {
        notes.push(format!(
            "Images that no table labels are left out: {}.",
            count(unlisted)
        ));
    }
    // The order of a table's rows must not matter.
    rows.sort_by(|a, b| a.file.cmp(&b.file));
    let mut counts = BTreeMap::<_, usize>::new();
    for row in rows.iter().filter(|row| row.split == 0) {
        *counts.entry(&row.label).or_default() += 1;
    }
    let mut commonest_first = Vec::from_iter(counts);
    commonest_first.sort_by_key(|&(_, rows)| Reverse(rows));
    let mut spellings = BTreeMap::new();
    for (label, _) in commonest_first {
        let name = spellings.entry(folded(label)).or_insert(label.clone());
        notes.extend(
            (name != label).then(|| format!("The labels {name} and {label} count as one class.")),
        );
    }
    let labels = HashMap::<_, _>::from_iter(spellings.keys().zip(0..));
    let (mut splits, mut unknown) = ([const { Vec::new() }; 4], BTreeMap::<_, Vec<_>>::new());
    for Row { file, label, split } in rows {
        match labels.get(&folded(&label)) {
            Some(&label) => splits[split].push(Entry::of_file(file, label)),
            None => unknown.entry((split, label)).or_default().push(file),
        }
    }
    let untrained = |((split, class), files): ((usize, _), _)| Untrained {
        place: format!("The label {class} in the {} split", SPLITS[split]),
        split,
        class,
        files,
    };
    Ok(Listing {
        credit: own_credit(root)?,
        classes: spellings.into_values().collect(),
        splits,
        notes,
        untrained: unknown.into_iter().map(untrained).collect(),
    })
}

/// Those in `root` and in its folders of splits, each with the split that its name or its folder's gives.
fn tables(root: &Path) -> Result<Vec<(PathBuf, Option<usize>)>> {
    let inner = subfolders(root)?
        .into_iter()
        .filter_map(|(name, path)| Some((path, Some(split_named(&name)?))));
    let mut tables = Vec::new();
    for (folder, of_folder) in inner.chain([(root.to_owned(), None)]) {
        for file in children(&folder)? {
            let is_text = |ending: &std::ffi::OsStr| {
                ["csv", "tsv"]
                    .iter()
                    .any(|known| ending.eq_ignore_ascii_case(known))
            };
            if !file.extension().is_some_and(is_text) {
                continue;
            }
            let stem = file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .to_lowercase();
            let split = split_in_words(&stem.replace("labels", " "));
            if split.is_some()
                || ["metadata", "labels", "annotations"]
                    .iter()
                    .any(|word| stem.contains(word))
            {
                tables.push((file, split.or(of_folder)));
            }
        }
    }
    Ok(tables)
}

fn read(
    table: &Path,
    split: Option<usize>,
    images: &Images,
    notes: &mut Vec<String>,
) -> Result<Vec<Row>> {
    let (columns, labels) = read_columns(&read_bytes(table, MAX_TABLE_BYTES)?)?;
    let headings = some_of(&Vec::from_iter(
        columns.iter().map(|column| &column.heading),
    ));
    let folder = table.parent().unwrap_or(table);
    let find = |name: &str| images.find(name, folder, split.unwrap_or(0));
    let merit = |at: usize| {
        let Column { heading, cells } = &columns[at];
        let found = HashSet::<_>::from_iter(cells.iter().flat_map(|name| find(name))).len();
        // A column of masks, or of row numbers, may name as many files.
        let is_mask = heading.to_lowercase().contains("mask");
        let has_extensions = cells.first().is_some_and(|name| name.contains('.'));
        (found > 0 && Some(at) != labels)
            .then_some(((!is_mask, found, has_extensions, Reverse(at)), at))
    };
    let (_, files) = (0..columns.len())
        .filter_map(merit)
        .max()
        .with_context(|| {
            format!("none of its columns ({headings}) names the images in this folder")
        })?;
    // Of two columns the other is the label, whatever it is called, unless it is as varied as a caption.
    let repeats = |&at: &usize| {
        2 * HashSet::<_>::from_iter(&columns[at].cells).len() <= columns[at].cells.len()
    };
    let labels = labels.or_else(|| (columns.len() == 2).then(|| 1 - files).filter(repeats));
    let labels = labels.with_context(|| {
        format!(
            "none of its columns ({headings}) is named label; rename the one that holds the classes"
        )
    })?;
    let splits = columns
        .iter()
        .find(|column| column.heading.eq_ignore_ascii_case("split"));

    // −1 marks a missing label, unless the classes are −1 and 1.
    let is_signed = columns[labels]
        .cells
        .iter()
        .all(|label| ["-1", "1", ""].contains(&label.as_str()));
    let (mut rows, mut unlabelled) = (Vec::new(), 0);
    for (row, (name, label)) in columns[files]
        .cells
        .iter()
        .zip(&columns[labels].cells)
        .enumerate()
    {
        let file = match find(name)[..] {
            [] => folder.join(Path::new(name).file_name().unwrap_or_default()),
            [file] => file.to_owned(),
            [first, second, ..] => bail!(
                "row {}: {name} could be {} or {}; give each image's path from the table's folder",
                row + 1,
                first.display(),
                second.display()
            ),
        };
        if marks_no_label(label) || (label == "-1" && !is_signed) {
            unlabelled += 1;
            continue;
        }
        let stated = splits.map(|column| stated_split(&column.cells[row]));
        let stated = stated
            .transpose()
            .with_context(|| format!("row {}", row + 1))?;
        let split = stated
            .or(split)
            .or_else(|| images.split_of(&file))
            .unwrap_or(0);
        // pandas writes whole numbers as 3.0 once a column has a gap.
        let whole = label
            .strip_suffix(".0")
            .filter(|digits| digits.parse::<i64>().is_ok());
        let label = whole.unwrap_or(label).to_owned();
        rows.push(Row { file, label, split });
    }
    notes.push(format!(
        "The labels are from the column {} of {}, and the images from its column {}.",
        columns[labels].heading,
        table.display(),
        columns[files].heading
    ));
    notes.extend((unlabelled > 0).then(|| {
        format!(
            "Its rows with no label are left out: {}.",
            count(unlabelled)
        )
    }));
    Ok(rows)
}

fn stated_split(name: &str) -> Result<usize> {
    let split = split_named(name).or(name.eq_ignore_ascii_case("dev").then_some(1));
    split.with_context(|| {
        format!("its split is `{name}`; write train, val, certify or test, or rename that column")
    })
}
