use candor_bundle::architecture::{Architecture, Backbone, EncoderKind, Parts, STAGES, Stem};
use candor_bundle::integrity::Checksum;
use candor_bundle::manifest::{DatasetCredit, Manifest};
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::postprocessing::{Calibration, DecisionRule};
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::Basis;
use candor_calibration::calibrators::{CalibrationError, Calibrator};
use candor_calibration::cascade::Cascade;
use candor_images::preprocessing::Preprocessing;
use candor_test_support::{fraction, logits};
use serde_json::{Value, json};

/// One head and two members. Every network gives `base`, except the second member, which is sure of class 1.
pub(crate) fn outputs(base: &[f32]) -> Outputs {
    let mut outputs = Outputs::new(logits(base), 0.0);
    outputs.heads = vec![logits(base)];
    outputs.metamodels = vec![logits(base); 4];
    outputs.later_members = vec![logits(&[0.0, 9.0])];
    outputs.mc_dropout = Some(logits(base));
    outputs
}

/// A model with every part, whose second member shares so many stages with the first.
pub(crate) fn manifest(shared_stages: usize) -> Manifest {
    let kind = EncoderKind::Cnn {
        backbone: Backbone::Resnet18,
        stem: Stem::Small,
    };
    let mut architecture = Architecture::new(kind, Preprocessing::new(kind, 32, 96));
    architecture.add_heads(1, Vec::new());
    architecture.add_metamodels(1, None);
    architecture.add_dropout_head(2);
    architecture.add_member(shared_stages);
    let reference = outputs(&[1.0, 0.0]);
    let calibration = Calibration::fit::<CalibrationError>(&[reference.held_out(0)], |rows| {
        Calibrator::ALL
            .iter()
            .map(|calibrator| Ok(calibrator.fit(rows)?.0))
            .collect()
    });
    architecture.members[0].calibration = Some(calibration.unwrap());
    let files = architecture
        .weight_files()
        .into_iter()
        .chain(["test-answers.json"]);
    let files = files
        .map(|name| (name.to_owned(), Checksum::of(b"abc")))
        .collect();
    let dataset = DatasetCredit {
        name: "Pets".to_owned(),
        credit: None,
    };
    let decision = DecisionRule::new(
        Cascade::usual(2),
        0.9.try_into().unwrap(),
        Basis::CertifySplit,
    );
    let mut manifest = Manifest::new(
        dataset,
        vec!["cat".to_owned(), "dog".to_owned()],
        architecture,
        decision,
        reference,
    );
    manifest.files = files;
    manifest
}

/// Reads a manifest in which the value at `pointer` has been replaced.
pub(crate) fn manifest_with(pointer: &str, value: Value) -> Result<Manifest, String> {
    let mut json = json!(manifest(3));
    *json
        .pointer_mut(pointer)
        .unwrap_or_else(|| panic!("no {pointer}")) = value;
    Manifest::from_json(json.to_string().as_bytes()).map_err(|error| error.to_string())
}

#[test]
fn a_manifest_reads_back_as_it_was_written() {
    for shared_stages in 0..=STAGES {
        let manifest = manifest(shared_stages);
        assert_eq!(
            Manifest::from_json(&serde_json::to_vec(&manifest).unwrap()),
            Ok(manifest)
        );
    }
}

