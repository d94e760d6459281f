//! Lays built-in recipes, files and single settings over the default recipe.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::{Captures, Regex};
use toml::{Table, Value};

use super::encoder::asks_for_a_cnn;
use super::saved::predates_metamodel_start;
use super::{Recipe, class_targets, limits};
use crate::io::user_file::read_text;
use crate::io::wording::{nearest, with_advice};

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../recipes/", $name, ".toml")))),*] };
}

const BUILT_IN: [(&str, &str); 11] = built_in!(
    "default",
    "demo",
    "dinov2",
    "photos",
    "cifar100-tuned",
    "classifier-ensemble",
    "classifier-ensemble-tiny-imagenet",
    "classifier-ensemble-cpu",
    "conf-ensemble",
    "conf-ensemble-cpu",
    "conf-ensemble-small"
);
const MAX_EXTENSIONS: usize = 10;

/// A recipe whose keys are each valid, but may not yet agree with one another.
#[derive(Clone)]
pub(crate) struct Draft(Value);

impl Draft {
    /// `source` is a built-in recipe's name, or a file's path from `folder`.
    pub(crate) fn open(source: &str, folder: &Path) -> Result<Self> {
        let mut draft = Self(Value::Table(BUILT_IN[0].1.parse()?));
        draft.extend(source, folder, 0)?;
        Ok(draft)
    }

    fn extend(&mut self, source: &str, folder: &Path, depth: usize) -> Result<()> {
        let path = folder.join(source);
        let built_in = BUILT_IN.iter().find(|&&(name, _)| name == source);
        let names = BUILT_IN.map(|(name, _)| name);
        let choices = format!("give a TOML file, or one of {}", names.join(", "));
        ensure!(
            !source.trim().is_empty(),
            "the recipe's name is empty; {choices}"
        );
        ensure!(
            built_in.is_some() || !path.is_dir(),
            "{} is a folder, not a recipe; {choices}",
            path.display()
        );
        ensure!(
            built_in.is_some() || path.exists(),
            "there is no recipe file {}; the nearest built-in recipe is {} (of {})",
            path.display(),
            nearest(source, names),
            names.join(", ")
        );
        let mut apply = || {
            let text =
                built_in.map_or_else(|| read_text(&path), |&(_, text)| Ok(text.to_owned()))?;
            let mut table: Table = text.parse()?;
            ensure!(
                !["grid", "recipes", "seeds"]
                    .iter()
                    .any(|&key| table.contains_key(key)),
                "this is a study; run it with `candor study`"
            );
            if let Some(parent) = table.remove("extends") {
                ensure!(
                    depth < MAX_EXTENSIONS,
                    "its `extends` goes round in a circle"
                );
                let parent = parent.as_str().filter(|name| !name.trim().is_empty());
                let parent = parent.with_context(|| {
                    format!("`extends` is empty, or is not a name; take it out, or {choices}")
                })?;
                self.extend(parent, path.parent().unwrap_or(folder), depth + 1)?;
            }
            if predates_metamodel_start(&table) {
                self.set("metamodels.start", "random".into())?;
            }
            self.set_all(table)
        };
        let applied = apply();
        // A circle would otherwise name its files ten times.
        if depth > 1 {
            applied
        } else {
            applied.with_context(|| format!("recipe {source}"))
        }
    }

    pub(crate) fn set_all(&mut self, table: Table) -> Result<()> {
        table
            .into_iter()
            .try_for_each(|(key, value)| self.set(&key, value))
    }

    /// `setting` is `KEY=VALUE`. A shell strips quotes, so words need none.
    pub(crate) fn set_text(&mut self, setting: &str) -> Result<()> {
        let (key, text) = setting.split_once('=').context("expected KEY=VALUE")?;
        let (key, text) = (key.trim(), text.trim());
        let quote = |found: &Captures| match found.get(1) {
            Some(word) => format!("\"{}\"", word.as_str()),
            None => found[0].to_owned(),
        };
        let quoted =
            Regex::new(r#""[^"]*"|'[^']*'|\b([a-zA-Z][\w./-]*)"#)?.replace_all(text, quote);
        let wants_text = self.find(key)?.is_str();
        let value = text.parse::<Value>().or_else(|_| quoted.parse()).ok();
        let value = value.filter(|value| value.is_str() || !wants_text);
        self.set(key, value.unwrap_or_else(|| text.into()))
    }

    pub(crate) fn set(&mut self, key: &str, value: Value) -> Result<()> {
        let slot = self.find(key)?;
        match (slot.is_table(), value) {
            (true, Value::Table(table)) => {
                return table
                    .into_iter()
                    .try_for_each(|(inner, value)| self.set(&format!("{key}.{inner}"), value));
            }
            (true, _) => bail!("{key} is a table of keys, not one value"),
            (false, value) => *slot = value,
        }
        // Checking after each key is what lets the message name it.
        let checked = self.0.clone().try_into::<Recipe>();
        checked
            .map(drop)
            .map_err(|error| match with_advice(error.message()) {
                cause if cause.starts_with("is ") => anyhow!("{key} {cause}"),
                cause => anyhow!("{key}: {cause}"),
            })
    }

    pub(crate) fn data_source(&self) -> &str {
        self.0["data"]["source"].as_str().unwrap_or_default()
    }

    /// The built-in recipe for the user's own photos. Released keys for CNNs keep the one that they were written for.
    pub(crate) fn for_own_photos(mut self, is_set: impl Fn(&str) -> bool) -> Result<&'static str> {
        if self.0["encoder"]["kind"].as_str() == Some("dinov2") {
            return Ok("dinov2");
        }
        for key in keys(&self.0).into_iter().filter(|key| is_set(key)) {
            if asks_for_a_cnn(&key, self.find(&key)?) {
                return Ok("photos");
            }
        }
        Ok("dinov2")
    }

