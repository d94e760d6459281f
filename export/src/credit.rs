//! Whose work an exported model's weights build on.

use candor_bundle::architecture::{Asked, EncoderKind, Parts};
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;

/// A sentence for each encoder that `method` uses, and one for the data.
pub(crate) fn credit(manifest: &Manifest, method: Method) -> String {
    let members = match Parts::of(method).members {
        Asked::Only(member) => member..member + 1,
        Asked::All if manifest.architecture.has_independent_members() => {
            0..manifest.architecture.members.len()
        }
        Asked::First | Asked::All => 0..1,
    };
    let mut sentences = Vec::from_iter(members.map(|member| of_member(manifest, member)));
    sentences.dedup();
    let dataset = &manifest.dataset;
    sentences.push(match &dataset.credit {
        Some(credit) => format!("It was trained with Candor on {} ({credit}).", dataset.name),
        None => format!("It was trained with Candor on {}.", dataset.name),
    });
    sentences.join(" ")
}

/// It names no file, since a path says who trained the model and where.
fn of_member(manifest: &Manifest, member: usize) -> String {
    let kind = manifest.architecture.encoder_of(member).kind;
    let settings = match member {
        0 => &manifest.recipe["base"],
        later => &manifest.recipe["cascade"]["later_members"][later - 1],
    };
    // Teach names no weights, and a later member need not.
    let place = settings["weights"]
        .as_str()
        .filter(|place| !place.is_empty())
        .unwrap_or("hub");
    match (place, kind.hub_name()) {
        ("scratch", _) => format!("Its {kind} started from random weights."),
        (_, Some((publisher, name))) if place == "hub" || kind == EncoderKind::Dinov2 => {
            format!(
                "Its {kind} started from {publisher}/{name} on the Hugging Face hub, under Apache-2.0."
            )
        }
        _ => format!(
            "Its {kind} started from weights that its trainer supplied, under their own licence."
        ),
    }
}