#[test]
fn files_are_checked_by_size_and_hash() {
    let (manifest, file) = (manifest(STAGES), "backbone.safetensors");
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
fn a_method_needs_only_the_files_of_its_own_parts() {
    let architecture = manifest(3).architecture;
    for (method, extra) in [
        ("assessor", None),
        ("base", None),
        ("vote", Some("ensemble")),
        ("dll", Some("ensemble")),
        ("mc-dropout", Some("ensemble")),
        ("cascade", Some("member-2")),
    ] {
        let method: Method = method.parse().unwrap();
        let only = architecture.with_only(Parts::of(method));
        let expected = ["backbone"].into_iter().chain(extra).chain(["novelty"]);
        assert_eq!(
            Vec::from_iter(only.weight_files()),
            Vec::from_iter(expected.map(|name| format!("{name}.safetensors")))
        );
        assert!(only.methods().contains(&method));
    }
    assert!(
        architecture
            .with_only(Parts::of(Method::Vote))
            .metamodels
            .is_none()
    );
}

#[test]
fn a_reference_output_is_compared_on_the_parts_that_were_run() {
    let (whole, mut first_only) = (
        outputs(&[1.0, 0.0]),
        Outputs::new(logits(&[1.0, 0.25]), 0.0),
    );
    assert_eq!(
        [first_only.distance(&whole), whole.distance(&first_only)],
        [0.25, f32::INFINITY]
    );
    first_only.later_members = vec![logits(&[0.0, 7.0])];
    assert_eq!(first_only.distance(&whole), 2.0);
}

#[test]
fn networks_that_are_out_of_range_or_do_not_fit_together_are_refused() {
    let calibrators = "/members/0/calibration/calibrators";
    assert_refused(&[
        ("/format_version", json!(5), "format version 5"),
        ("/classes", json!([]), "fewer than two classes"),
        ("/classes", json!(vec!["cat"; 5001]), "more classes"),
        ("/classes", json!(["cat", "dog", "eel"]), "reference output"),
        (
            "/heads/count",
            json!(900),
            "number of heads is 900, but must be from 1 to 100",
        ),
        ("/heads/hidden", json!([0]), "hidden layers"),
        ("/heads", Value::Null, "no heads for them to read"),
        ("/metamodels/width", json!(u32::MAX), "metamodel width"),
        ("/metamodels", Value::Null, "reference output"),
        ("/dropout_head/passes", json!(0), "dropout passes"),
        ("/members", json!([]), "number of members is 0"),
        ("/members/1/encoder", json!(2), "a member's encoder is 2"),
        ("/members/0/encoder", json!(1), "first encoder"),
        ("/members/0/novelty", Value::Null, "novelty"),
        (
            "/members/0/calibration",
            Value::Null,
            "lacks the temperature",
        ),
        ("/encoders", json!([]), "number of encoders is 0"),
        ("/encoders/0/shared_stages", json!(1), "shared stages"),
        ("/encoders/1/shared_stages", json!(4), "shared stages"),
        ("/encoders/1/backbone", json!("resnet50"), "must be alike"),
        (
            "/encoders/0/backbone",
            json!("vgg"),
            "unknown variant `vgg`",
        ),
        ("/encoders/0/kind", json!("rnn"), "unknown variant `rnn`"),
        (
            "/encoders/0/preprocessing/input_size",
            json!(8),
            "preprocessing",
        ),
        (
            "/decision/cascade/thresholds",
            json!([0.2]),
            "one threshold for each member",
        ),
        ("/recommended_method", json!("head-2"), "does not hold"),
        (
            &format!("{calibrators}/0/temperature"),
            json!(-1),
            "the temperature -1",
        ),
        (
            &format!("{calibrators}/5/isotonic"),
            json!([]),
            "empty or out of order",
        ),
        (
            &format!("{calibrators}/1"),
            json!({ "temperature": 1 }),
            "a calibrator twice",
        ),
        ("/reference_output/heads", json!([]), "reference output"),
    ]);
}

#[test]
fn a_list_of_files_that_is_unsafe_or_incomplete_is_refused() {
    let only = |name: &str| json!({ name: Checksum::of(b"") });
    let sheets = |pictures| json!({ "pictures": pictures, "columns": 2, "files": ["a.png"] });
    assert_refused(&[
        ("/files", only("manifest.json"), "lists itself"),
        ("/files", only("/etc/secret"), "outside its own folder"),
        ("/files", only("C:secret"), "outside its own folder"),
        (
            "/files",
            only("a\\..\\..\\secret"),
            "outside its own folder",
        ),
        ("/files", only("../secret"), "outside its own folder"),
        ("/files", json!({}), "does not list every file"),
        ("/sheets", sheets(5), "number of pictures"),
        ("/sheets", sheets(4), "does not list every file"),
    ]);
    // Only listed files are ever read.
    assert!(
        !manifest_with("/heads/weights/file", json!("../secret"))
            .unwrap()
            .has_weights()
    );
}

#[track_caller]
fn assert_refused(cases: &[(&str, Value, &str)]) {
    for (pointer, value, cause) in cases {
        let message = manifest_with(pointer, value.clone()).expect_err(pointer);
        assert!(
            message.starts_with("manifest.json") && message.contains(cause),
            "{pointer}: {message}"
        );
    }
}

#[test]
fn stored_test_answers_can_be_rerouted() {
    let manifest = manifest(STAGES);
    let images = [outputs(&[5.0, 0.0]), outputs(&[0.5, 0.0])];
    let answers = TestPredictions::of_outputs(
        &images,
        &[0, 1],
        &manifest.methods(),
        manifest.postprocessor(),
    );
    let json = serde_json::to_string(&answers.unwrap()).unwrap();
    let stored = TestPredictions::from_file(json.as_bytes(), &manifest).unwrap();

    for (threshold, answered, classes) in [
        (0.2, [1, 1], [0, 1]),
        (0.5, [2, 0], [0, 0]),
        (0.0, [0, 2], [1, 1]),
    ] {
        let cascade = Cascade {
            thresholds: vec![fraction(threshold); 2],
            ..Cascade::usual(2)
        };
        assert_eq!(
            cascade.answered_by_member(&stored.member_answers()),
            answered
        );
        let answers = stored.answers_of(Method::Cascade, &cascade);
        assert_eq!([answers[0].class, answers[1].class], classes);
    }
    let mut more_heads = manifest.clone();
    more_heads.architecture.add_heads(2, Vec::new());
    assert!(TestPredictions::from_file(json.as_bytes(), &more_heads).is_err());
    let unknown_class = json.replace(r#""labels":[0,1]"#, r#""labels":[0,2]"#);
    assert!(TestPredictions::from_file(unknown_class.as_bytes(), &manifest).is_err());
}
