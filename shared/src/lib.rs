//! Candor's released Rust interface: metrics, calibrators, conformal sets, cascades, charts and bundles.
//!
//! Every path here keeps working in later releases. The code lives in four crates, whose other items may change:
//! `candor-calibration`, `candor-images`, `candor-bundle` and `candor-report`.
//! None of them needs a neural network library, a browser or a file system.

/// Accepting only the answers that are sure enough, and sending the rest to a person.
pub mod abstention {
    pub use candor_calibration::abstention::{
        Abstention, ErrorBound, Shortfall, Standing, Triage, certify, lowest_certifiable_error,
    };
}

/// The shapes of a bundle's networks.
pub mod architecture {
    pub use candor_bundle::architecture::{
        Backbone, GENERAL, MAX_CASCADE_MEMBERS, MAX_CLASSES, MAX_DROPOUT_PASSES, MAX_HEAD_LAYERS,
        MAX_HEADS, MAX_WIDTH, STAGES, Stem,
    };
    pub use candor_bundle::v1::Architecture;
}

/// Random changes to a training image that keep its class.
pub mod augmentation {
    pub use candor_images::augmentation::{Augmentation, Jitter};
}

/// A bundle's files, as they are put together in memory.
pub mod bundle {
    #[cfg(feature = "files")]
    pub use candor_bundle::files::{
        ArchiveError, MAX_ARCHIVE_BYTES, bundle_folder, check_archive_size,
    };
    pub use candor_bundle::files::{BundleFiles, jpeg, png};
}

/// Methods that mend a model's confidence from labelled rows. None changes the predicted class.
pub mod calibrators {
    pub use candor_calibration::calibrators::{
        BadTemperature, CalibrationError, Calibrator, FitWarning, Fitted, Labelled, Temperature,
    };
}

/// Conf-Ensemble (Rosales et al.): which member answers an image, and which images train a member.
pub mod cascade {
    pub use candor_calibration::cascade::{
        Cascade, Consensus, Members, Plan, Point, Route, Score, Subset, SubsetRule, SubsetSelection,
    };
}

/// Charts, as SVG. Their colours come from its stylesheet.
pub mod chart {
    pub use candor_report::chart::{
        Dot, DotPlot, Landmark, LinePlot, Mark, STYLESHEET, Scale, Stop, axis_share,
        compared_risk_coverage, flow, histogram, legend, losses, reliability_diagram,
        risk_coverage, standalone,
    };
}

/// How many images each class has, and evening that out.
pub mod classes {
    pub use candor_calibration::classes::{balanced, class_sizes};
}

/// The two ways of combining heads that learn nothing. Both need at least one head.
pub mod combiners {
    pub use candor_calibration::combiners::{average, vote};
}

/// Compares sets of answers to the same images.
pub mod comparison {
    pub use candor_calibration::comparison::{
        Difference, Gain, accuracy_gain, could_be_guessing, disagreement,
    };
}

/// Conformal prediction sets (Sadinle, Lei and Wasserman 2019): classes among which the true one lies at a chosen rate.
pub mod conformal {
    pub use candor_calibration::conformal::{
        Certified, ConformalError, Coverage, SetFigures, SetRule,
    };
}

/// Changes that take a picture away from what a network was trained on.
pub mod corruption {
    pub use candor_images::corruption::{Corruption, Distortion};
}

/// From a file's bytes to an upright, opaque picture.
pub mod decode {
    pub use candor_images::decode::{
        DecodeError, MAX_FILE_BYTES, check_dimensions, check_file_size, decode, from_pixels,
        stated_pixels,
    };
}

/// Every method's answers on the test images: all that live figures need.
pub mod evidence {
    pub use candor_bundle::test_predictions::TestPredictions as Evidence;
    pub use candor_bundle::test_predictions::{LogitTable, ProbabilityTable, TestLogits};
}

/// Any model's predictions, from a CSV or an npz file.
#[cfg(feature = "files")]
pub mod files {
    pub use candor_calibration::files::{
        Column, FileError, MAX_BYTES, PredictionFile, ScoreKind, decode_text, spreadsheet_text,
    };
}

/// What the names in a folder of photos mean.
pub mod folders {
    pub use candor_images::folders::{
        is_named_like_an_image, is_named_like_clutter, is_named_unreadable, remove_originals,
        split_named,
    };
}

