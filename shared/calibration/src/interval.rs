//! Intervals that hold the true value 95 times in 100, and the spread of repeated runs.

use std::fmt;

use serde::Serialize;

/// The normal distribution's 97.5th percentile.
pub(crate) const Z: f64 = 1.96;
/// Its 95th percentile, for a bound on one side only.
pub(crate) const ONE_SIDED: f64 = 1.645;

/// A range that holds its ends.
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

    /// Agresti and Min's interval for the difference of two shares of the same rows. It stays open where the two never disagree.
    pub fn of_paired_shares(gained: u64, lost: u64, rows: u64) -> Self {
        let [gained, lost, rows] = [gained as f64 + 0.5, lost as f64 + 0.5, rows as f64 + 2.0];
        let spread = (gained + lost - (gained - lost).powi(2) / rows).sqrt();
        Self::around((gained - lost) / rows, Z * spread / rows).within(-1.0, 1.0)
    }

    /// A mean and its normal interval. One value tells nothing of the spread, so its interval is endless.
    pub(crate) fn of_mean(values: &[f64]) -> (f64, Self) {
        let mut moments = Moments::default();
        values.iter().for_each(|&value| moments.add(value));
        moments.mean()
    }
}

/// Running sums for a mean and its interval. They are taken around the first value, which keeps the variance's digits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Moments {
    pub(crate) count: f64,
    origin: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub(crate) fn add(&mut self, value: f64) {
        self.merge(Self {
            count: 1.0,
            origin: value,
            ..Self::default()
        });
    }

    pub(crate) fn merge(&mut self, other: Self) {
        if self.count == 0.0 {
            self.origin = other.origin;
        }
        let shift = other.origin - self.origin;
        self.squares += other.squares + shift * (2.0 * other.sum + shift * other.count);
        self.sum += other.sum + shift * other.count;
        self.count += other.count;
    }

    pub(crate) fn mean(self) -> (f64, Interval) {
        let (count, mean) = (self.count, self.origin + self.sum / self.count);
        let variance = match count > 1.0 {
            true => (self.squares - self.sum * self.sum / count).max(0.0) / (count - 1.0),
            false => f64::INFINITY,
        };
        (mean, Interval::around(mean, Z * (variance / count).sqrt()))
    }
}

/// The mean of some values, and their sample standard deviation, which one value does not have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub mean: f64,
    pub deviation: Option<f64>,
}

impl Spread {
    /// There must be at least one value.
    pub fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let deviation = (values.len() > 1).then(|| (squares / (count - 1.0)).sqrt());
        Self { mean, deviation }
    }
}

/// Shows the spread in percent, to the papers' two decimals.
impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}", self.mean * 100.0)?;
        self.deviation
            .map_or(Ok(()), |deviation| write!(f, " ± {:.2}", deviation * 100.0))
    }
}
