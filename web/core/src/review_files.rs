//! What the worker makes of a review: its CSV file, and what monitoring finds. The page's own download holds none of this.

use std::collections::HashSet;

use candor_bundle::manifest::Manifest;
use candor_protocol::reviewing::{Findings, Plan, Review, SortedFile, Watching};
use candor_report::section::Section;
use candor_review::file::{self, Reason, Recorded, Row};
use candor_review::merge::{LABELLED_TWICE, labelled_twice, merge, naming};
use candor_review::monitor::{Baseline, Monitoring, NewPhoto, SpotCheck};
use candor_review::sorted::model_name;

const CANNOT_TELL_SEEN: &str = "This page cannot tell whether the model has learned from any of these photos. If it has, the findings flatter it.";
const NOT_YET: &str = "This folder's spot checks count once they are all done, or once you have saved the labels. Until then the result could sway them.";

pub fn csv(review: &Review) -> Vec<u8> {
    file::write(&rows(review), &review.plan.classes)
}

/// An error names the file that is at fault.
pub fn watch(review: &Review, watching: &Watching) -> Result<Findings, String> {
    let manifest = &Manifest::from_json(&watching.manifest).map_err(|cause| cause.to_string())?;
    let stored = Vec::from_iter(watching.baseline.iter().map(|file| file.to_vec()));
    let baseline = Baseline::read(manifest, &stored).map_err(|cause| cause.to_string())?;
    let mut fingerprints = HashSet::new();
    let new_photo = |(photo, file): (usize, &SortedFile)| {
        let new = NewPhoto {
            file: full_path(&review.plan, photo),
            path: review.plan.photos[photo].path.clone(),
            sorted: file.sorted.clone(),
            brightness: file.brightness,
            is_repeat: !fingerprints.insert(file.fingerprint.clone()),
        };
        (photo, new)
    };
    let (positions, photos): (Vec<_>, Vec<_>) = sorted(review).map(new_photo).unzip();
    if photos.is_empty() {
        return Err("No photo has been sorted yet".to_owned());
    }
    let (checks, notes) = usable_checks(review, watching, manifest)?;
    let monitoring =
        Monitoring::new(manifest, &baseline, &photos).with_spot_checks(manifest, &checks);
    let notes = [
        monitoring.notes.clone(),
        notes,
        vec![CANNOT_TELL_SEEN.to_owned()],
    ]
    .concat();
    let sections = monitoring
        .sections()
        .into_iter()
        .chain(Section::of_list("Take note", notes));
    let corrected = monitoring
        .corrected(manifest, &baseline, &photos)
        .ok()
        .and_then(|predictions| {
            let mut file = Vec::new();
            predictions.write_csv(&mut file).ok().map(|()| file.into())
        });
    let strangest = monitoring.strangest.iter().map(|strange| {
        let photo = positions[strange.photo];
        let must_stay_blind =
            review.plan.photos[photo].is_spot_check && review.labels[photo].is_none();
        (
            photo,
            if must_stay_blind {
                "A spot check that is still to do".to_owned()
            } else {
                strange.caption()
            },
        )
    });
    Ok(Findings {
        drift: monitoring.drift,
        html: sections.map(|section| section.to_html().0).collect(),
        strangest: strangest.collect(),
        corrected,
    })
}

/// The page has no earlier photos, so it goes by the answers that their reviews hold.
fn usable_checks(
    review: &Review,
    watching: &Watching,
    manifest: &Manifest,
) -> Result<(Vec<SpotCheck>, Vec<String>), String> {
    let read = |(name, contents): &(String, _)| {
        file::read(AsRef::<[u8]>::as_ref(contents), &manifest.classes)
            .map_err(|cause| format!("{name}: {cause}"))
    };
    let mut reviews = watching
        .earlier
        .iter()
        .map(read)
        .collect::<Result<Vec<_>, _>>()?;
    reviews.extend(watching.counts_own_spot_checks.then(|| rows(review)));
    let (photos, model) = (merge(reviews), model_name(manifest));
    let checks = Vec::from_iter(
        photos
            .iter()
            .filter_map(|photo| SpotCheck::as_recorded(photo, &model)),
    );
    let of_others = photos
        .iter()
        .filter(|photo| photo.is_spot_check() && SpotCheck::as_recorded(photo, &model).is_none());
    let of_others = Vec::from_iter(of_others.map(|photo| photo.row.file.clone()));
    let twice = LABELLED_TWICE
        .into_iter()
        .zip(labelled_twice(&Vec::from_iter(&photos)));
    let mut notes = Vec::from_iter(twice.filter_map(|(what, files)| naming(what, &files)));
    notes.extend(naming(
        "Spot checks that are left out, since they were made of another model",
        &of_others,
    ));
    notes.extend((!watching.counts_own_spot_checks).then(|| NOT_YET.to_owned()));
    Ok((checks, notes))
}

fn sorted(review: &Review) -> impl Iterator<Item = (usize, &SortedFile)> {
    let all = review.sorted.iter().enumerate();
    all.filter_map(|(photo, sorted)| Some((photo, sorted.as_ref()?.as_ref().ok()?)))
}

fn full_path(plan: &Plan, photo: usize) -> String {
    match plan.folder.as_str() {
        "" => plan.photos[photo].path.clone(),
        folder => format!("{folder}/{}", plan.photos[photo].path),
    }
}

/// The labelled photos, in the order of their paths.
fn rows(review: &Review) -> Vec<Row> {
    let row = |(photo, file): (usize, &SortedFile)| {
        Some(Row {
            file: full_path(&review.plan, photo),
            fingerprint: file.fingerprint.clone(),
            label: review.labels[photo]?,
            reason: match review.plan.photos[photo].is_spot_check {
                true => Reason::SpotCheck,
                false => Reason::Doubtful,
            },
            recorded: Some(Recorded {
                model: file.model.clone(),
                answer: file.sorted.observation.answer,
                is_accepted: file.sorted.is_accepted,
            }),
        })
    };
    let mut rows = Vec::from_iter(sorted(review).filter_map(row));
    rows.sort_by(|a, b| a.file.cmp(&b.file));
    rows
}
