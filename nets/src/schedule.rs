//! How the learning rate moves during a fit, and when the fit stops.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

/// How the learning rate changes during a fit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Schedule {
    /// Rises to the rate and falls almost to zero, as PyTorch's `OneCycleLR` does by default.
    /// The last epoch's weights are kept.
    OneCycle,
    /// Rises evenly during `warm_up_epochs`, and is multiplied by `factor` after each of the epochs `milestones`.
    /// The last epoch's weights are kept.
    Steps {
        warm_up_epochs: usize,
        milestones: Vec<usize>,
        factor: f64,
    },
    /// Halves the rate after more than `patience` epochs without a better validation loss,
    /// and stops after `stop_after`. The best epoch's weights are kept.
    Plateau { patience: usize, stop_after: usize },
}

impl Schedule {
    /// The share of the peak rate at `step`, counting from 0.
    pub(crate) fn rate_share(
        &self,
        step: usize,
        per_epoch: usize,
        epochs: usize,
        plateau: &Plateau,
    ) -> f64 {
        match self {
            Self::OneCycle => one_cycle(step, epochs * per_epoch),
            Self::Steps {
                warm_up_epochs,
                milestones,
                factor,
            } => {
                let passed = milestones
                    .iter()
                    .filter(|&&epoch| epoch <= step / per_epoch);
                let warmth = (step + 1) as f64 / (warm_up_epochs * per_epoch).max(1) as f64;
                warmth.min(1.0) * factor.powi(passed.count() as i32)
            }
            Self::Plateau { .. } => plateau.rate_share,
        }
    }
}

fn one_cycle(step: usize, steps: usize) -> f64 {
    const START: f64 = 1.0 / 25.0;
    const END: f64 = START / 1e4;
    let glide = |from: f64, to: f64, done: f64| to + (from - to) * (1.0 + (PI * done).cos()) / 2.0;
    let (step, peak, last) = (step as f64, 0.3 * steps as f64 - 1.0, steps as f64 - 1.0);
    if step < peak {
        glide(START, 1.0, step / peak)
    } else {
        glide(1.0, END, (step - peak) / (last - peak))
    }
}

/// Follows the validation loss from epoch to epoch.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plateau {
    best: f32,
    waiting: usize,
    pub(crate) epochs_since_best: usize,
    rate_share: f64,
}

impl Default for Plateau {
    fn default() -> Self {
        Self {
            best: f32::INFINITY,
            waiting: 0,
            epochs_since_best: 0,
            rate_share: 1.0,
        }
    }
}

impl Plateau {
    pub(crate) fn observe(&mut self, loss: f32, patience: usize) {
        if loss < self.best {
            (self.best, self.waiting, self.epochs_since_best) = (loss, 0, 0);
            return;
        }
        self.epochs_since_best += 1;
        self.waiting += 1;
        if self.waiting > patience {
            self.rate_share /= 2.0;
            self.waiting = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_cycle_peaks_at_three_tenths_and_ends_near_zero() {
        for (step, share) in [(0, 0.04), (29, 1.0), (64, 0.500_002), (99, 4e-6)] {
            assert!((one_cycle(step, 100) - share).abs() < 1e-9, "step {step}");
        }
    }

    #[test]
    fn one_cycle_stays_in_range_however_short() {
        for steps in 1..20 {
            let in_range = |step| (0.0..=1.0).contains(&one_cycle(step, steps));
            assert!((0..steps).all(in_range), "{steps} steps");
        }
    }

    #[test]
    fn steps_warm_up_and_then_fall_after_each_milestone() {
        let schedule = Schedule::Steps {
            warm_up_epochs: 1,
            milestones: vec![2, 3],
            factor: 0.5,
        };
        let shares =
            std::array::from_fn(|step| schedule.rate_share(step, 2, 4, &Plateau::default()));
        assert_eq!(shares, [0.5, 1.0, 1.0, 1.0, 0.5, 0.5, 0.25, 0.25]);
    }

    #[test]
    fn a_plateau_halves_the_rate_once_patience_runs_out() {
        let mut plateau = Plateau::default();
        let shares = [3.0, 2.0, 2.0, 2.5, 2.1, 1.0, 1.5, 1.5].map(|loss| {
            plateau.observe(loss, 1);
            plateau.rate_share
        });
        assert_eq!(shares, [1.0, 1.0, 1.0, 0.5, 0.5, 0.5, 0.5, 0.25]);
        assert_eq!(plateau.epochs_since_best, 2);
    }
}
