//! Which answers a model accepts by itself, and what is promised of them.

use candor_bundle::manifest::Manifest;
use candor_calibration::abstention::{Abstention, Basis, ErrorBound, Shortfall, Standing, Triage};
use candor_calibration::probability::Fraction;
use candor_calibration::text::count;
use candor_report::abstention;
use candor_report::section::Section;
use candor_training::TrainedModel;
use serde::Serialize;

use super::caveats::Caveats;
use super::review;
use crate::data::audit::Audit;
use crate::recipe::Recipe;

const HEADING: &str = "When it asks a person";
const ASSUMPTIONS: &str = "The bound assumes that new images are drawn as the certify images were, each on its own, and that \
    those images' labels are right.";
const SECOND_ATTEMPT: &str = "The earlier run in this folder tried these certify images too, and fell short. A bound is for one attempt, so confirm this one on new photos with candor certify.";
const AFTER_A_BROKEN_BOUND: &str = "Find out how the test images differ from the certify images, and train again on images like those that it will meet.";

#[derive(Serialize)]
pub(crate) struct AbstentionResult {
    pub(super) target_error: Fraction,
    threshold: Option<Fraction>,
    /// Set where `evaluate` has checked a threshold that is only an estimate.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    estimated: bool,
    /// How the threshold did on the certify images, in a run's own results.
    #[serde(skip_serializing_if = "Option::is_none")]
    certify: Option<ErrorBound>,
    #[serde(flatten)]
    pub(super) triage: Triage,
    /// A threshold from cross-validation, where a run has no certified one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) estimate: Option<EstimateResult>,
    /// After a review that certified nothing: about how many more spot checks would.
    #[serde(skip_serializing_if = "Option::is_none")]
    more_spot_checks: Option<usize>,
    message: String,
    /// For a run's summary: what its threshold promises, or why it has none.
    #[serde(skip)]
    pub(super) promise: Vec<String>,
    /// For a run's summary: what to do, if the model cannot be used as it is.
    #[serde(skip)]
    pub(super) remedy: Option<String>,
    /// The target that the remedy suggests trying.
    #[serde(skip)]
    pub(super) higher_target: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct EstimateResult {
    threshold: Fraction,
    /// Whether the model accepts answers on it without being asked to.
    pub(super) is_used: bool,
    #[serde(flatten)]
    triage: Triage,
}

impl AbstentionResult {
    pub(super) fn of_run(recipe: &Recipe, model: &TrainedModel, audit: &Audit) -> Self {
        let (bound, triage) = (model.bound, model.triage);
        let (promise, remedy, message) = match bound {
            Ok(bound) => {
                let promise = abstention::threshold(
                    triage.applied_to(bound),
                    model.manifest.acceptance().basis,
                );
                let images = model
                    .manifest
                    .folds
                    .map_or("Test images", |_| "In cross-validation");
                let (conditions, terms) = (review::conditions(audit), terms(&model.manifest));
                let message = format!(
                    "{promise}\n{images}: {triage}.\n{}",
                    [&conditions[..], &terms].concat().join("\n")
                );
                let remedy =
                    (triage.standing == Standing::Broken).then(|| AFTER_A_BROKEN_BOUND.to_owned());
                let evidence = format!(
                    "That rests on its {} certify images, of which it accepted {}, with {} wrong.",
                    count(audit.images.certify),
                    count(bound.accepted),
                    count(bound.mistakes)
                );
                let mut sentences = [vec![promise, evidence], conditions, terms].concat();
                sentences.extend(audit.is_second_attempt.then(|| SECOND_ATTEMPT.to_owned()));
                (sentences, remedy, message)
            }
            Err(shortfall) => {
                let promise = without_a_bound(&shortfall, model, audit);
                let remedy = remedy(&shortfall, recipe, audit);
                let message = format!("{}\n{remedy}", promise.join("\n"));
                (promise, Some(remedy), message)
            }
        };
        Self {
            target_error: recipe.target_error,
            threshold: bound.ok().map(|bound| bound.threshold),
            estimated: false,
            certify: bound.ok(),
            estimate: model.estimate.map(|estimate| EstimateResult {
                threshold: estimate.rule.threshold,
                is_used: recipe.accept_estimate,
                triage: estimate.triage,
            }),
            triage,
            more_spot_checks: (bound.err().zip(audit.review.as_ref()))
                .and_then(|(shortfall, all)| review::more_spot_checks(&shortfall, all)),
            message,
            promise,
            remedy,
            higher_target: bound
                .err()
                .filter(|_| audit.review.is_none())
                .and_then(|shortfall| {
                    abstention::reachable_target(&shortfall, audit.images.total())
                }),
        }
    }

