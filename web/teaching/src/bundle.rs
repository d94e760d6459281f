//! The taught model as an ordinary bundle.

use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::{
    BACKBONE_FILE, DatasetCredit, ENSEMBLE_FILE, FORMAT_VERSION, Manifest,
};
use candor_bundle::method::Method;
use candor_calibration::order::shuffled;
use candor_calibration::probability::Fraction;
use candor_images::decode::decode;
use candor_nets::{Device, Ensemble, Model, Network, Precision, Weights};
use candor_protocol::teaching::{Archives, FOLDS, SIDE};
use futures::executor::block_on;

use crate::networks::architecture;
use crate::shots::Data;
use crate::validation::Validated;
use crate::{Result, preprocessing};

pub(crate) fn archives(
    data: &Data,
    base: &Network,
    ensemble: &Ensemble,
    validated: &Validated,
    target_error: Fraction,
) -> Result<Archives> {
    let (classes, mut files) = (data.classes.len(), BundleFiles::default());
    let [backbone, others] = [base.save(Precision::Int8)?, ensemble.save(Precision::Int8)?];
    files.add(BACKBONE_FILE, backbone.clone());
    files.add(ENSEMBLE_FILE, others.clone());
    let reloaded = Model::load(
        &architecture(classes),
        classes,
        backbone,
        others,
        &Device::flex(),
    )?;
    let order = shuffled(validated.photos.len(), 0);
    files.add_evidence(&validated.evidence, &validated.outputs, &order);
    let mut manifest = Manifest {
        format_version: FORMAT_VERSION,
        dataset: DatasetCredit {
            name: "the taught photos".to_owned(),
            credit: None,
        },
        classes: data.classes.clone(),
        preprocessing: preprocessing(),
        architecture: architecture(classes),
        rules: validated.rules.clone(),
        recommended_method: Method::ASSESSOR,
        parameters: ensemble.parameters_by_method(base, &validated.rules),
        folds: Some(FOLDS),
        // It has learned from every photo, so its answer to any would flatter.
        examples: Vec::new(),
        sheets: None,
        files: files.checksums(),
        seed: 0,
        recipe: serde_json::json!({ "taught_in_the_browser": true, "target_error": target_error }),
        reference_output: block_on(reloaded.reference_output(&preprocessing()))?,
    };
    files.add_manifest(&manifest);
    let without_pictures = files.to_archive()?;

    let square =
        |image: usize| -> Result<_> { Ok(decode(&data.photos[validated.photos[image]].picture)?) };
    manifest.sheets = Some(files.add_sheets(&order, SIDE, square)?);
    manifest.files = files.checksums();
    files.add_manifest(&manifest);
    Ok(Archives {
        with_pictures: files.to_archive()?,
        without_pictures,
    })
}