    pub(crate) fn finish(self) -> Result<Recipe> {
        let recipe = self.0.try_into()?;
        limits::check(&recipe)?;
        Ok(recipe)
    }

    fn find(&mut self, key: &str) -> Result<&mut Value> {
        // A class may have any name, dots and all.
        if let Some((class_targets::TABLE, class)) = key.split_once('.') {
            let table = self.0[class_targets::TABLE]
                .as_table_mut()
                .context("it is a table")?;
            return Ok(table.entry(class.trim_matches('"')).or_insert(0.0.into()));
        }
        let known = keys(&self.0);
        let found = key
            .split('.')
            .try_fold(&mut self.0, |parent, name| parent.get_mut(name));
        found.with_context(|| {
            format!(
                "there is no key {key}; the nearest is {}",
                nearest(key, known.iter().map(String::as_str))
            )
        })
    }
}

impl Recipe {
    /// Every key, with its value.
    pub(super) fn settings(&self) -> Result<Vec<(String, Value)>> {
        let (mut own, mut settings) = (Draft(Value::try_from(self)?), Vec::new());
        for key in keys(&own.0) {
            let value = own.find(&key)?.clone();
            settings.extend((!value.is_table()).then_some((key, value)));
        }
        Ok(settings)
    }

    /// The settings that differ from a built-in recipe's, apart from the seed.
    pub(super) fn changes_from(&self, built_in: &str) -> Result<Vec<(String, Value)>> {
        // It is not checked, since a check may ask for this.
        let usual: Recipe = Draft::open(built_in, Path::new(""))?.0.try_into()?;
        let usual = usual.settings()?;
        let mut changes = self.settings()?;
        changes.retain(|setting| setting.0 != "seed" && !usual.contains(setting));
        Ok(changes)
    }

    /// `KEY = VALUE` for each setting that is not the default recipe's, apart from the seed.
    pub(crate) fn changes(&self) -> Result<Vec<String>> {
        let changes = self.changes_from("default")?.into_iter();
        Ok(changes
            .map(|(key, value)| format!("{key} = {value}"))
            .collect())
    }
}

