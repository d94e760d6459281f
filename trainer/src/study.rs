//! Studies: grids of runs, their folders, and their gathered figures.

mod grid;
mod report;
mod summary;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::io::whole_file::write_whole;
use crate::recipe::Draft;
use crate::run::folder::{CELLS, RECIPE, REPORT, RESULTS, is_empty, is_swapping};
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

    pub(crate) fn of(&self, cell: &Cell) -> PathBuf {
        self.0.join(CELLS).join(cell.folder_name())
    }

    /// Nothing, unless the cell has finished with exactly its present recipe.
    pub(crate) fn results(&self, cell: &Cell) -> Option<CellResults> {
        let folder = &self.of(cell);
        // An earlier release's recipe lacks the newer keys, and a draft gives them their defaults.
        let recipe = Draft::open(RECIPE, folder).and_then(Draft::finish).ok()?;
        (recipe == cell.recipe && !is_swapping(folder)).then_some(())?;
        serde_json::from_slice(&fs::read(folder.join(RESULTS)).ok()?).ok()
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
