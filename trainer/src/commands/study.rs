//! `candor study`: a grid of runs, gathered into one table.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::Options;
use crate::output::REPORT;
use crate::pipeline;
use crate::study::{Cell, Plan, StudyFolder, Summary};

#[derive(Args)]
pub(crate) struct Study {
    /// A TOML file, such as those in studies/
    file: PathBuf,
    /// Train only this cell, counting from 0. The last cell to finish gathers the table
    #[arg(long, value_name = "N", group = "part")]
    index: Option<usize>,
    /// Print one line for each cell, and train nothing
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
        let plan = Plan::read(&self.file, |draft| self.options.apply(draft))?;
        if self.list {
            let mut cells = plan.cells.iter().enumerate();
            return Ok(cells.try_for_each(|(index, cell)| writeln!(stdout(), "{index}\t{cell}"))?);
        }
        let last = plan.cells.len() - 1;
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
        if !self.gather {
            self.train(&plan.cells, &folder)?;
        }

        let finished = Vec::from_iter(
            plan.cells
                .iter()
                .filter_map(|cell| Some((cell, folder.results(cell)?))),
        );
        if finished.len() < plan.cells.len() {
            ensure!(
                !finished.is_empty(),
                "{} holds no finished cell with these settings",
                out.display()
            );
            eprintln!(
                "{} of {} cells have finished",
                finished.len(),
                plan.cells.len()
            );
            if !self.gather {
                return Ok(());
            }
        }
        let summary = Summary::of(&plan.title, &finished);
        folder.publish(&summary)?;
        write!(stdout(), "{}", summary.to_text())?;
        eprintln!(
            "\nThe table and the charts are in {}",
            out.join(REPORT).display()
        );
        Ok(())
    }

    fn train(&self, cells: &[Cell], folder: &StudyFolder) -> Result<()> {
        let device = self.options.device()?;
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
            pipeline::train(&cell.recipe, &folder.of(cell), &device)
                .with_context(|| format!("cell {index} ({cell})"))?;
        }
        Ok(())
    }
}
