//! The format's version, and the names of a bundle's files.

/// The version that a new bundle has, unless it needs one of those below. Every version is read.
pub const FORMAT_VERSION: u32 = 2;
/// The version of a bundle whose classes have targets of their own. A reader of version 2 would accept too many of its answers.
pub const VERSION_WITH_CLASS_TARGETS: u32 = 3;
/// The version of a bundle whose metamodels have a shortcut, which a reader of version 3 would leave out.
pub const VERSION_WITH_SHORTCUT: u32 = 4;

/// The largest manifest that is read.
pub const MAX_MANIFEST_BYTES: u64 = 50_000_000;

/// Holds the [`Manifest`](crate::manifest::Manifest).
pub const MANIFEST_FILE: &str = "manifest.json";
/// The weights of the first member's encoder and classifier.
pub const BACKBONE_FILE: &str = "backbone.safetensors";
/// The weights of the first member's novelty score.
pub const NOVELTY_FILE: &str = "novelty.safetensors";
/// The weights of the heads, the metamodels and the dropout head.
pub const ENSEMBLE_FILE: &str = "ensemble.safetensors";
/// Holds [`TestPredictions`](crate::test_predictions::TestPredictions).
pub const TEST_ANSWERS_FILE: &str = "test-answers.json";
/// Holds [`TestLogits`](crate::test_predictions::TestLogits).
pub const LOGITS_FILE: &str = "test-logits.safetensors";
/// Holds a [`HeldOutSummary`](crate::held_out::HeldOutSummary).
pub const HELD_OUT_FILE: &str = "held-out.json";
/// Holds one too, of the validation and certify images that the model itself answered.
pub const REFERENCE_FILE: &str = "reference.json";
/// Holds a [`Brightness`](candor_calibration::drift::Brightness).
pub const BRIGHTNESS_FILE: &str = "brightness.json";
/// Holds the [fingerprints](crate::seen_images) of the images that the model has seen.
pub const SEEN_FILE: &str = "seen-images.bin";