    pub(crate) fn of_new_images(
        rule: Abstention,
        basis: Basis,
        triage: Triage,
        caveats: Caveats,
    ) -> Self {
        let Triage {
            independent,
            independent_mistakes,
            ..
        } = triage;
        let is_within = independent_mistakes as f64 <= rule.target_error.get() * independent as f64;
        let counted = match independent == triage.accepted {
            true => String::new(),
            false => format!(
                "\nThe verdict leaves out copies and seen photos. That leaves {} accepted, with {} wrong.",
                count(independent),
                count(independent_mistakes)
            ),
        };
        let unknown = match caveats.unknown_accepted {
            0 => String::new(),
            images => format!(
                " Of those mistakes, {} are images of a class that the model lacks.",
                count(images)
            ),
        };
        let standing = match triage.standing {
            Standing::Confirmed if basis == Basis::CrossValidation => {
                "These images bear the estimate out: with 95% confidence, their error is under the target."
            }
            Standing::Confirmed => "The bound holds: with 95% confidence, their error is under it.",
            Standing::Broken if caveats.unknown_accepted > 0 => {
                "The bound does not hold on these images: chance cannot explain so many mistakes. Train again with every class that occurs."
            }
            Standing::Broken => {
                "The bound does not hold on these images: chance cannot explain so many mistakes. Train again with images like them."
            }
            Standing::Undecided if triage.independent == 0 => "That says nothing of the bound.",
            Standing::Undecided if is_within && !caveats.can_tell_seen => {
                "That is within the bound, but it confirms nothing, because Candor cannot tell whether the model has seen these photos."
            }
            Standing::Undecided if is_within => {
                "That is within the bound, though too few of them are new and different to confirm it."
            }
            Standing::Undecided => {
                "That is above the bound, but by no more than chance could explain. More labelled images would tell."
            }
        };
        Self {
            target_error: rule.target_error,
            threshold: Some(rule.threshold),
            estimated: basis == Basis::CrossValidation,
            certify: None,
            estimate: None,
            triage,
            more_spot_checks: None,
            message: format!(
                "{}\nThese images: {triage}.{unknown}{counted}\n{standing}",
                abstention::threshold(rule, basis)
            ),
            promise: Vec::new(),
            remedy: None,
            higher_target: None,
        }
    }

    pub(crate) fn section(result: Option<&Self>) -> Section {
        let message = result.map_or(candor_report::abstention::NO_THRESHOLD, |result| {
            &result.message
        });
        Section::of_words(HEADING, &Vec::from_iter(message.lines().map(String::from)))
    }
}

/// What a certified threshold promises of each class, and what it assumes.
pub(crate) fn terms(manifest: &Manifest) -> Vec<String> {
    match &manifest.acceptance().class_targets {
        Some(targets) => [
            abstention::class_targets(targets, &manifest.classes),
            vec![ASSUMPTIONS.to_owned()],
        ]
        .concat(),
        None => vec![format!(
            "{ASSUMPTIONS} It is for all accepted answers together, not for each class."
        )],
    }
}

/// What a model with no certified threshold does, and any estimate that it offers.
fn without_a_bound(shortfall: &Shortfall, model: &TrainedModel, audit: &Audit) -> Vec<String> {
    let decision = model.manifest.acceptance();
    if let Some(rule) = decision.abstention {
        return vec![abstention::threshold(rule, decision.basis)];
    }
    let evidence = (audit.images.certify > 0).then(|| {
        format!(
            "Only its {} certify images count as evidence of that.",
            count(audit.images.certify)
        )
    });
    let offer = (model.estimate).map(|estimate| abstention::offer(estimate.rule, &estimate.triage));
    let sentences = [abstention::no_threshold(shortfall)].into_iter();
    let of_classes = decision.class_targets.iter().flat_map(|targets| {
        let each = abstention::class_targets(targets, &model.manifest.classes).into_iter().take(targets.own.len());
        each.chain(["The other classes are certified on their own answers alone, so they too need more photos than they would without such a target.".to_owned()])
    });
    sentences
        .chain(evidence)
        .chain(of_classes)
        .chain(offer)
        .collect()
}

fn remedy(shortfall: &Shortfall, recipe: &Recipe, audit: &Audit) -> String {
    if let Some(reviewed) = &audit.review {
        return review::remedy(shortfall, reviewed);
    }
    if shortfall.found == 0 && recipe.data.certify_share.get() == 0.0 {
        return "It has no certify images. A certify folder, or data.certify_share, makes such a split.".to_owned();
    }
    let mut remedy = abstention::remedy(shortfall, audit.images.total());
    if let Some(photos) = abstention::new_photos_to_certify(shortfall, audit.images.total()) {
        remedy += &format!(
            " Or keep this model, and run candor certify on new labelled photos: about {} would probably pass.",
            count(photos)
        );
    }
    match abstention::reachable_target(shortfall, audit.images.total()) {
        Some(target) => {
            format!("{remedy} To try the higher target, add --set target_error={target}.")
        }
        None => remedy,
    }
}
