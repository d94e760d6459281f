//! Recipes that an earlier release saved in a run's folder, and that must keep their meaning.

use toml::Table;

use super::Recipe;

/// Whether a run saved this recipe when all metamodels had a random start. A saved recipe lists every key that there was.
pub(super) fn predates_metamodel_start(table: &Table) -> bool {
    let has = |part: &str, key: &str| table.get(part).is_some_and(|part| part.get(key).is_some());
    let is_saved = !table.contains_key("extends")
        && [
            ("data", "memory_mb"),
            ("metamodels", "plateau_patience"),
            ("mc_dropout", "passes"),
            ("classic", "networks"),
        ]
        .iter()
        .all(|(part, key)| has(part, key));
    is_saved && !has("base", "label_smoothing") && !has("metamodels", "start")
}

impl Recipe {
    /// Whether the recipe that a run has `saved` differs from this one at most by having been saved before metamodels had a choice of start.
    pub(crate) fn was_saved_as(&self, mut saved: Self, file: &Table) -> bool {
        if predates_metamodel_start(file) {
            saved.metamodels.start = self.metamodels.start;
        }
        saved == *self
    }
}
