//! Writes a model as one ONNX file, from a photo's pixels to the decision.
//!
//! The networks and the calibrators describe themselves. This crate adds what comes before and after them.

mod cascade;
mod credit;
mod decision;
mod pictures;
mod promise;

use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_nets::SteppedModel;
use candor_onnx::Dimension::{Fixed, Free};
use candor_onnx::{Dimension, Element, File, Operator, Port, TooLarge, Value};

use decision::Decisions;
use pictures::Squares;
pub use promise::{bound, promise};

const INPUT: &str = "image";

/// How many photos a file takes at a time.
#[derive(Clone, Copy)]
pub enum Photos {
    One,
    /// Any number, all of one size.
    Batch,
}

/// Why a method cannot be exported.
#[derive(Debug, thiserror::Error)]
#[error("the method `{method}` cannot be exported: {cause}")]
pub struct ExportError {
    method: Method,
    cause: TooLarge,
}

/// The contents of an ONNX file that answers and decides as `method` does. `networks` must hold the parts that it needs.
pub fn onnx(
    manifest: &Manifest,
    networks: &SteppedModel,
    method: Method,
    photos: Photos,
) -> Result<Vec<u8>, ExportError> {
    let (input, first_axis) = (Value::input(INPUT), Value::list(&[0_i64]));
    let (batch, rows) = match photos {
        Photos::One => (Operator::new("Unsqueeze").of(&[&input, &first_axis]), None),
        Photos::Batch => (input, Some(Free("batch"))),
    };
    let squares = Squares::central(&batch, manifest.architecture.preprocessing().source_size);
    let Decisions {
        answers,
        accepted,
        none_of_these,
    } = Decisions::new(manifest, networks, method, &squares);

    let port = |name, element, shape: &[Dimension], about| Port {
        name,
        about,
        element,
        shape: rows.iter().chain(shape).copied().collect(),
    };
    let output = |name, element, value: &Value, width: Option<usize>, about| {
        let sizes = rows
            .map(|_| -1)
            .into_iter()
            .chain(width.map(|width| width as i64));
        (
            port(name, element, width.map(Fixed).as_slice(), about),
            value.reshape(&Vec::from_iter(sizes)),
        )
    };
    let classes = Some(manifest.classes.len());
    let promise = promise(manifest, method);
    let file = File {
        input: port(
            INPUT,
            Element::U8,
            &[Free("height"), Free("width"), Fixed(3)],
            "An upright photo of any size, in red, green and blue.",
        ),
        outputs: vec![
            output(
                "label",
                Element::I64,
                &answers.class,
                None,
                "The answer's position in the metadata's classes.",
            ),
            output(
                "confidence",
                Element::F32,
                &answers.confidence,
                None,
                "The probability that the answer is right.",
            ),
            output(
                "probabilities",
                Element::F32,
                &answers.probabilities,
                classes,
                "A probability for each class.",
            ),
            output(
                "accepted",
                Element::Bool,
                &accepted,
                None,
                "Whether the answer may stand without a person's review.",
            ),
            output(
                "none_of_these",
                Element::Bool,
                &none_of_these,
                None,
                "Whether the photo seems to be none of the classes.",
            ),
        ],
        about: format!(
            "An image classifier from Candor. Give it a photo's own pixels: it crops, resizes and normalises them itself. {promise}"
        ),
        metadata: vec![
            ("classes", serde_json::json!(manifest.classes).to_string()),
            ("method", method.to_string()),
            ("promise", promise),
            ("credit", credit::credit(manifest, method)),
        ],
    };
    file.encode().map_err(|cause| ExportError { method, cause })
}
