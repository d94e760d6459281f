//! Which settings allow few photos to be cross-validated.

use anyhow::Result;
use candor_bundle::architecture::STAGES;
use toml::Value;

use super::Recipe;
use super::limits::BEST_ON_VALIDATION;

/// Whether cross-validation has any use for this setting. It has none for a key that is not listed.
fn is_heeded(key: &str, value: &Value) -> bool {
    match key.split_once('.').unwrap_or((key, "")) {
        // These need a network to be trained, or a choice to be made on other images than it is tested on.
        ("base", "frozen_stages") => value.as_integer() == Some(STAGES as i64),
        ("base", "weights") => value.as_str() != Some("scratch"),
        ("cascade", "members") => value.as_str() == Some("heads"),
        ("calibration", "recommend") => value.as_str() != Some(BEST_ON_VALIDATION),
        (
            "seed" | "target_error" | "accept_estimate" | "class_targets" | "encoder" | "report"
            | "bundle",
            _,
        )
        | (
            "data",
            "source"
            | "anything_else"
            | "reviewed"
            | "share"
            | "cross_validate_up_to"
            | "group_near_duplicates"
            | "balance"
            | "max_unreadable"
            | "memory_mb",
        )
        | ("base", "backbone" | "input_size")
        | ("heads", "count" | "seed" | "hidden" | "dropout" | "training" | "correlation_weight")
        | ("metamodels", "start" | "width")
        | ("mc_dropout", "rate" | "passes")
        | ("calibration", "coverage")
        | (
            "cascade",
            "later_members"
            | "max_cost"
            | "score"
            | "subset"
            | "consensus"
            | "thresholds"
            | "training_thresholds"
            | "scoring_epoch"
            | "min_subset_share",
        ) => true,
        _ => false,
    }
}

impl Recipe {
    /// The first setting that differs from this encoder's recipe for photos, and that cross-validation would ignore.
    ///
    /// Whoever makes such a change gets held-out splits, on which it has its effect.
    pub(crate) fn setting_that_needs_splits(&self) -> Result<Option<String>> {
        let usual = if self.uses_dinov2() {
            "dinov2"
        } else {
            "photos"
        };
        let mut changes = self.changes_from(usual)?.into_iter();
        Ok(changes
            .find(|(key, value)| !is_heeded(key, value))
            .map(|(key, value)| format!("{key} = {value}")))
    }

    /// Turns cross-validation off if the user has set a key that it would ignore, even to the value that the key had.
    pub(crate) fn heeding(mut self, is_set: impl Fn(&str) -> bool) -> Result<Self> {
        self.check_set_keys(&is_set)?;
        let is_ignored = |(key, value): &(String, Value)| is_set(key) && !is_heeded(key, value);
        if self.setting_that_needs_splits()?.is_none() && self.settings()?.iter().any(is_ignored) {
            self.data.cross_validate_up_to = 0;
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use candor_bundle::method::Method;
    use candor_training::EnsembleSettings;

    use super::*;
    use crate::recipe::Draft;

    fn photos(setting: &str) -> Result<Recipe> {
        let mut draft = Draft::open("photos", Path::new(""))?;
        draft.set_text(setting)?;
        draft.finish()
    }

    #[test]
    fn a_setting_that_cross_validation_would_ignore_rules_it_out() -> Result<()> {
        for (setting, needs_splits) in [
            ("seed=3", false),
            ("base.frozen_stages=4", false),
            ("base.weights=mine.safetensors", false),
            ("calibration.recommend=dll", false),
            ("bundle.parts=[]", false),
            ("base.frozen_stages=2", true),
            ("base.epochs=3", true),
            ("base.weights=scratch", true),
            ("data.test_share=0.3", true),
            ("heads.learning_rate=0.5", true),
            ("cascade.members=networks", true),
            ("calibration.recommend=validation", true),
            ("classic.networks=2", true),
        ] {
            assert_eq!(
                photos(setting)?.setting_that_needs_splits()?.is_some(),
                needs_splits,
                "{setting}"
            );
        }
        Ok(())
    }

    #[test]
    fn such_a_setting_counts_even_if_it_changes_nothing() -> Result<()> {
        for (key, value, limit) in [
            ("base.frozen_stages", 3, 0),
            ("base.epochs", 6, 0),
            ("heads.count", 5, 400),
        ] {
            let recipe = photos(&format!("{key}={value}"))?.heeding(|set| set == key)?;
            assert_eq!(recipe.data.cross_validate_up_to, limit, "{key}");
        }
        Ok(())
    }

    #[test]
    fn a_cascade_is_recommended_from_as_many_answers_as_could_show_half_a_point() -> Result<()> {
        // 0.995 to the power of 598 is just under 0.05.
        let recipe = Draft::open("dinov2", Path::new(""))?.finish()?;
        assert_eq!(
            [597, 598].map(|answers| recipe.recommended(answers)),
            [Some(Method::of_member(1)), Some(Method::Cascade)]
        );
        assert_eq!(
            photos("calibration.recommend=auto")?.recommended(598),
            Some(Method::ASSESSOR)
        );
        Ok(())
    }

    #[test]
    fn the_recipe_for_photos_cross_validates_the_parts_that_teach_does() -> Result<()> {
        let mut draft = Draft::open("dinov2", Path::new(""))?;
        draft.set_text("cascade.later_members=[]")?;
        let recipe = draft.finish()?;
        let [own, of_teach] = [recipe.ensemble_settings(), EnsembleSettings::default()]
            .map(|parts| parts.for_cross_validation(recipe.encoder_kind()));
        assert_eq!(own, of_teach);
        Ok(())
    }
}
