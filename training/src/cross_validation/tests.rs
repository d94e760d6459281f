use candor_bundle::architecture::GENERAL;
use candor_bundle::manifest::DatasetCredit;
use candor_bundle::method::Method;
use candor_calibration::probability::Answer;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Cnn, Device, Network, Precision, Random};

use super::*;
use crate::settings::EnsembleSettings;

const IMAGES: usize = 40;

/// Each fold's calibrated answers, after `edit` has changed the folds.
fn calibrated(edit: impl FnOnce(&mut Folds)) -> Result<Vec<Answer>> {
    let (random, device) = (&mut Random::new(0, "test"), Device::flex());
    let network = Network::blank(GENERAL.0, GENERAL.1, 1, &device);
    let encoder: Rc<dyn Encoder> = Rc::new(Cnn::new(GENERAL.0, GENERAL.1, network));
    let row = |_| Vec::from_iter((0..encoder.features()).map(|_| random.uniform() as f32 - 0.5));
    let labels = (0..IMAGES).map(|image| image % 2).collect();
    let mut folds = Folds::deal(
        vec![(0..IMAGES).map(row).collect()],
        labels,
        (0..IMAGES).map(|image| vec![image]).collect(),
        |_| false,
    );
    edit(&mut folds);
    let fitter = Fitter {
        seed: 0,
        classes: 2,
        balance: 0.0,
        precision: Precision::F16,
        device,
        hooks: Hooks {
            cache: None,
            progress: &|_| (),
        },
    };
    let settings = Settings {
        dataset: DatasetCredit {
            name: "noise".to_owned(),
            credit: None,
        },
        classes: vec!["even".to_owned(), "odd".to_owned()],
        preprocessing: Preprocessing::new(GENERAL.0, 32, 32),
        ensemble: EnsembleSettings::default().first_member_only(),
        independent: Default::default(),
        recommend: Some(Method::ASSESSOR),
        coverage: 0.9.try_into()?,
        class_targets: Vec::new(),
        lost_spot_checks: 0,
        accept_estimate: false,
        target_error: 0.1.try_into()?,
    };
    let encoders = (&encoder, &IndependentEncoders::default());
    let (answered, _) = Nested::new(&fitter, &settings, encoders, &folds, None).run()?;
    Ok(answered
        .images()
        .map(|image| image.postprocessor.answer(image.outputs, Method::ASSESSOR))
        .collect())
}

#[test]
fn a_folds_labels_change_none_of_its_own_answers() -> Result<()> {
    let swap_labels = |folds: &mut Folds| {
        folds
            .tested(0)
            .into_iter()
            .for_each(|image| folds.labels[image] ^= 1)
    };
    let (before, after, own) = (
        calibrated(|_| ())?,
        calibrated(swap_labels)?,
        IMAGES / FOLDS,
    );
    assert_eq!(before[..own], after[..own]);
    assert_ne!(before[own..], after[own..]);
    Ok(())
}
