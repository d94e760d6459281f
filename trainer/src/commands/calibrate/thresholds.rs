//! Gives a calibration its conformal sets and its threshold, from the rows of `--certify`.

use anyhow::{Context, Result, ensure};
use candor_calibration::calibration::{Calibration, CertifyError};
use candor_calibration::text::{count, some_of};

use super::Calibrate;
use super::inputs::{Inputs, Source};

pub(super) fn certify(
    flags: &Calibrate,
    inputs: &Inputs,
    calibration: &mut Calibration,
) -> Result<()> {
    let Some(certify) = &inputs.certify else {
        return Ok(());
    };
    let fit = match &inputs.source {
        Source::Fit(fit) => Some(fit),
        Source::Saved(..) => None,
    };
    let bare = fit
        .into_iter()
        .chain([certify])
        .chain(&inputs.apply)
        .find(|input| input.file.scored_classes().is_none());
    match bare {
        // A threshold needs only a confidence.
        Some(_) if flags.target_error.is_some() => {}
        Some(bare) => return Err(CertifyError::NeedsScores).context(bare.name.clone()),
        None => {
            let sets = calibration.certify_sets(
                &certify.file.rows,
                certify.labels()?,
                flags.sets,
                flags.coverage,
            );
            let short = sets.context(certify.name.clone())?.always_included();
            if !short.is_empty() {
                let names =
                    Vec::from_iter(short.into_iter().map(|class| &certify.file.classes[class]));
                eprintln!(
                    "warning: {}: the class {} has too few rows for this coverage, so it is in every set; label more of it",
                    certify.name,
                    some_of(&names)
                );
            }
        }
    }
    let Some(target) = flags.target_error else {
        return Ok(());
    };
    if let Some(fit) = fit {
        ensure!(
            !fit.file.shares_rows_with(&certify.file),
            "{} cannot certify a threshold, since it has the rows of {}; give rows that nothing was fitted on",
            certify.name,
            fit.name
        );
    }
    let mut rows = certify.labelled()?;
    if let Some((_, firsts)) = certify
        .file
        .firsts()
        .filter(|(_, firsts)| firsts.contains(&false))
    {
        let mut is_first = firsts.iter();
        rows.retain(|_| is_first.next() == Some(&true));
        eprintln!(
            "note: {}: the threshold leaves out {} rows that repeat an earlier row's image",
            certify.name,
            count(firsts.len() - rows.len())
        );
    }
    let fitting = fit
        .map(|fit| anyhow::Ok(calibration.outcomes(&fit.labelled()?)?))
        .transpose()?;
    calibration
        .certify_threshold(fitting.as_deref(), &rows, target)
        .context(certify.name.clone())?;
    Ok(())
}
