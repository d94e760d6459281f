//! Which spot checks may judge a model, and what they say of its bound.

use std::collections::HashSet;

use anyhow::Result;
use candor_calibration::text::count;
use candor_review::merge::naming;
use candor_review::monitor::{BoundCheck, Monitoring, SpotCheck};
use candor_review::sorted::model_name;

use super::answered::Watched;
use crate::data::reviews::{Reviews, Whereabouts};
use crate::report::caveats::CANNOT_TELL_SEEN;

const NOT_A_FAIR_DRAW: &str = "Some spot checks of a review had to be left out, as lost or as doubtful photos that the model has trained on. \
    The rest may be easier than the whole folder, so they can break the bound, but not confirm it.";

/// What became of a spot check's photo.
#[derive(Clone)]
enum Asked {
    New(SpotCheck),
    Seen,
    /// It is a near-duplicate of an earlier spot check, and so no draw of its own.
    Repeat,
    Gone,
}

/// Adds the verdict to the findings, and what to take note of.
pub(super) fn judge(
    watched: &Watched,
    reviews: &Reviews,
    monitoring: Monitoring,
) -> Result<Monitoring> {
    let photos = Vec::from_iter(
        reviews
            .photos
            .iter()
            .filter(|(photo, _)| photo.is_spot_check()),
    );
    let file = |(position, (_, place)): (usize, &&(_, Whereabouts))| match place {
        Whereabouts::Found(file) => Some((position, file.clone())),
        _ => None,
    };
    let (found, files): (Vec<_>, Vec<_>) = photos.iter().enumerate().filter_map(file).unzip();
    let (model, mut asked) = (
        model_name(watched.manifest),
        vec![Asked::Gone; photos.len()],
    );
    if !files.is_empty() {
        let answered = watched.answer(&files)?;
        let firsts = answered.images.firsts();
        for (image, &file) in answered.positions.iter().enumerate() {
            let (photo, sorted) = (&photos[found[file]].0, &answered.sorted[image]);
            asked[found[file]] = match (answered.is_seen[image], firsts[image]) {
                (true, _) => Asked::Seen,
                (false, false) => Asked::Repeat,
                (false, true) => Asked::New(SpotCheck {
                    review: photo.review,
                    answer: sorted.observation.answer,
                    is_accepted: sorted.is_accepted,
                    label: photo.row.label,
                }),
            };
        }
    }

    let (mut checks, mut lost, mut thinned) = (Vec::new(), Vec::new(), HashSet::new());
    let (mut seen, mut repeats) = (0, 0);
    for ((photo, _), asked) in photos.into_iter().zip(asked) {
        match (asked, SpotCheck::as_recorded(photo, &model)) {
            (Asked::Seen, _) => {
                seen += 1;
                thinned.extend(photo.is_doubtful.then_some(photo.review));
            }
            (Asked::Repeat, _) => repeats += 1,
            (Asked::New(check), _) | (Asked::Gone, Some(check)) => checks.push(check),
            (Asked::Gone, None) => {
                lost.push(photo.row.file.clone());
                thinned.insert(photo.review);
            }
        }
    }
    let may_be_seen = !checks.is_empty() && !watched.seen.is_complete();
    let is_thinned = checks.iter().any(|check| thinned.contains(&check.review));
    let faults = reviews.faults();
    let mut notes = Vec::from_iter(
        faults
            .lists()
            .into_iter()
            .filter_map(|(what, files)| naming(what, files)),
    );
    notes.extend(naming("Spot checks that are left out, since their photos cannot be read and their review has no answer of this model", &lost));
    notes.extend((seen > 0).then(|| format!("Spot checks that are left out, since the model was trained or certified on them or their near-duplicates: {}.", count(seen))));
    notes.extend((repeats > 0).then(|| {
        format!(
            "Spot checks that are left out, since they only repeat an earlier one: {}.",
            count(repeats)
        )
    }));
    notes.extend(is_thinned.then(|| NOT_A_FAIR_DRAW.to_owned()));
    notes.extend(may_be_seen.then(|| {
        format!("{CANNOT_TELL_SEEN} So these spot checks can break its bound, but not confirm it.")
    }));
    let mut monitoring = monitoring.with_spot_checks(watched.manifest, &checks);
    if is_thinned || may_be_seen {
        monitoring.bound = monitoring.bound.map(BoundCheck::if_possibly_flattering);
    }
    monitoring.notes.extend(notes);
    Ok(monitoring)
}
