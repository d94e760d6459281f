//! Reads the figures of a run.

use std::path::Path;

use serde_json::Value;

use crate::candor::read_json;

pub(crate) fn results(run: &Path) -> Value {
    read_json(&run.join("results.json"))
}

/// The recommended method's figures on the test images.
pub(crate) fn recommended(results: &Value) -> &Value {
    let mut methods = results["methods"].as_array().unwrap().iter();
    let row = methods.find(|row| row["method"] == results["recommended_method"]);
    row.unwrap()
}

pub(crate) fn accuracy(results: &Value) -> f64 {
    recommended(results)["accuracy"].as_f64().unwrap()
}

/// The share of the test images that a certified threshold accepts, and the error among those.
pub(crate) fn accepted(results: &Value) -> Option<[f64; 2]> {
    let abstention = &results["abstention"];
    abstention["threshold"].as_f64()?;
    Some([
        abstention["coverage"].as_f64()?,
        abstention["error"].as_f64()?,
    ])
}
