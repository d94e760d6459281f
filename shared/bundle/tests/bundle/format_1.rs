//! The released tests, in `tests/released`, cover format 1's types themselves. These cover the conversions.

use candor_bundle::architecture::{Parts, STAGES};
use candor_bundle::integrity::BundleError;
use candor_bundle::manifest::Manifest;
use candor_bundle::v1;
use candor_calibration::abstention::Basis;
use candor_calibration::calibrators::Calibrator;
use candor_images::decode::{Levels, Range};
use candor_test_support::{assert_close, logits};
use serde_json::{Value, json};

use crate::manifest::manifest;

fn as_format_1(manifest: &Manifest) -> Result<v1::Manifest, BundleError> {
    v1::Manifest::from_json(&serde_json::to_vec(manifest).unwrap())
}

fn migrated(edit: impl FnOnce(&mut Value)) -> Manifest {
    let mut json = json!(as_format_1(&manifest(3)).unwrap());
    edit(&mut json);
    Manifest::from_json(json.to_string().as_bytes()).unwrap()
}

#[test]
fn a_migrated_manifest_names_the_weights_where_format_1_has_them() {
    let new = migrated(|old| old["folds"] = 5.into());
    let networks = &new.architecture;
    assert_eq!(
        Vec::from_iter(networks.weight_files()),
        ["backbone.safetensors", "ensemble.safetensors"]
    );
    assert_eq!(
        [
            &networks.encoders[1].weights.prefix,
            &networks.members[1].classifier.prefix
        ],
        ["later_members.0.body.", "later_members.0.classifier."]
    );
    assert_eq!(
        (new.levels, new.decision.first.basis),
        (Levels::Fixed(Range::FULL), Basis::CrossValidation)
    );
}

#[test]
fn a_released_program_reads_a_new_manifest_if_it_has_every_part() {
    for shared_stages in 0..=STAGES {
        let new = manifest(shared_stages);
        let old = as_format_1(&new).unwrap();
        assert_eq!(
            (old.architecture.shared_stages, json!(old.methods())),
            (shared_stages, json!(new.methods()))
        );
        for (method, same) in old.methods().into_iter().zip(new.methods()) {
            let expected = new.postprocessor().answer(&new.reference_output, same);
            assert_eq!(old.reference_output.answer(method, &old.rules), expected);
        }
    }
    let (mut lean, mut parts) = (manifest(STAGES), Parts::ALL);
    parts.dropout_head = false;
    (lean.architecture, lean.reference_output.mc_dropout) =
        (lean.architecture.with_only(parts), None);
    assert_eq!(as_format_1(&lean), Err(BundleError::BeyondFormat1));
}

#[test]
fn an_assessor_from_format_1_keeps_its_answers_and_is_flagged_if_it_misranks() {
    let with = |weights: [f64; 6]| {
        let assessor = json!({ "assessor": { "temperature": 1.0, "weights": weights } });
        migrated(|old| old["rules"]["calibrators"] = json!([{ "temperature": 1.0 }, assessor]))
    };
    let falling = with([6.0, -0.25, 0.0, 0.0, 0.0, 0.0]);
    let assessed = falling
        .postprocessor()
        .judge(falling.recommended_method)
        .fitted(Calibrator::Assessor)
        .apply(&logits(&[4.0, 0.0]).into());
    assert_close(
        assessed.unwrap().answer.confidence.get(),
        1.0 / (1.0 + (-5.0_f64).exp()),
        1e-9,
    );
    assert!(
        falling
            .assessor_warning()
            .unwrap()
            .contains("Train the model again")
    );
    // These dip among unsure answers, and are sure of a tie.
    for weights in [
        [0.0, 1.0, -6.0, 0.0, 0.0, 0.0],
        [4.0, 0.1, 0.0, 0.0, 0.0, 0.0],
    ] {
        assert!(with(weights).assessor_warning().is_some());
    }
    assert_eq!(
        with([0.2, 1.0, -1.0, 0.0, 0.0, 0.0]).assessor_warning(),
        None
    );
}
