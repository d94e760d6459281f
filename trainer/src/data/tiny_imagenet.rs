//! Tiny ImageNet in its own layout. Its `test` folder has no labels, and is not read.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use candor_bundle::manifest::DatasetCredit;
use candor_calibration::text::some_of;

use super::folders::training_images;
use super::listing::{Entry, Listing, Untrained};
use crate::io::image_files::find_images;
use crate::io::user_file::read_text;

const ANNOTATIONS: &str = "val/val_annotations.txt";
const WORDS: &str = "words.txt";

/// Nothing, if the folder has another layout.
pub(super) fn list(root: &Path) -> Result<Option<Listing>> {
    if !root.join(ANNOTATIONS).is_file() {
        return Ok(None);
    }
    let mut notes = Vec::new();
    let (ids, train) = training_images(&root.join("train"), &[], &mut notes)?;
    let validation = held_out_images(root, &ids, &mut notes).context(ANNOTATIONS)?;
    let words = root.join(WORDS);
    let classes = if words.exists() {
        class_names(&ids, &read_text(&words).context(WORDS)?, &mut notes)
    } else {
        ids
    };
    Ok(Some(Listing {
        credit: DatasetCredit {
            name: "Tiny ImageNet".to_owned(),
            credit: Some(
                "Ya Le and Xuan Yang, “Tiny ImageNet Visual Recognition Challenge”, 2015"
                    .to_owned(),
            ),
        },
        classes,
        splits: [train, validation, Vec::new(), Vec::new()],
        notes,
        untrained: Vec::new(),
    }))
}

fn held_out_images(root: &Path, ids: &[String], notes: &mut Vec<String>) -> Result<Vec<Entry>> {
    let flat = root.join("val/images");
    // A common script sorts these images into class folders, and leaves the annotations behind.
    if !flat.is_dir() {
        let (entries, untrained) =
            super::folders::held_out_images(&root.join("val"), 1, ids, notes)?;
        notes.extend(untrained.iter().map(Untrained::note));
        return Ok(entries);
    }
    let annotations = read_text(&root.join(ANNOTATIONS))?;
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(annotations.lines()) {
        let Some((file, rest)) = first_field(line) else {
            continue;
        };
        let id = first_field(rest).map_or("", |(id, _)| id);
        let label = ids.iter().position(|known| known.eq_ignore_ascii_case(id));
        let label = label
            .with_context(|| format!("line {number}: `{id}` is not one of the classes in train"))?;
        ensure!(
            Path::new(file).file_name() == Some(file.as_ref()),
            "line {number}: `{file}` is not a file's name"
        );
        entries.push(Entry::of_file(flat.join(file), label));
    }
    let images = find_images(&flat).count();
    if images > entries.len() {
        notes.push(format!(
            "{ANNOTATIONS} labels only {} of the {images} images in val/images, and the rest are left out.",
            entries.len()
        ));
    }
    Ok(entries)
}

/// A line's first field and the rest, whatever a spreadsheet has separated and quoted them with.
fn first_field(line: &str) -> Option<(&str, &str)> {
    let is_separator = |c: char| c.is_whitespace() || ",;\"".contains(c);
    let line = line.trim_matches(is_separator);
    let (field, rest) = line.split_once(is_separator).unwrap_or((line, ""));
    (!field.is_empty()).then(|| (field, rest.trim_start_matches(is_separator)))
}

/// Each class's first synonym, with its id where that alone would be ambiguous.
fn class_names(ids: &[String], words: &str, notes: &mut Vec<String>) -> Vec<String> {
    let synonyms: HashMap<String, &str> = words
        .lines()
        .filter_map(first_field)
        .map(|(id, synonyms)| (id.to_ascii_lowercase(), synonyms))
        .collect();
    let first = |id: &String| {
        let first = synonyms
            .get(&id.to_ascii_lowercase())?
            .split([',', ';', '\t', '"'])
            .next()?;
        Some(first.trim()).filter(|name| !name.is_empty())
    };
    let names = Vec::from_iter(ids.iter().map(first));
    let unnamed = Vec::from_iter(ids.iter().filter(|id| first(id).is_none()));
    if !unnamed.is_empty() {
        notes.push(format!("{WORDS} has no name for {}.", some_of(&unnamed)));
    }
    let name = |(id, name): (&String, &Option<&str>)| match name {
        Some(word) if names.iter().filter(|&other| other == name).count() == 1 => {
            (*word).to_owned()
        }
        Some(word) => format!("{word} ({id})"),
        None => id.clone(),
    };
    ids.iter().zip(&names).map(name).collect()
}
