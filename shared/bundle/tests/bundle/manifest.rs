use candor_bundle::manifest::{Checksum, Manifest};
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::rules::Rules;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::calibrators::Calibrator;
use candor_calibration::cascade::{Cascade, Consensus, Score};
use candor_calibration::conformal::Certified;
use serde_json::{Value, json};

use candor_test_support::{assert_close, fraction, logits};

/// One head and two members. Every network gives `base`, except the second member, which is sure of class 1.
pub(crate) fn outputs(base: &[f32]) -> Outputs {
    let base = logits(base);
    Outputs {
        heads: vec![base.clone()],
        metamodels: std::array::from_fn(|_| base.clone()),
        later_members: vec![logits(&[0.0, 9.0])],
        mc_dropout: base.clone(),
        novelty: 0.0,
        base,
    }
}

pub(crate) fn rules() -> Rules {
    let thresholds = vec![fraction(0.2); 2];
    let cascade = Cascade {
        score: Score::OneMinusP,
        consensus: Consensus::Last,
        thresholds,
    };
    let rows = [(&logits(&[1.0, 0.0]).into(), 0)];
    Rules {
        calibrators: Calibrator::ALL
            .map(|calibrator| calibrator.fit(&rows).unwrap().0)
            .into(),
        coverage: 0.9.try_into().unwrap(),
        certified: Certified::default(),
        novelty_threshold: 1.0,
        abstention: None,
        cascade,
    }
}

/// A manifest in which the value at `pointer` has been replaced.
pub(crate) fn manifest_with(pointer: &str, value: Value) -> Result<Manifest, String> {
    let file = Checksum::of(b"abc");
    let mut json = json!({
        "format_version": 1,
        "dataset": { "name": "Pets", "credit": "Us" },
        "classes": ["cat", "dog"],
        "preprocessing": { "source_size": 32, "input_size": 96, "mean": [0, 0, 0], "std": [1, 1, 1] },
        "architecture": {
            "backbone": "resnet18", "stem": "small", "heads": 1, "head_layers": [],
            "metamodel_width": 1, "cascade_members": 2, "shared_stages": 4, "dropout_passes": 2,
        },
        "rules": rules(),
        "recommended_method": "sl",
        "parameters": {},
        "examples": [],
        "sheets": null,
        "files": { "backbone.safetensors": file, "ensemble.safetensors": file, "test-answers.json": file },
        "seed": 0,
        "recipe": {},
        "reference_output": outputs(&[1.0, 0.0]),
    });
    *json.pointer_mut(pointer).unwrap() = value;
    Manifest::from_json(json.to_string().as_bytes()).map_err(|error| error.to_string())
}

