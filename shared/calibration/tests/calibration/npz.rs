//! Prediction files, as NumPy saves them.

use std::io::{Cursor, Write};

use candor_calibration::prediction::Prediction;

use crate::files::{assert_refused, read};
use candor_test_support::{answer, assert_close};

/// Each array's name, the rest of its header as NumPy writes it, and its bytes.
fn npz(arrays: &[(&str, &str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, header, values) in arrays {
        zip.start_file(
            format!("{name}.npy"),
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
        let header = format!("{:117}\n", format!("{{'descr': {header}, }}"));
        zip.write_all(&[b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), values].concat())
            .unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn arrays_are_read_in_any_type_and_order() {
    let labels = |name| {
        (
            name,
            "'<i8', 'fortran_order': False, 'shape': (2,)",
            [1_i64, 0].map(i64::to_le_bytes).concat(),
        )
    };
    let by_row = |name| {
        (
            name,
            "'<f4', 'fortran_order': False, 'shape': (2, 2)",
            [0.25, 0.75, 0.5, 0.5].map(f32::to_le_bytes).concat(),
        )
    };
    let by_column = (
        "probs",
        "'>f8', 'fortran_order': True, 'shape': (2, 2)",
        [0.25, 0.5, 0.75, 0.5].map(f64::to_be_bytes).concat(),
    );
    let one_hot = (
        "y_true",
        "'|u1', 'fortran_order': False, 'shape': (2, 2)",
        vec![0, 1, 1, 0],
    );
    for arrays in [
        [by_row("predictions"), labels("ground_truth")],
        [by_row("arr_0"), labels("arr_1")],
        [by_column, one_hot],
    ] {
        let file = read(npz(&arrays)).unwrap();
        assert_eq!(
            Prediction::answers(&file.rows),
            [answer(1, 0.75), answer(0, 0.5)]
        );
        assert_eq!(file.labels.unwrap(), [1, 0]);
    }
    let whole = npz(&[by_row("logits"), labels("labels")]);
    assert_close(
        read(&whole).unwrap().rows[0].answer.confidence.get(),
        0.622_459,
        1e-6,
    );

    let vector = |name| {
        (
            name,
            "'<f4', 'fortran_order': False, 'shape': (2,)",
            [1.0, 1.0].map(f32::to_le_bytes).concat(),
        )
    };
    let answers = read(npz(&[
        by_row("features"),
        labels("labels"),
        labels("preds"),
        vector("confidences"),
    ]))
    .unwrap();
    assert_eq!(
        (answers.scored_classes(), &answers.notes[0][..]),
        (None, "these arrays are not used: features")
    );
    assert_refused(
        npz(&[vector("logits"), labels("labels")]),
        "logits (shape [2])",
    );
    let with_scores = npz(&[
        by_row("scores"),
        labels("labels"),
        labels("preds"),
        vector("confidences"),
    ]);
    assert_eq!(read(with_scores).unwrap().scored_classes(), Some(2));
    let objects = (
        "labels",
        "'|O', 'fortran_order': False, 'shape': (2,)",
        Vec::new(),
    );
    assert_refused(npz(&[by_row("logits"), objects]), "Python objects");
    assert_refused(&whole[..whole.len() / 2], "damaged or cut off");
    assert_refused(
        npz(&[
            by_row("val_logits"),
            by_row("test_logits"),
            labels("labels"),
        ]),
        "more than one array",
    );
    let shaped = |shape| npz(&[("logits", shape, Vec::new()), labels("labels")]);
    assert_refused(
        shaped("'<f4', 'fortran_order': False, 'shape': (3, 2)"),
        "logits has 3 rows, and labels has 2",
    );
    assert_refused(
        shaped("'<f4', 'fortran_order': False, 'shape': (2, 2)"),
        "the array logits is damaged",
    );
    assert_refused(
        shaped("'<f4', 'fortran_order': False, 'shape': (2, 9000000000)"),
        "more than the limit",
    );
}

/// Two rows, whose second and first columns win.
fn with_labels(labels: (&str, Vec<u8>), classes: Option<(&str, Vec<u8>)>) -> Vec<u8> {
    let header = |kind: &str, rows| format!("'{kind}', 'fortran_order': False, 'shape': {rows}");
    let scores = [0.25, 0.75, 0.875, 0.125].map(f32::to_le_bytes).concat();
    let mut arrays = vec![
        ("probs", header("<f4", "(2, 2)"), scores),
        ("labels", header(labels.0, "(2,)"), labels.1),
    ];
    arrays.extend(classes.map(|(kind, bytes)| ("classes", header(kind, "(2,)"), bytes)));
    npz(&Vec::from_iter(arrays.iter().map(
        |(name, header, bytes)| (*name, header.as_str(), bytes.clone()),
    )))
}

#[test]
fn labels_may_be_text_and_an_array_may_name_the_columns() {
    let text = |names: &str| {
        (
            "<U3",
            Vec::from_iter(names.chars().flat_map(|c| u32::from(c).to_le_bytes())),
        )
    };
    let numbers = |numbers: [u8; 2]| ("|u1", numbers.to_vec());
    for (file, classes) in [
        (with_labels(text("ox\0cat"), None), ["cat", "ox"]),
        (
            with_labels(("|S3", b"ox\0cat".to_vec()), None),
            ["cat", "ox"],
        ),
        (
            with_labels(text("catox\0"), Some(text("ox\0cat"))),
            ["ox", "cat"],
        ),
        (
            with_labels(numbers([0, 1]), Some(numbers([1, 0]))),
            ["1", "0"],
        ),
        (
            with_labels(numbers([1, 0]), Some(text("ox\0cat"))),
            ["0", "1"],
        ),
        (
            with_labels(numbers([1, 0]), Some(text("1\0\x000\0\0"))),
            ["0", "1"],
        ),
    ] {
        let file = read(file).unwrap();
        assert_eq!(
            (file.classes, file.labels.unwrap()),
            (classes.map(String::from).to_vec(), vec![1, 0])
        );
    }
    for labels in ["catox\0", "catcat"] {
        assert_refused(
            with_labels(text(labels), None),
            "add an array named classes",
        );
    }
}
