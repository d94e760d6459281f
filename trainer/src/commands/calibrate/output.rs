//! Writes the calibrated predictions, and the calibrator itself.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use candor_calibration::calibration::Calibration;
use candor_calibration::files::{Column, PredictionFile};

use crate::commands::scoring::Input;
use crate::io::whole_file::write_whole;
use crate::io::wording::joined;

pub(super) fn write_predictions(
    out: &Path,
    Input { name, file, .. }: &Input,
    calibration: &Calibration,
) -> Result<()> {
    let rows = calibration.apply(&file.rows).context(name.clone())?;
    let column = |heading: &str, cells| Column {
        heading: heading.to_owned(),
        cells,
    };
    let names = |set: Vec<usize>| joined(set.into_iter().map(|class| &file.classes[class]), " | ");
    let sets = calibration.sets_of(&file.rows).context(name.clone())?;
    let sets = sets.map(|sets| column("conformal_set", sets.into_iter().map(names).collect()));
    let decision = |row| {
        if calibration.accepts(row) {
            "accepted"
        } else {
            "review"
        }
        .to_owned()
    };
    let decisions = calibration
        .threshold
        .map(|_| column("decision", rows.iter().map(decision).collect()));
    let calibrated = PredictionFile {
        classes: file.classes.clone(),
        labels: file.labels.clone(),
        ids: file
            .ids
            .iter()
            .cloned()
            .chain(sets)
            .chain(decisions)
            .collect(),
        rows,
        notes: Vec::new(),
    };
    write_whole(out, |to| Ok(calibrated.write_csv(&mut BufWriter::new(to))?))?;
    eprintln!(
        "The predictions by {} are in {}",
        calibration.calibrator.calibrator(),
        out.display()
    );
    Ok(())
}

pub(super) fn save(path: &Path, calibration: &Calibration) -> Result<()> {
    write_whole(path, |file| {
        Ok(file.write_all(calibration.to_json().as_bytes())?)
    })?;
    eprintln!(
        "The calibrator {} is in {}",
        calibration.calibrator.calibrator(),
        path.display()
    );
    Ok(())
}
