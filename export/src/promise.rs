//! What a model promises of the answers that it accepts, wherever it runs.

use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_calibration::abstention::Basis;
use candor_report::abstention::{NO_THRESHOLD, class_targets, error_bound};

/// The bound with its conditions, if `method` has a threshold.
pub fn bound(manifest: &Manifest, method: Method) -> Option<String> {
    let acceptance = manifest.decision.of(method);
    let bound = error_bound(acceptance.abstention?, acceptance.basis);
    let condition = match acceptance.basis {
        Basis::CrossValidation => "It is only for images like those that it learned from.",
        _ => "A bound is only for images like those it was certified on.",
    };
    let caveat = match manifest.decision.decider(method) == method {
        true => "",
        false => " The assessor decides, and the bound is for its answers.",
    };
    let classes = acceptance
        .class_targets
        .iter()
        .flat_map(|targets| class_targets(targets, &manifest.classes));
    let sentences = [bound]
        .into_iter()
        .chain(classes)
        .chain([format!("{condition}{caveat}")]);
    Some(Vec::from_iter(sentences).join(" "))
}

/// The bound or its absence, with any warning. It travels with the model.
pub fn promise(manifest: &Manifest, method: Method) -> String {
    let bound = bound(manifest, method).unwrap_or(NO_THRESHOLD.to_owned());
    match manifest.assessor_warning() {
        Some(warning) => format!("{bound} {warning}"),
        None => bound,
    }
}
