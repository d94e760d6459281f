//! The table `class_targets`, whose keys are the user's own classes.

use anyhow::{Context, Result, ensure};
use candor_calibration::files::class_named;
use candor_calibration::probability::Fraction;

use super::Recipe;
use crate::io::wording::nearest;

pub(super) const TABLE: &str = "class_targets";

impl Recipe {
    pub(super) fn check_class_targets(&self) -> Result<()> {
        for (class, target) in &self.class_targets {
            ensure!(
                target.get() > 0.0 && *target <= self.target_error,
                "{TABLE}.{class} is {target}, but must be above 0 and at most target_error, which is {}; to allow more, raise target_error",
                self.target_error
            );
        }
        ensure!(
            self.class_targets.is_empty() || !self.accept_estimate,
            "accept_estimate would ignore {TABLE}, since an estimate is for all classes together; leave one of them out"
        );
        Ok(())
    }

    /// Each listed class's position among `classes`, with its target.
    pub(crate) fn targets_of(&self, classes: &[String]) -> Result<Vec<(usize, Fraction)>> {
        let mut targets = Vec::new();
        for (name, &target) in &self.class_targets {
            let class = class_named(name, classes).with_context(|| {
                format!(
                    "{TABLE} names “{name}”, which is no class; the nearest is {}",
                    nearest(name, classes.iter().map(String::as_str))
                )
            })?;
            ensure!(
                targets.iter().all(|&(other, _)| other != class),
                "{TABLE} names the class {} twice; keep one",
                classes[class]
            );
            targets.push((class, target));
        }
        Ok(targets)
    }
}