#[test]
fn files_are_checked_by_size_and_hash() {
    let manifest = manifest_with("/seed", json!(0)).unwrap();
    let file = "backbone.safetensors";
    assert_eq!(
        manifest.files[file].sha256,
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_eq!(manifest.verify(file, b"abc"), Ok(()));
    let message = |contents| manifest.verify(file, contents).unwrap_err().to_string();
    assert_eq!(
        message(b"ab"),
        "backbone.safetensors is damaged: it has 2 bytes, not 3"
    );
    assert!(message(b"abd").contains("SHA-256"));
}

#[test]
fn a_manifest_that_contradicts_itself_is_refused() {
    let file = Checksum::of(b"");
    for (pointer, value, cause) in [
        ("/format_version", json!(3), "format version 3"),
        ("/classes", json!([]), "fewer than two classes"),
        ("/architecture/heads", json!(0), "number of heads"),
        (
            "/architecture/metamodel_width",
            json!(u32::MAX),
            "metamodel width",
        ),
        (
            "/architecture/cascade_members",
            json!(3),
            "one threshold for each member",
        ),
        ("/architecture/head_layers", json!([0]), "hidden layers"),
        ("/architecture/shared_stages", json!(5), "shared stages"),
        (
            "/architecture/backbone",
            json!("vgg"),
            "unknown variant `vgg`",
        ),
        ("/preprocessing/input_size", json!(8), "preprocessing"),
        ("/recommended_method", json!("head-2"), "does not hold"),
        ("/preprocessing/input_size", json!(100_000), "preprocessing"),
        (
            "/rules/calibrators/0/temperature",
            json!(-1),
            "the temperature -1",
        ),
        (
            "/rules/calibrators/5/isotonic",
            json!([]),
            "empty or out of order",
        ),
        ("/rules/calibrators", json!([]), "lacks the temperature"),
        (
            "/rules/calibrators/1",
            json!({ "temperature": 1 }),
            "a calibrator twice",
        ),
        ("/classes", json!(vec!["cat"; 5001]), "more classes"),
        ("/classes", json!(["cat", "dog", "eel"]), "reference output"),
        ("/reference_output/heads", json!([]), "reference output"),
        ("/files", json!({ "manifest.json": file }), "lists itself"),
        (
            "/files",
            json!({ "/etc/secret": file }),
            "outside its own folder",
        ),
        (
            "/files",
            json!({ "C:secret": file }),
            "outside its own folder",
        ),
        (
            "/files",
            json!({ "a\\..\\..\\secret": file }),
            "outside its own folder",
        ),
        ("/architecture/dropout_passes", json!(0), "dropout passes"),
        (
            "/files",
            json!({ "../secret": file }),
            "outside its own folder",
        ),
        (
            "/sheets",
            json!({ "pictures": 5, "columns": 2, "files": ["a.png"] }),
            "number of pictures",
        ),
        (
            "/sheets",
            json!({ "pictures": 4, "columns": 2, "files": ["a.png"] }),
            "does not list every file",
        ),
        ("/files", json!({}), "does not list every file"),
    ] {
        let message = manifest_with(pointer, value).unwrap_err();
        assert!(
            message.starts_with("manifest.json") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_bundle_from_before_a_calibrator_was_added_opens_without_it() {
    let mut calibrators = rules().calibrators;
    calibrators.retain(|fitted| fitted.calibrator() != Calibrator::Platt);
    let manifest = manifest_with("/rules/calibrators", json!(calibrators)).unwrap();
    let mut expected = Method::all(1);
    expected.retain(|method| method.to_string() != "platt");
    assert_eq!(manifest.methods(), expected);
    let image = outputs(&[2.0, 0.0]);
    for method in expected {
        assert_eq!(
            image.answer(method, &manifest.rules),
            image.answer(method, &rules())
        );
    }
}

#[test]
fn stored_test_answers_can_be_rerouted() {
    let manifest = manifest_with("/seed", json!(0)).unwrap();
    let images = [outputs(&[5.0, 0.0]), outputs(&[0.5, 0.0])];
    let json = serde_json::to_vec(
        &TestPredictions::new(&images, &[0, 1], &manifest.methods(), &rules()).unwrap(),
    )
    .unwrap();
    let evidence = TestPredictions::from_json(&json, &manifest).unwrap();

    for (threshold, answered, classes) in [
        (0.2, [1, 1], [0, 1]),
        (0.5, [2, 0], [0, 0]),
        (0.0, [0, 2], [1, 1]),
    ] {
        let cascade = Cascade {
            thresholds: vec![fraction(threshold); 2],
            ..rules().cascade
        };
        assert_eq!(
            cascade.answered_by_member(&evidence.member_answers()),
            answered
        );
        let answers = evidence.answers(Method::Cascade, &cascade);
        assert_eq!([answers[0].class, answers[1].class], classes);
    }
    let mut more_heads = manifest.clone();
    more_heads.architecture.heads += 1;
    assert!(TestPredictions::from_json(&json, &more_heads).is_err());
    let unknown_class = String::from_utf8(json)
        .unwrap()
        .replace(r#""labels":[0,1]"#, r#""labels":[0,2]"#);
    assert!(TestPredictions::from_json(unknown_class.as_bytes(), &manifest).is_err());
}

#[test]
fn an_assessor_from_format_1_keeps_its_answers_and_is_flagged_if_it_misranks() {
    let with = |weights: [f64; 6]| {
        let assessor = json!({ "assessor": { "temperature": 1.0, "weights": weights } });
        manifest_with(
            "/rules/calibrators",
            json!([{ "temperature": 1.0 }, assessor]),
        )
        .unwrap()
    };
    let falling = with([6.0, -0.25, 0.0, 0.0, 0.0, 0.0]);
    let assessor = falling.rules.fitted(Calibrator::Assessor);
    assert_close(
        assessor
            .apply(&logits(&[4.0, 0.0]).into())
            .unwrap()
            .answer
            .confidence
            .get(),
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
