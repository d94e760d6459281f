//! Studies: grids of runs, their folders, and their gathered figures.

mod grid;
pub(crate) mod list;
mod report;
mod summary;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::io::whole_file::write_whole;
use crate::recipe::Draft;
use crate::run::folder::{CACHE, CELLS, RECIPE, REPORT, RESULTS, is_empty, is_swapping};
pub(crate) use grid::{Cell, Grid};
use summary::CellResults;
pub(crate) use summary::Summary;

/// An empty file. It is written first, so that no other process finds the folder used and unmarked.
const MARK: &str = "candor.study";

/// Many processes may share it. Each cell's run folder has its own lock.
pub(crate) struct StudyFolder(PathBuf);

impl StudyFolder {
    pub(crate) fn claim(path: &Path) -> Result<Self> {
        let claim = || {
            ensure!(
                is_empty(path)? || path.join(MARK).exists(),
                "this folder holds files that are not a Candor study; choose another with --out"
            );
            fs::create_dir_all(path)?;
            fs::write(path.join(MARK), "")?;
            Ok(fs::create_dir_all(path.join(CELLS))?)
        };
        claim().with_context(|| path.display().to_string())?;
        Ok(Self(path.to_owned()))
    }

    /// The cache that its cells share. There is none on a file system without locks, such as some Lustre ones.
    pub(crate) fn cache(&self) -> Option<PathBuf> {
        let mark = File::open(self.0.join(MARK));
        let has_locks = mark.is_ok_and(|mark| mark.lock_shared().is_ok());
        if !has_locks {
            eprintln!(
                "warning: files in {} cannot be locked, so each cell has a cache of its own",
                self.0.display()
            );
        }
        has_locks.then(|| self.0.join(CACHE))
    }

    pub(crate) fn of(&self, cell: &Cell) -> PathBuf {
        self.0.join(CELLS).join(cell.folder_name())
    }

    /// Nothing, unless the cell has finished with exactly its present recipe.
    pub(crate) fn results(&self, cell: &Cell) -> Option<CellResults> {
        let folder = &self.of(cell);
        // An earlier release's recipe lacks the newer keys, and a draft gives them their defaults.
        let recipe = Draft::open(RECIPE, folder).and_then(Draft::finish).ok()?;
        let file = fs::read_to_string(folder.join(RECIPE)).ok()?.parse().ok()?;
        let has_other_start = recipe != cell.recipe;
        (cell.recipe.was_saved_as(recipe, &file) && !is_swapping(folder)).then_some(())?;
        let mut results: CellResults =
            serde_json::from_slice(&fs::read(folder.join(RESULTS)).ok()?).ok()?;
        results.has_other_start = has_other_start;
        Some(results)
    }

    pub(crate) fn publish(&self, summary: &Summary) -> Result<()> {
        for (name, contents) in [
            ("table.csv", summary.to_csv()?),
            (REPORT, report::render(summary).into()),
        ] {
            write_whole(&self.0.join(name), |file| Ok(file.write_all(&contents)?))?;
        }
        Ok(())
    }
}
