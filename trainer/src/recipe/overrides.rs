//! Lays a recipe file and `--set` flags over the default recipe.

use std::fs;

use anyhow::{Context, Result, anyhow, bail};
use toml::{Table, Value};

use super::Recipe;

const DEFAULT: &str = include_str!("../../recipes/default.toml");

/// `source` is "default" or a file's path, and each of `settings` is `KEY=VALUE`.
pub(crate) fn resolve(source: &str, settings: &[String]) -> Result<Recipe> {
    let mut recipe = Value::Table(DEFAULT.parse()?);
    if source != "default" {
        apply_file(&mut recipe, source).with_context(|| format!("recipe {source}"))?;
    }
    for setting in settings {
        apply_setting(&mut recipe, setting).with_context(|| format!("--set {setting}"))?;
    }
    let recipe: Recipe = recipe.try_into()?;
    match source {
        "default" => recipe.check()?,
        _ => recipe.check().with_context(|| format!("recipe {source}"))?,
    }
    Ok(recipe)
}

fn apply_file(recipe: &mut Value, path: &str) -> Result<()> {
    let table: Table = fs::read_to_string(path)?.parse()?;
    table
        .into_iter()
        .try_for_each(|(key, value)| set(recipe, &key, value))
}

fn apply_setting(recipe: &mut Value, setting: &str) -> Result<()> {
    let (key, text) = setting.split_once('=').context("expected KEY=VALUE")?;
    // A shell strips quotes, so a bare word is a string.
    let value = text
        .trim()
        .parse()
        .unwrap_or_else(|_| Value::from(text.trim()));
    set(recipe, key.trim(), value)
}

fn set(recipe: &mut Value, key: &str, value: Value) -> Result<()> {
    let slot = find(recipe, key)?;
    match (slot.is_table(), value) {
        (true, Value::Table(table)) => {
            let set_inner = |(inner, value)| set(recipe, &format!("{key}.{inner}"), value);
            return table.into_iter().try_for_each(set_inner);
        }
        (true, _) => bail!("{key} is a table of keys, not one value"),
        (false, value) => *slot = value,
    }
    // Checking after each key is what lets the message name it.
    let checked = recipe.clone().try_into::<Recipe>();
    checked
        .map(drop)
        .map_err(|error| anyhow!("{key}: {}", error.message()))
}

fn find<'a>(recipe: &'a mut Value, key: &str) -> Result<&'a mut Value> {
    key.split('.').try_fold(recipe, |parent, name| {
        let table = parent
            .as_table_mut()
            .with_context(|| format!("there is no key {key}"))?;
        let known = Vec::from_iter(table.keys().cloned()).join(", ");
        table.get_mut(name).with_context(|| {
            format!("there is no key {key}; in place of `{name}`, use one of {known}")
        })
    })
}

#[cfg(test)]
mod tests {
    use candor_shared::cascade::{Consensus, Score, SubsetRule};

    use super::*;

    fn with(settings: &[&str]) -> Result<Recipe> {
        resolve(
            "default",
            &Vec::from_iter(settings.iter().map(|&s| s.to_owned())),
        )
    }

    #[test]
    fn the_cascades_rules_are_selectable() -> Result<()> {
        let cascade = with(&[
            "cascade.score=paper",
            "cascade.subset = previous-subset",
            "cascade.consensus=\"last\"",
        ])?
        .cascade;
        assert_eq!(
            (cascade.score, cascade.subset, cascade.consensus),
            (Score::Paper, SubsetRule::PreviousSubset, Consensus::Last)
        );
        Ok(())
    }

    #[test]
    fn a_saved_recipe_reads_back_the_same() -> Result<()> {
        let recipe = with(&["heads.count=3", "data.share=1", "heads.learning_rate=1"])?;
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, toml::to_string(&recipe)?)?;
        assert_eq!(resolve(&file.path().to_string_lossy(), &[])?, recipe);
        Ok(())
    }

    #[test]
    fn bad_settings_are_refused_with_their_cause() {
        for (setting, cause) in [
            ("heads.cuont=3", "use one of batch_size, count,"),
            ("heads.count.x=3", "there is no key heads.count.x"),
            ("heads=3", "heads is a table"),
            ("heads.count", "expected KEY=VALUE"),
            ("heads.count=0", "heads.count: invalid value"),
            ("heads.count=101", "the limit is 100"),
            (
                "heads.learning_rate=0,1",
                "heads.learning_rate: invalid type",
            ),
            ("base.learning_rate=nan", "must be a number above 0"),
            ("base.input_size=8", "from 32 to 256"),
            ("data.share=1.5", "1.5 is not a number from 0 to 1"),
            ("cascade.score=entropy", "expected `paper` or `one-minus-p`"),
            ("cascade.thresholds=[0.1]", "one value fewer"),
            ("cascade.scoring_epoch=9", "base.epochs is only 8"),
        ] {
            let message = format!("{:#}", with(&[setting]).expect_err(setting));
            assert!(message.contains(cause), "{setting}: {message}");
        }
    }
}
