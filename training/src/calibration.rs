//! Fits the calibrators and the threshold for "none of these".

use anyhow::Result;
use candor_bundle::outputs::{HeldOut, Outputs};
use candor_bundle::postprocessing::Calibration;
use candor_calibration::calibrators::{Calibrator, Fitted, Labelled, mistakes};

use crate::hooks::{Event, Hooks};

/// Fits each of `calibrators` on the same rows, and warns once if those are too few.
pub fn fit_calibrators(
    hooks: Hooks,
    calibrators: &[Calibrator],
    rows: &[Labelled],
) -> Result<Vec<Fitted>> {
    hooks.start("Fitting the calibrators", calibrators.len());
    let (mut all, mut first_warning) = (Vec::new(), None);
    for calibrator in calibrators {
        let (fitted, warning) = calibrator.fit(rows)?;
        all.push(fitted);
        first_warning = first_warning.or(warning);
        hooks.tell(Event::Advanced(1));
    }
    hooks.tell(Event::Finished);
    if let Some(warning) = first_warning {
        hooks.tell(Event::LittleToCalibrateOn {
            warning,
            answers: rows.len(),
            mistakes: mistakes(rows),
        });
    }
    Ok(all)
}

pub(crate) fn calibrate(hooks: Hooks, images: &[HeldOut]) -> Result<Calibration> {
    Calibration::fit(images, |rows| {
        fit_calibrators(hooks, &Calibrator::ALL, rows)
    })
}

pub(crate) fn held_out(images: &[Outputs], labels: &[usize]) -> Vec<HeldOut> {
    let pairs = images.iter().zip(labels);
    pairs.map(|(image, &label)| image.held_out(label)).collect()
}
