//! An audit in words.

use candor_calibration::calibrators::FEW_ROWS;
use candor_calibration::metrics::FEW_TO_JUDGE;
use candor_calibration::probability::Fraction;
use candor_calibration::text::{count, percent, some_of};
use candor_report::section::Section;

use crate::data::SPLITS;
use crate::data::audit::{Audit, Pair, SMALL_CLASS, SplitSizes};
use crate::io::image_files::conversion;
use candor_report::table::{Row, Table};

/// The counts, and what they allow.
pub(crate) fn overview(audit: &Audit, lists_classes: bool) -> Section {
    let row = |name: &str, files: usize, sizes: SplitSizes| {
        let cells = [files]
            .into_iter()
            .chain(sizes.each())
            .chain([files - sizes.total()]);
        Row::new(name, cells.map(|images| count(images).into()))
    };
    let classes = audit.classes.iter().filter(|_| lists_classes);
    let rows = classes.map(|class| row(&class.class, class.files, class.images));
    let all = row(
        &format!("All {}", count(audit.classes.len())),
        audit.files(),
        audit.images,
    );
    let table = Table {
        headings: vec![
            "Class",
            "Files",
            "Train",
            "Validation",
            "Certify",
            "Test",
            "Left out",
        ],
        rows: rows.chain([all]).collect(),
    };
    let folds = audit.folds.map(|folds| {
        format!("The training images are cross-validated in {folds} folds, so each also stands in for a held-out image.")
    });
    let mut sentences = Vec::from_iter(folds);
    sentences.push(match audit.images.certify {
        0 if audit.review.is_some() => "Only new spot checks can certify a model that has learned from reviews, and there are too few.".to_owned(),
        0 if audit.folds.is_some() => "They are too few to certify the target error, so none is set aside for that, and a threshold can only be estimated.".to_owned(),
        0 => "With no certify images, no error can be certified.".to_owned(),
        images => format!(
            "The lowest error that {} certify images could certify is {}, if every answer were accepted and right.",
            count(images),
            percent(audit.lowest_certifiable_error)
        ),
    });
    if !audit.duplicate_groups.is_empty() {
        let treatment = match audit.folds {
            Some(_) => "Each stays in one fold, and only one image of it is tested",
            None => "Each stays in one split, and certify keeps one image of it",
        };
        sentences.push(format!(
            "Groups of copies or near-duplicates: {1}, with {0} images in all. {treatment}. candor audit --json names them.",
            count(audit.duplicate_groups.iter().map(Vec::len).sum::<usize>()),
            count(audit.duplicate_groups.len())
        ));
    }
    Section::new("The data", table, &sentences)
}

/// What is wrong with a data set for training.
pub(crate) fn faults(audit: &Audit, target_error: Fraction) -> Vec<Section> {
    let mut sections = audit
        .review
        .as_ref()
        .map(super::review::sections)
        .unwrap_or_default();
    sections.extend(faults_of_files(audit));
    sections.extend(Section::of_list(
        "Too little data",
        shortages(audit, target_error),
    ));
    sections.extend(Section::of_list("Notes", audit.notes.clone()));
    sections
}

pub(crate) fn faults_of_files(audit: &Audit) -> Vec<Section> {
    let unreadable = audit.unreadable.iter();
    let unreadable = unreadable.map(|each| format!("{}: {}", each.file, each.cause));
    let lists = [
        (
            "Files that cannot be read",
            "They cannot be used as they are.",
            Vec::from_iter(unreadable),
        ),
        (
            "The same picture under two labels",
            "At least one label of each pair is wrong.",
            pairs(&audit.conflicts),
        ),
        (
            "Pictures in two splits",
            "The first of each pair is left out, so that nothing is tested on what it trained on.",
            pairs(&audit.leaks),
        ),
    ];
    let section = |(heading, sentence, items): (&str, &str, Vec<String>)| {
        let heading = format!("{heading}: {}", count(items.len()));
        (!items.is_empty())
            .then(|| Section::of_words(&heading, &[sentence.to_owned()]).with_list(items))
    };
    lists.into_iter().filter_map(section).collect()
}

pub(crate) fn conversion(audit: &Audit) -> Option<Section> {
    let advice = conversion::advice(audit.convert_command.as_ref()?);
    Some(Section::of_words(
        "Converting the unreadable files",
        &[advice],
    ))
}

fn pairs(pairs: &[Pair]) -> Vec<String> {
    let line = |Pair {
                    files: [first, second],
                    identical,
                }: &Pair| {
        let relation = if *identical {
            "is identical to"
        } else {
            "looks like"
        };
        format!("{first} {relation} {second}")
    };
    pairs.iter().map(line).collect()
}

fn shortages(audit: &Audit, target_error: Fraction) -> Vec<String> {
    let mut sentences = Vec::new();
    if audit.images.certify > 0 && audit.lowest_certifiable_error > target_error.get() {
        sentences.push(format!(
            "The certify split is too small for a target_error of {}, so every answer will go to review.",
            percent(target_error.get())
        ));
    }
    if !audit.small_classes.is_empty() {
        sentences.push(format!(
            "Too small to learn or judge well, with fewer than {SMALL_CLASS} images: {}.",
            some_of(&audit.small_classes)
        ));
    }
    for (split, name) in SPLITS.into_iter().enumerate() {
        let absent = audit
            .classes
            .iter()
            .filter(|class| class.images.each()[split] == 0);
        let absent = Vec::from_iter(absent.map(|class| &class.class));
        if !absent.is_empty() && audit.images.each()[split] > 0 {
            sentences.push(format!("There is no {name} image of {}.", some_of(&absent)));
        }
    }
    let SplitSizes {
        train,
        validation,
        test,
        ..
    } = audit.images;
    let stand_in = |name, images| match images {
        0 if audit.folds.is_some() => (
            "train",
            train - audit.review.as_ref().map_or(0, |review| review.doubtful),
        ),
        _ => (name, images),
    };
    for ((name, images), enough, job) in [
        (
            stand_in("validation", validation),
            FEW_ROWS,
            "calibrate on safely",
        ),
        (stand_in("test", test), FEW_TO_JUDGE, "judge calibration"),
    ] {
        if images < enough {
            sentences.push(format!(
                "The {name} split is too small to {job}: that takes about {enough} images, and it has {images}."
            ));
        }
    }
    sentences
}
