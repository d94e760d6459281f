//! When a calibrator has too little to learn from.

/// With fewer mistakes than this, a fit cannot tell which answers tend to be wrong.
pub(super) const FEW_MISTAKES: usize = 10;
/// With fewer rows than this, the error of a fit is about as large as a typical miscalibration.
pub const FEW_ROWS: usize = 100;

/// Why a fitted calibrator should not be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FitWarning {
    #[error(
        "no answer to calibrate on is wrong, so a calibrator has little to learn, and may do harm; label more examples. A method that has a temperature leaves it at 1"
    )]
    NoMistakes,
    #[error(
        "the temperature is at its upper limit: on the rows to fit on, the model does no better than chance, or its logits are huge, so a calibrator may do harm"
    )]
    NoSignal,
    #[error(
        "fewer than {FEW_MISTAKES} of the answers to calibrate on are wrong, so a calibrator cannot learn which answers to doubt, and may do harm; label more examples, and harder ones"
    )]
    FewMistakes,
    #[error(
        "there are fewer than {FEW_ROWS} answers to calibrate on, so a calibrator may do harm; label more examples"
    )]
    FewRows,
}

impl FitWarning {
    /// What every calibrator says of so many rows to fit on, with so many wrong answers.
    pub fn of_counts(rows: usize, mistakes: usize) -> Option<Self> {
        match (rows, mistakes) {
            (_, 0) => Some(Self::NoMistakes),
            (_, ..FEW_MISTAKES) => Some(Self::FewMistakes),
            (..FEW_ROWS, _) => Some(Self::FewRows),
            _ => None,
        }
    }
}
