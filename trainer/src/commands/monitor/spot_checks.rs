//! Which spot checks may judge a model, and what they say of its bound.

use std::collections::HashSet;

use anyhow::Result;
use candor_calibration::text::count;
use candor_review::merge::naming;
use candor_review::monitor::{BoundCheck, SpotCheck};
use candor_review::sorted::model_name;

use super::answered::Watched;
use crate::data::reviews::{Reviews, Whereabouts};
use crate::report::caveats::CANNOT_TELL_SEEN;

const NOT_A_FAIR_DRAW: &str = "Some spot checks of a review had to be left out, as lost or as doubtful photos that the model has trained on. \
    The rest may be easier than the whole folder, so they can break the bound, but not confirm it.";

/// Also gives what to take note of.
pub(super) fn judge(
    watched: &Watched,
    reviews: &Reviews,
) -> Result<(Option<BoundCheck>, Vec<String>)> {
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
    let (model, mut asked) = (model_name(watched.manifest), vec![None; photos.len()]);
    if !files.is_empty() {
        let answered = watched.answer(&files)?;
        for ((&file, sorted), is_seen) in answered
            .positions
            .iter()
            .zip(&answered.sorted)
            .zip(answered.is_seen)
        {
            let (review, label) = (
                photos[found[file]].0.review,
                photos[found[file]].0.row.label,
            );
            let check = SpotCheck {
                review,
                answer: sorted.observation.answer,
                is_accepted: sorted.is_accepted,
                label,
            };
            asked[found[file]] = Some((check, is_seen));
        }
    }

    let (mut checks, mut lost, mut seen, mut thinned) = (Vec::new(), Vec::new(), 0, HashSet::new());
    let mut may_be_seen = false;
    for ((photo, _), asked) in photos.into_iter().zip(asked) {
        match (asked, SpotCheck::as_recorded(photo, &model)) {
            (Some((_, true)), _) => {
                seen += 1;
                thinned.extend(photo.is_doubtful.then_some(photo.review));
            }
            (Some((check, false)), recorded) => {
                may_be_seen |= recorded.is_none() && !watched.seen.is_complete();
                checks.push(check);
            }
            (None, Some(check)) => checks.push(check),
            (None, None) => {
                lost.push(photo.row.file.clone());
                thinned.insert(photo.review);
            }
        }
    }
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
    notes.extend(is_thinned.then(|| NOT_A_FAIR_DRAW.to_owned()));
    notes.extend(may_be_seen.then(|| {
        format!("{CANNOT_TELL_SEEN} So these spot checks can break its bound, but not confirm it.")
    }));
    let bound = BoundCheck::new(watched.manifest, &checks);
    Ok((
        bound.map(|bound| {
            if is_thinned || may_be_seen {
                bound.if_possibly_flattering()
            } else {
                bound
            }
        }),
        notes,
    ))
}
