//! Which answers a model accepts by itself, and what is promised of them.

use candor_calibration::abstention::{Abstention, ErrorBound, Shortfall, Standing, Triage};
use candor_calibration::probability::Fraction;
use candor_calibration::text::{self, count};
use candor_report::sentences;
use serde::Serialize;

use super::caveats::Caveats;
use super::findings::Section;
use crate::data::audit::Audit;

const HEADING: &str = "When it asks a person";
const ASSUMPTIONS: &str = "The bound assumes that new images are drawn as the certify images were, each on its own, and that \
    those images' labels are right. It is for all accepted answers together, not for each class.";
pub(crate) const NO_THRESHOLD: &str =
    "This model has no certified threshold, so every answer goes to review.";

#[derive(Serialize)]
pub(crate) struct AbstentionResult {
    pub(super) target_error: Fraction,
    threshold: Option<Fraction>,
    /// How the threshold did on the certify images, in a run's own results.
    #[serde(skip_serializing_if = "Option::is_none")]
    certify: Option<ErrorBound>,
    #[serde(flatten)]
    triage: Triage,
    message: String,
}

impl AbstentionResult {
    pub(super) fn of_run(
        target_error: Fraction,
        bound: Result<ErrorBound, Shortfall>,
        triage: Triage,
        audit: &Audit,
    ) -> Self {
        let sentences = match bound {
            Ok(bound) => vec![
                promise(
                    Abstention {
                        broken_on_test: triage.standing == Standing::Broken,
                        ..bound.into()
                    },
                    None,
                ),
                format!("Test images: {triage}."),
                ASSUMPTIONS.to_owned(),
            ],
            Err(shortfall) => vec![
                NO_THRESHOLD.to_owned(),
                format!("{shortfall} {}", remedy(shortfall, audit)),
            ],
        };
        Self {
            target_error,
            threshold: bound.ok().map(|bound| bound.threshold),
            certify: bound.ok(),
            triage,
            message: sentences.join("\n"),
        }
    }

    pub(crate) fn of_new_images(
        rule: Abstention,
        folds: Option<usize>,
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
            certify: None,
            triage,
            message: format!(
                "{}\nThese images: {triage}.{unknown}{counted}\n{standing}",
                promise(rule, folds)
            ),
        }
    }

    pub(crate) fn section(result: Option<&Self>) -> Section {
        let message = result.map_or(NO_THRESHOLD, |result| &result.message);
        Section::of_words(HEADING, &Vec::from_iter(message.lines().map(String::from)))
    }
}

fn promise(rule: Abstention, folds: Option<usize>) -> String {
    format!(
        "It accepts answers from a confidence of {}. The rest go to review, as does \"none of these\". {}",
        text::confidence(rule.threshold),
        sentences::error_bound(rule, folds)
    )
}

fn remedy(shortfall: Shortfall, audit: &Audit) -> String {
    let more = match (shortfall.found, shortfall.needed) {
        (0, _) => "A certify folder, or data.certify_share, makes such a split.".to_owned(),
        (found, Some(needed)) => format!(
            "That is about {} images in all.",
            count((needed.saturating_mul(audit.images.total()) / found).next_multiple_of(100))
        ),
        (_, None) => "Bring more images, and mend any wrong labels.".to_owned(),
    };
    match shortfall.reachable {
        Some(target) => format!(
            "{more} The present ones may do for --set target_error={target}; check such a second try with candor evaluate."
        ),
        None => more,
    }
}
