//! A calibration as a JSON file. `docs/formats.md` describes it.

use serde_json::{Value, json};

use super::Calibration;
use crate::text::count;

const FORMAT: &str = "candor-calibrator";
const VERSION: u64 = 1;
/// The largest, a matrix for 1,000 classes, takes a fifth of this.
pub const MAX_SAVED_BYTES: u64 = 100_000_000;

/// The cause. The caller names the file.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadSavedFile {
    #[error("it is not a calibrator that Candor saved")]
    Foreign,
    #[error(
        "it has more than the limit of {} bytes, so it is not a calibrator that Candor saved",
        count(MAX_SAVED_BYTES)
    )]
    TooLarge,
    #[error("it is of version {0}, and this Candor reads up to {VERSION}; use a later Candor")]
    Later(u64),
    #[error("it is damaged or was edited ({0}); restore it, or fit the calibrator again")]
    Damaged(String),
}

impl Calibration {
    pub fn to_json(&self) -> String {
        // Through text, so that an f32 keeps its short form.
        let contents =
            serde_json::to_string(self).and_then(|text| serde_json::from_str::<Value>(&text));
        let mut contents = contents.expect("every key is text, and every number finite");
        let (method, checksum) = (
            json!(self.calibrator.calibrator().to_string()),
            checksum(&mut contents),
        );
        format!(
            "{{\"format\":\"{FORMAT}\",\"version\":{VERSION},\"method\":{method},\"crc32\":{checksum},\"calibration\":{contents}}}\n"
        )
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, BadSavedFile> {
        if bytes.len() as u64 > MAX_SAVED_BYTES {
            return Err(BadSavedFile::TooLarge);
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let damaged = |cause: serde_json::Error| BadSavedFile::Damaged(cause.to_string());
        let mut file = match serde_json::from_str::<Value>(&text) {
            Ok(file) if file["format"] == FORMAT => file,
            Err(cause) if text.contains(FORMAT) => return Err(damaged(cause)),
            _ => return Err(BadSavedFile::Foreign),
        };
        if let Some(version) = file["version"]
            .as_u64()
            .filter(|&version| version > VERSION)
        {
            return Err(BadSavedFile::Later(version));
        }
        let mut contents = file["calibration"].take();
        if file["crc32"] != checksum(&mut contents) {
            return Err(BadSavedFile::Damaged(
                "its checksum does not match".to_owned(),
            ));
        }
        serde_json::from_value(contents).map_err(damaged)
    }
}

/// Spaces and the order of the keys do not count, so a file survives being formatted.
fn checksum(contents: &mut Value) -> u32 {
    contents.sort_all_objects();
    crc32fast::hash(contents.to_string().as_bytes())
}
