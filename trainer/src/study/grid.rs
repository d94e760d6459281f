//! From a study's file to its cells: every recipe, at every point of the grid, with every seed.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use candor_review::sorted::file_name;
use serde::Deserialize;
use toml::{Table, Value};

use crate::io::user_file::read_text;
use crate::io::wording::{joined, nearest, with_advice};
use crate::recipe::{Draft, Recipe};

const KEYS: [&str; 6] = ["title", "recipes", "seeds", "head_seeds", "set", "grid"];
const MAX_CELLS: usize = 10_000;

#[derive(Deserialize)]
#[serde(default)]
struct StudyFile {
    title: Option<String>,
    recipes: Vec<String>,
    seeds: Vec<u32>,
    /// Each seed is run with each of these as `heads.seed`.
    head_seeds: Option<Vec<u32>>,
    set: Table,
    grid: Table,
}

impl Default for StudyFile {
    fn default() -> Self {
        Self {
            title: None,
            recipes: vec!["default".to_owned()],
            seeds: vec![0],
            head_seeds: None,
            set: Table::new(),
            grid: Table::new(),
        }
    }
}

pub(crate) struct Grid {
    pub(crate) title: String,
    /// There is at least one. The seeds of a variant follow one another.
    pub(crate) cells: Vec<Cell>,
}

pub(crate) struct Cell {
    /// What its seeds have in common.
    pub(super) variant: String,
    pub(crate) recipe: Recipe,
}

impl Cell {
    pub(super) fn folder_name(&self) -> String {
        file_name(&self.to_string().to_lowercase())
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, seed {}", self.variant, self.recipe.seed)?;
        match self.recipe.heads.seed {
            0 => Ok(()),
            seed => write!(f, ", head seed {seed}"),
        }
    }
}

/// A recipe's key, and the values to try.
type Axis = (String, Vec<Value>);

impl Grid {
    /// Every cell is checked now, so that none is refused after days of work. `adjust` comes between `set` and `grid`.
    pub(crate) fn read(path: &Path, adjust: impl Fn(&mut Draft) -> Result<()>) -> Result<Self> {
        let read = || {
            let text = read_text(path)?;
            if let Some(key) = text
                .parse::<Table>()?
                .keys()
                .find(|key| !KEYS.contains(&key.as_str()))
            {
                bail!(
                    "a study has no key {key}; the nearest is {} (of {})",
                    nearest(key, KEYS),
                    KEYS.join(", ")
                );
            }
            let file: StudyFile =
                toml::from_str(&text).map_err(|error| anyhow!(with_advice(&error.to_string())))?;
            let cells = file.cells(path.parent().unwrap_or(path), adjust)?;
            let title = file.title.unwrap_or_else(|| {
                path.file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            });
            Ok(Self { title, cells })
        };
        read().with_context(|| path.display().to_string())
    }
}

impl StudyFile {
    fn cells(&self, folder: &Path, adjust: impl Fn(&mut Draft) -> Result<()>) -> Result<Vec<Cell>> {
        let axes = axes(&self.grid, "")?;
        let sets_seed = self.set.contains_key("seed") || self.grid.contains_key("seed");
        ensure!(!sets_seed, "a study's seeds go in its list `seeds`");
        let head_seeds = match &self.head_seeds {
            Some(seeds) => seeds.iter().copied().map(Some).collect(),
            None => vec![None],
        };
        let sizes = axes.iter().map(|(_, values)| values.len()).chain([
            self.recipes.len(),
            self.seeds.len(),
            head_seeds.len(),
        ]);
        let total = sizes.fold(1, usize::saturating_mul);
        ensure!(
            total > 0,
            "it has no cells, because one of its lists is empty"
        );
        ensure!(
            total <= MAX_CELLS,
            "it has more than the limit of {MAX_CELLS} cells"
        );

        let mut cells = Vec::new();
        for source in &self.recipes {
            let mut draft = Draft::open(source, folder)?;
            // Cells are compared with one another, so none may differ from the rest by being cross-validated.
            draft.set("data.cross_validate_up_to", 0.into())?;
            draft.set_all(self.set.clone()).context("set")?;
            adjust(&mut draft)?;
            let is_named = self.recipes.len() > 1 || axes.is_empty();
            let name = is_named.then(|| source.trim_end_matches(".toml").to_owned());
            for (labels, draft) in axes
                .iter()
                .try_fold(vec![(Vec::from_iter(name), draft)], branch)?
            {
                let variant = labels.join(", ");
                for &seed in &self.seeds {
                    for head_seed in &head_seeds {
                        let mut recipe = draft.clone().finish().with_context(|| variant.clone())?;
                        ensure!(
                            head_seed.is_none() || recipe.heads.seed == 0,
                            "heads.seed is set to {}, but the list head_seeds would replace it; keep only one of them",
                            recipe.heads.seed
                        );
                        recipe.seed = seed;
                        recipe.heads.seed = head_seed.unwrap_or(recipe.heads.seed);
                        let variant = variant.clone();
                        cells.push(Cell { variant, recipe });
                    }
                }
            }
        }
        let mut folders = HashSet::new();
        if let Some(twin) = cells
            .iter()
            .find(|cell| !folders.insert(cell.folder_name()))
        {
            bail!(
                "it lists the cell \"{twin}\" twice, or two whose names differ only in case or punctuation"
            );
        }
        Ok(cells)
    }
}

