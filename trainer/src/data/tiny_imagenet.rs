//! Tiny ImageNet in its own layout. Its `test` folder has no labels, and is not read.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use candor_shared::manifest::DatasetCredit;

use super::folders::training_images;
use super::listing::{Entry, Listing};
use crate::text_file::read_text;

const ANNOTATIONS: &str = "val/val_annotations.txt";
const WORDS: &str = "words.txt";

/// Nothing, if the folder has another layout.
pub(super) fn list(root: &Path) -> Result<Option<Listing>> {
    if !root.join(ANNOTATIONS).is_file() {
        return Ok(None);
    }
    let (ids, train) = training_images(&root.join("train"))?;
    let validation = held_out_images(root, &ids).context(ANNOTATIONS)?;
    let words = root.join(WORDS);
    let words = if words.exists() {
        read_text(&words).context(WORDS)?
    } else {
        String::new()
    };
    Ok(Some(Listing {
        credit: DatasetCredit {
            name: "Tiny ImageNet".to_owned(),
            credit: Some(
                "Ya Le and Xuan Yang, “Tiny ImageNet Visual Recognition Challenge”, 2015"
                    .to_owned(),
            ),
        },
        classes: class_names(&ids, &words),
        splits: [train, validation, Vec::new(), Vec::new()],
    }))
}

fn held_out_images(root: &Path, ids: &[String]) -> Result<Vec<Entry>> {
    let flat = root.join("val/images");
    // A common script sorts these images into class folders, and leaves the annotations behind.
    if !flat.is_dir() {
        return super::folders::held_out_images(&root.join("val"), ids);
    }
    let annotations = read_text(&root.join(ANNOTATIONS))?;
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(annotations.lines()) {
        let mut fields = line
            .split(is_separator)
            .map(|field| field.trim_matches('"'))
            .filter(|field| !field.is_empty());
        let Some(file) = fields.next() else { continue };
        let id = fields.next().unwrap_or_default();
        let label = ids.iter().position(|known| known.eq_ignore_ascii_case(id));
        let label = label
            .with_context(|| format!("line {number}: `{id}` is not one of the classes in train"))?;
        ensure!(
            Path::new(file).file_name() == Some(file.as_ref()),
            "line {number}: `{file}` is not a file's name"
        );
        entries.push(Entry::of_file(flat.join(file), label));
    }
    ensure!(!entries.is_empty(), "the file is empty");
    Ok(entries)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;".contains(c)
}

/// Each class's first synonym, with its id where that alone would be ambiguous.
fn class_names(ids: &[String], words: &str) -> Vec<String> {
    let synonyms: HashMap<&str, &str> = words
        .lines()
        .filter_map(|line| line.split_once(char::is_whitespace))
        .collect();
    let first = |id: &String| Some(synonyms.get(id.as_str())?.split(',').next()?.trim());
    let names = Vec::from_iter(ids.iter().map(first));
    let name = |(id, name): (&String, &Option<&str>)| match name {
        Some(word) if names.iter().filter(|&other| other == name).count() == 1 => {
            (*word).to_owned()
        }
        Some(word) => format!("{word} ({id})"),
        None => id.clone(),
    };
    ids.iter().zip(&names).map(name).collect()
}
