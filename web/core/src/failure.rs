//! Why something could not be loaded: in plain words, with the cause kept for whoever must mend it.

use std::fmt::Display;

use candor_bundle::integrity::BundleError;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// Whole sentences, with no name of a bundle's file and nothing of a browser's own.
    pub words: String,
    /// The technical cause. Only a fault of the files or of the device has one.
    pub cause: Option<Cause>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Files(String),
    Device(String),
}

impl Failure {
    /// `words` lack their full stop.
    pub fn said(words: impl Display) -> Self {
        Self {
            words: format!("{words}."),
            cause: None,
        }
    }

    pub fn missing(cause: impl Display) -> Self {
        Self::of_files("One of its files is missing.", cause)
    }

    pub fn damaged(cause: impl Display) -> Self {
        Self::of_files("One of its files is damaged.", cause)
    }

    pub fn of_device(cause: impl Display) -> Self {
        Self {
            words: "This device could not run it, perhaps for lack of memory. Close other tabs, and try again.".to_owned(),
            cause: Some(Cause::Device(cause.to_string())),
        }
    }

    fn of_files(words: &str, cause: impl Display) -> Self {
        Self {
            words: words.to_owned(),
            cause: Some(Cause::Files(cause.to_string())),
        }
    }

    /// Says first which of a visitor's files it is about.
    pub fn about(self, file: &str) -> Self {
        Self {
            words: format!("{file}: {}", self.words),
            ..self
        }
    }

    /// The technical cause, or the words where there is none.
    pub fn into_cause(self) -> String {
        self.detail().unwrap_or(&self.words).to_owned()
    }

    pub fn detail(&self) -> Option<&str> {
        self.cause
            .as_ref()
            .map(|(Cause::Files(detail) | Cause::Device(detail))| detail.as_str())
    }
}

impl From<BundleError> for Failure {
    fn from(error: BundleError) -> Self {
        match error {
            BundleError::Version(_) => {
                Self::of_files("It needs a later version of this page.", error)
            }
            _ => Self::damaged(error),
        }
    }
}