/// Every table and key, with dots.
fn keys(value: &Value) -> Vec<String> {
    let with_inner = |(name, value): (&String, &Value)| {
        let inner = keys(value)
            .into_iter()
            .map(|inner| format!("{name}.{inner}"));
        Vec::from_iter(inner.chain([name.clone()]))
    };
    value
        .as_table()
        .into_iter()
        .flatten()
        .flat_map(with_inner)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use candor_calibration::cascade::{Consensus, Score, SubsetRule};
    use candor_images::augmentation::Augmentation::{Crop, Flip};

    use super::*;

    fn with(settings: &[&str]) -> Result<Recipe> {
        let mut draft = Draft::open("default", Path::new(""))?;
        settings
            .iter()
            .try_for_each(|setting| draft.set_text(setting))?;
        draft.finish()
    }

    #[test]
    fn settings_need_no_quotes() -> Result<()> {
        let Recipe {
            data,
            heads,
            cascade,
            ..
        } = with(&[
            "cascade.score=paper",
            "cascade.subset = previous-subset",
            "cascade.consensus=\"last\"",
            "heads.augmentation=[[], [crop, flip]]",
            "data.source=2024",
        ])?;
        assert_eq!(
            (cascade.score, cascade.subset, cascade.consensus),
            (Score::Paper, SubsetRule::PreviousSubset, Consensus::Last)
        );
        assert_eq!(heads.augmentation, [vec![], vec![Crop, Flip]]);
        assert_eq!(data.source, "2024");
        Ok(())
    }

    #[test]
    fn a_members_weights_may_have_quotes_or_none() -> Result<()> {
        for written in [
            "nets/a.safetensors",
            "'nets/a.safetensors'",
            "\"nets/a.safetensors\"",
        ] {
            let recipe = with(&[&format!(
                "cascade.later_members=[{{encoder=resnet34,size=64,weights={written}}}]"
            )])?;
            assert_eq!(
                recipe.weights_of(recipe.listed_members()[0]),
                "nets/a.safetensors"
            );
        }
        Ok(())
    }

    #[test]
    fn changes_are_the_settings_that_differ_from_the_default() -> Result<()> {
        let recipe = with(&[
            "seed=4",
            "heads.count=5",
            "heads.hidden=[8]",
            "base.stem=small",
        ])?;
        assert_eq!(
            recipe.changes()?,
            ["base.stem = \"small\"", "heads.hidden = [8]"]
        );
        Ok(())
    }

    #[test]
    fn each_built_in_recipe_reads_back_the_same_when_saved() -> Result<()> {
        let folder = tempfile::tempdir()?;
        for (name, _) in BUILT_IN {
            let recipe = Draft::open(name, folder.path())?.finish()?;
            fs::write(folder.path().join("saved.toml"), toml::to_string(&recipe)?)?;
            assert_eq!(Draft::open("saved.toml", folder.path())?.finish()?, recipe);
        }
        Ok(())
    }

    #[test]
    fn a_file_extends_one_beside_it_but_not_itself() -> Result<()> {
        let folder = tempfile::tempdir()?;
        for (name, text) in [
            ("a.toml", "extends = 'b.toml'\nbase.epochs = 3"),
            (
                "b.toml",
                "extends = 'cifar100-tuned'\nbase.epochs = 4\nseed = 5",
            ),
            ("c.toml", "extends = 'c.toml'"),
            ("d.toml", "extends = ''"),
            ("e.toml", "extends = '.'"),
        ] {
            fs::write(folder.path().join(name), text)?;
        }
        let open = |name| {
            Draft::open(&folder.path().join(name).to_string_lossy(), Path::new(""))?.finish()
        };
        let Recipe { seed, base, .. } = open("a.toml")?;
        assert_eq!(
            (base.epochs.get(), seed, base.input_size.for_side(32)),
            (3, 5, 64)
        );
        for (name, cause) in [
            ("c.toml", "circle"),
            ("d.toml", "`extends` is empty"),
            ("e.toml", "is a folder"),
        ] {
            assert!(format!("{:#}", open(name).expect_err(cause)).contains(cause));
        }
        Ok(())
    }

    #[test]
    fn bad_settings_are_refused_with_the_nearest_good_one() {
        for (setting, cause) in [
            ("heads.cuont=3", "the nearest is heads.count"),
            ("backbone=resnet50", "the nearest is base.backbone"),
            ("base.optimizer=sgd", "the nearest is base.optimiser"),
            ("heads.count.x=3", "there is no key heads.count.x"),
            ("heads=3", "heads is a table"),
            ("heads.count", "expected KEY=VALUE"),
            (
                "heads.count=0",
                "heads.count is 0, but must be from 1 to 100",
            ),
            ("heads.count=101", "the nearest valid value is 100"),
            ("heads.learning_rate=0,1", "expected a number such as 0.05"),
            ("heads.hidden=64", "expected a list"),
            ("heads.dropout=1", "must be below 1"),
            ("base.learning_rate=nan", "not a number above 0"),
            ("base.input_size=8", "the nearest valid value is 32"),
            ("base.backbone=ResNeXt-50", "the nearest is resnext50"),
            (
                "base.backbone=vit_small",
                "no `vit_small`; the choices are resnet18, ",
            ),
            ("base.augmentation=[flips]", "the nearest is flip"),
            ("encoder.size=160", "the nearest valid value is 154"),
            ("encoder.size=-1", "the nearest valid value is 42"),
            (
                "encoder.size=224",
                "set base.input_size, or use --recipe dinov2",
            ),
            ("base.milestones=[4]", "no effect unless"),
            ("target_error=5", "5 is not a number from 0 to 1"),
            ("target_error=0", "target_error must be above 0"),
            ("data.share=1.5", "1.5 is not a number from 0 to 1"),
            (
                "calibration.recommend=best",
                "give auto, validation, or one of base",
            ),
            ("calibration.recommend=head-6", "past heads.count"),
            ("calibration.coverage=90", "90 is not above 0 and below 1"),
            ("bundle.parts=[metamodels]", "needs heads"),
            ("bundle.parts=[head]", "the nearest is heads"),
            ("mc_dropout.rate=1", "must be below 1"),
            ("cascade.thresholds=[0.1]", "one value fewer"),
            ("cascade.later_members=[dinov2]", "expected a table such as"),
            (
                "cascade.later_members=[{encoder=vit,size=224}]",
                "no encoder `vit`",
            ),
            (
                "cascade.later_members=[{encoder=dinov2,size=160}]",
                "the nearest valid value is 154",
            ),
            (
                "cascade.later_members=[{encoder=resnet50,size=0}]",
                "give its size in pixels",
            ),
            ("cascade.max_cost=0.5", "this recipe trains none"),
            ("calibration.recommend=member-2", "has no such member"),
            ("sweep.training_thresholds=[[]]", "from 1 to 9 values"),
            ("classic.checkpoints=[8, 9]", "the nearest valid value is 8"),
        ] {
            let message = format!("{:#}", with(&[setting]).expect_err(setting));
            assert!(message.contains(cause), "{setting}: {message}");
        }
    }
}
