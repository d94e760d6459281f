//! Intervals that hold the true value 95 times in 100.

use serde::Serialize;

use crate::comparison::Spread;

/// The normal distribution's 97.5th percentile.
pub(crate) const Z: f64 = 1.96;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub(crate) fn around(middle: f64, margin: f64) -> Self {
        Self {
            low: middle - margin,
            high: middle + margin,
        }
    }

    pub(crate) fn within(self, least: f64, most: f64) -> Self {
        Self {
            low: self.low.clamp(least, most),
            high: self.high.clamp(least, most),
        }
    }

    /// Wilson's interval for a share.
    pub fn of_share(hits: u64, trials: u64) -> Self {
        let (hits, trials) = (hits as f64, trials as f64);
        let margin = Z * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt();
        let weight = trials + Z * Z;
        Self::around((hits + Z * Z / 2.0) / weight, margin / weight).within(0.0, 1.0)
    }

    /// A mean and its normal interval. One value tells nothing of the spread, so its interval is endless.
    pub(crate) fn of_mean(values: &[f64]) -> (f64, Self) {
        let Spread { mean, deviation } = Spread::of(values);
        let error = deviation.unwrap_or(f64::INFINITY) / (values.len() as f64).sqrt();
        (mean, Self::around(mean, Z * error))
    }
}