/// TOML makes nested tables of dotted keys.
fn axes(grid: &Table, prefix: &str) -> Result<Vec<Axis>> {
    let of_key = |(name, value): (&String, &Value)| match value {
        Value::Table(inner) => axes(inner, &format!("{prefix}{name}.")),
        Value::Array(values) => Ok(vec![(format!("{prefix}{name}"), values.clone())]),
        _ => bail!(
            "grid: {prefix}{name} needs a list of values in [ ]; a single value goes under [set]"
        ),
    };
    Ok(grid
        .iter()
        .map(of_key)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

/// Each draft with each of an axis's values, and the labels that tell it from the others.
fn branch(
    drafts: Vec<(Vec<String>, Draft)>,
    (key, values): &Axis,
) -> Result<Vec<(Vec<String>, Draft)>> {
    let mut branches = Vec::new();
    for (labels, draft) in drafts {
        for value in values {
            let mut draft = draft.clone();
            draft.set(key, value.clone()).context("grid")?;
            let label = value
                .as_str()
                .map_or_else(|| format!("{key}={}", plain(value)), String::from);
            branches.push(([labels.clone(), vec![label]].concat(), draft));
        }
    }
    Ok(branches)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(values) if values.is_empty() => "none".to_owned(),
        Value::Array(values) => format!("[{}]", joined(values.iter().map(plain), " ")),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn plan(text: &str) -> Result<Grid> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("study.toml"), text)?;
        Grid::read(&folder.path().join("study.toml"), |draft| {
            draft.set_text("heads.views=7")
        })
    }

    #[test]
    fn cells_are_every_combination_with_the_seeds_innermost() -> Result<()> {
        let cells = plan("seeds = [4, 5]\nset.heads.views = 3\n[grid]\nbase.stem = ['small', 'imagenet']\n'heads.count' = [1, 2, 3]")?.cells;
        assert_eq!(cells.len(), 12);
        assert_eq!(cells[9].to_string(), "imagenet, heads.count=2, seed 5");
        let Recipe { seed, heads, .. } = &cells[9].recipe;
        assert_eq!((*seed, heads.count.get(), heads.views.get()), (5, 2, 7));
        Ok(())
    }

    #[test]
    fn a_bad_study_is_refused_with_its_cause() {
        for (text, cause) in [
            ("seed = [1]", "the nearest is seeds"),
            ("seeds = []", "one of its lists is empty"),
            ("seeds = [1, 1]", "twice"),
            ("head_seeds = [-1]", "a whole number from 0 to 4294967295"),
            ("set.heads.seed = 5000000000", "from 0 to 4294967295"),
            ("seeds = 3", "expected a list in [ ]"),
            ("grid.seed = [1, 2]", "its list `seeds`"),
            ("recipes = ['cifar100']", "cifar100-tuned"),
            ("grid.heads.count = 3", "heads.count needs a list"),
            (
                "grid.base.backbone = ['resnet18', 'resnet-50']",
                "the nearest is resnet50",
            ),
            (
                "set.classic.checkpoints = [5]\ngrid.base.epochs = [5, 4]",
                "base.epochs=4: classic.checkpoints",
            ),
        ] {
            let message = plan(text)
                .err()
                .map(|error| format!("{error:#}"))
                .unwrap_or_default();
            assert!(
                message.contains("study.toml") && message.contains(cause),
                "{text}: {message}"
            );
        }
    }

    #[test]
    fn every_shipped_study_is_valid() -> Result<()> {
        let mut cells = 0;
        for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../studies"))? {
            let path = file?.path();
            if path
                .extension()
                .is_some_and(|extension| extension == "toml")
            {
                cells += Grid::read(&path, |_| Ok(()))?.cells.len();
            }
        }
        assert!(cells > 0);
        Ok(())
    }
}
