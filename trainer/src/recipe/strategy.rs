//! Which settings allow few photos to be cross-validated.

use anyhow::Result;

use super::Recipe;

/// The settings that cross-validation heeds, as the starts of `KEY = VALUE`.
const HEEDED: [&str; 21] = [
    "target_error ",
    "data.source ",
    "data.share ",
    "data.cross_validate_up_to ",
    "data.group_near_duplicates ",
    "data.balance ",
    "data.max_unreadable ",
    "data.memory_mb ",
    "base.backbone ",
    "base.weights ",
    "base.input_size ",
    "base.frozen_stages = 4",
    "heads.count ",
    "heads.hidden ",
    "heads.dropout ",
    "heads.training ",
    "heads.correlation_weight ",
    "metamodels.width ",
    "mc_dropout.",
    "calibration.",
    "cascade.",
];
const FOR_THE_OUTPUT: [&str; 2] = ["report.", "bundle."];
/// These need a network to be trained, or a choice to be made on other images than it is tested on.
const EXCEPTIONS: [&str; 3] = [
    "base.weights = \"scratch\"",
    "cascade.members ",
    "calibration.recommend = \"validation\"",
];

impl Recipe {
    /// The first setting that differs from the recipe for photos, and that cross-validation would ignore.
    ///
    /// Whoever makes such a change gets held-out splits, on which it has its effect.
    pub(crate) fn setting_that_needs_splits(&self) -> Result<Option<String>> {
        let needs_splits = |change: &String| {
            let is_among = |starts: &[&str]| starts.iter().any(|start| change.starts_with(start));
            is_among(&EXCEPTIONS) || !(is_among(&HEEDED) || is_among(&FOR_THE_OUTPUT))
        };
        Ok(self.changes_from("photos")?.into_iter().find(needs_splits))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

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
    fn the_recipe_for_photos_cross_validates_the_parts_that_teach_does() -> Result<()> {
        let parts = photos("seed=0")?.ensemble_settings();
        assert_eq!(parts.for_cross_validation(), EnsembleSettings::default());
        Ok(())
    }
}