/// Intervals that hold the true value 95 times in 100, and the spread of repeated runs.
pub mod interval {
    pub use candor_calibration::interval::{Interval, Spread};
}

/// Tells copies and repeated shots of one scene from different pictures, with no network.
pub mod likeness {
    pub use candor_images::near_duplicates::{
        COPY, Groups, Hash, REPEATED_SHOT, Sketch, Subject, hash_of, likely_pairs,
    };
}

/// A bundle's `manifest.json`: what its files hold, and how to tell that they are whole.
pub mod manifest {
    pub use candor_bundle::format::TEST_ANSWERS_FILE as EVIDENCE_FILE;
    pub use candor_bundle::format::{
        BACKBONE_FILE, ENSEMBLE_FILE, LOGITS_FILE, MANIFEST_FILE, MAX_MANIFEST_BYTES,
    };
    pub use candor_bundle::integrity::{BundleError, Checksum};
    pub use candor_bundle::manifest::{DatasetCredit, Example};
    pub use candor_bundle::v1::{FORMAT_VERSION, Manifest};
}

/// The ways in which a run can answer, and their names.
pub mod method {
    pub use candor_bundle::method::{Metamodel, UnknownMethod};
    pub use candor_bundle::v1::Method;
}

/// Accuracy and calibration error. `Scorecard` gathers every figure.
pub mod metrics {
    pub use candor_calibration::metrics::{
        BadBinCount, Bin, BinCount, BinnedErrors, DistributionErrors, FEW_TO_JUDGE, Headline,
        NoiseFloor, Outcome, Ranking, Reliability, RiskPoint, RowError, Scorecard, Verdict, brier,
    };
}

/// The arithmetic behind "none of these": a Mahalanobis distance, and the threshold on it.
pub mod novelty {
    pub use candor_calibration::novelty::{threshold, whitening};
}

/// Puts rows in a random order, or into folds.
pub mod order {
    pub use candor_calibration::order::{by_class, shuffled};
}

/// From the networks' logits for one image to each method's answer.
pub mod outputs {
    pub use candor_bundle::v1::Outputs;
}

/// What a model says about one image: an answer and, where known, a score for every class.
pub mod prediction {
    pub use candor_calibration::prediction::{Prediction, Scores};
}

/// From a picture to the network's input. Training images and uploads take the same path.
pub mod preprocessing {
    pub use candor_images::preprocessing::{Preprocessing, central_square};
}

/// Logits, probabilities and answers, checked once so that nothing downstream has to.
pub mod probability {
    pub use candor_calibration::probability::{
        Answer, BadLogits, BadProbabilities, Fraction, IN_PLACE_OF_ZERO, Logits, NotAFraction,
        Probabilities,
    };
}

/// Chooses among methods, on the rows that they are fitted on and never on test rows.
pub mod recommend {
    pub use candor_bundle::v1::{best, validation_scores};
    pub use candor_calibration::recommend::calibrator;
}

/// What turns logits into calibrated answers and decisions, and fitting it on held-out images.
pub mod rules {
    pub use candor_bundle::outputs::HeldOut;
    pub use candor_bundle::v1::Rules;
}

/// What figures mean, in the same words in the terminal, the report and the page.
pub mod sentences {
    pub use candor_report::sentences::{
        ECE_MEANING, MCE_MEANING, NOISE_FLOOR_MEANING, SET_MEANING, conformal_sets, none_of_these,
        track_record, verdict,
    };

    use candor_calibration::abstention::{Abstention, Basis};

    /// What a threshold promises. `folds` is the manifest's.
    pub fn error_bound(rule: Abstention, folds: Option<usize>) -> String {
        candor_report::abstention::error_bound(rule, Basis::of_folds(folds))
    }
}

/// The test images' pictures, side by side on square sheets, so that a site has few files.
pub mod sheets {
    pub use candor_images::sheets::{Place, Sheets};
}

/// Numbers and lists as text, the same in the terminal, the report and the page.
pub mod text {
    pub use candor_calibration::text::{
        confidence, count, millions, percent, percent_range, points, significant, some_of,
        threshold,
    };
}

/// Runs the manual's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/predictions.md")]
struct Manual;
