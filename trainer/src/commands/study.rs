//! `candor study`: a grid of runs, gathered into one table.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::Options;
use crate::io::wording::joined;
use crate::run::folder::REPORT;
use crate::study::{self, Cell, Grid, StudyFolder, Summary};
use crate::train;

#[derive(Args)]
pub(crate) struct Study {
    /// A TOML file, such as those in studies/
    file: PathBuf,
    /// Train only this cell, counting from 0. The last cell to finish gathers the table
    #[arg(long, value_name = "N", group = "part")]
    index: Option<usize>,
    /// Print each cell with its estimated time, memory and disk, and train nothing
    #[arg(long, group = "part")]
    list: bool,
    /// Gather the cells that have finished, and train nothing
    #[arg(long, group = "part")]
    gather: bool,
    /// The study's folder [default: runs/ and the file's name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl Study {
    pub(crate) fn run(&self) -> Result<()> {
        ensure!(
            !self.options.sets("seed"),
            "a study's seeds go in its list `seeds`, not in --set"
        );
        let grid = Grid::read(&self.file, |draft| self.options.apply(draft))?;
        for cell in grid.cells.iter().filter(|_| !self.gather) {
            train::check_sources(&cell.recipe).with_context(|| format!("cell \"{cell}\""))?;
        }
        if self.list {
            return study::list::print(&grid.cells, &self.options.hardware()?);
        }
        let last = grid.cells.len() - 1;
        ensure!(
            self.index.is_none_or(|index| index <= last),
            "{} has only the cells 0 to {last}",
            self.file.display()
        );
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| Path::new("runs").join(self.file.file_stem().unwrap_or_default()));
        let folder = StudyFolder::claim(&out)?;
        let failed = match self.gather {
            true => Vec::new(),
            false => self.train(&grid.cells, &folder)?,
        };
        self.publish(&grid, &folder, &out)?;
        ensure!(
            failed.is_empty(),
            "these cells failed: {}",
            joined(&failed, ", ")
        );
        Ok(())
    }

    /// Gives the cells that failed. One of them, such as a rate that diverges, does not stop the rest.
    fn train(&self, cells: &[Cell], folder: &StudyFolder) -> Result<Vec<usize>> {
        let hardware = self.options.hardware()?;
        let mut failed = Vec::new();
        for (index, cell) in cells
            .iter()
            .enumerate()
            .filter(|&(index, _)| self.index.is_none_or(|only| only == index))
        {
            if folder.results(cell).is_some() {
                eprintln!("Cell {index} ({cell}) has finished already");
                continue;
            }
            eprintln!("\nCell {index} ({cell})");
            if let Err(error) =
                train::train(&cell.recipe, &folder.of(cell), folder.cache(), &hardware)
            {
                eprintln!("error: cell {index} ({cell}): {error:#}");
                failed.push(index);
            }
        }
        Ok(failed)
    }

    fn publish(&self, grid: &Grid, folder: &StudyFolder, out: &Path) -> Result<()> {
        let with_results = |cell| Some((cell, folder.results(cell)?));
        let finished = Vec::from_iter(grid.cells.iter().filter_map(with_results));
        ensure!(
            !self.gather || !finished.is_empty(),
            "{} holds no finished cell with these settings; --gather needs the --data, --weights and --set that trained them",
            out.display()
        );
        if finished.len() < grid.cells.len() {
            eprintln!(
                "{} of {} cells have finished",
                finished.len(),
                grid.cells.len()
            );
            if self.index.is_some() || finished.is_empty() {
                return Ok(());
            }
        }
        for (cell, _) in finished
            .iter()
            .filter(|(_, results)| results.has_other_start)
        {
            eprintln!(
                "warning: an earlier release trained the cell \"{cell}\", so its metamodels had a random start. To train it again, delete {}",
                folder.of(cell).display()
            );
        }
        let summary = Summary::of(&grid.title, &finished)?;
        folder.publish(&summary)?;
        write!(stdout(), "{}", summary.to_text())?;
        eprintln!(
            "\nThe table and the charts are in {}",
            out.join(REPORT).display()
        );
        Ok(())
    }
}
