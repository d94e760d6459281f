//! Files, downloads and the terminal. Nothing here knows about recipes, data sets or models.

pub(crate) mod download;
pub(crate) mod image_files;
pub(crate) mod progress;
pub(crate) mod training_log;
pub(crate) mod user_file;
pub(crate) mod whole_file;
pub(crate) mod wording;
