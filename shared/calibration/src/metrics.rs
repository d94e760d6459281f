//! Accuracy and calibration error. `Scorecard` gathers every figure.

mod bin;
mod binned;
mod binomial;
mod class_gaps;
mod classes;
mod distribution;
mod ece_interval;
mod noise_floor;
mod outcome;
mod ranking;
mod reliability;
mod scorecard;
mod smooth;

pub use bin::{BadBinCount, Bin, BinCount};
pub use binned::BinnedErrors;
pub(crate) use binomial::lower_tail;
pub use class_gaps::ClassGap;
pub use classes::{ClassFigures, ClassVerdict, PositiveClass};
pub(crate) use distribution::Distributions;
pub use distribution::{DistributionErrors, brier};
pub(crate) use ece_interval::ece_difference_interval;
pub use noise_floor::{NoiseFloor, Verdict};
pub use outcome::{Outcome, RowError};
pub use ranking::{Ranking, RiskPoint};
pub use reliability::Reliability;
pub use scorecard::{Headline, Scorecard};

/// With fewer test images, chance alone gives a typical model an ECE above 7%.
pub const FEW_TO_JUDGE: usize = 200;
