//! Fisher's exact test of two shares, and Kolmogorov and Smirnov's of two distributions.

use statrs::function::factorial::ln_binomial;

/// The one-sided p-values for a second sample that lies below the first, and above it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails {
    pub lower: f64,
    pub upper: f64,
}

impl Tails {
    /// For so many `hits` in two samples of these `sizes`.
    pub fn of_shares(hits: [usize; 2], sizes: [usize; 2]) -> Self {
        let [[first_hits, found], [first, second]] =
            [hits, sizes].map(|pair| pair.map(|count| count as u64));
        let all_hits = first_hits + found;
        let ways = ln_binomial(first + second, all_hits);
        let chance =
            |own: u64| (ln_binomial(second, own) + ln_binomial(first, all_hits - own) - ways).exp();
        Self {
            lower: (all_hits.saturating_sub(first)..=found).map(chance).sum(),
            upper: (found..=all_hits.min(second)).map(chance).sum(),
        }
    }
}

/// The largest distances between two samples' distribution functions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaps {
    /// Where the second sample lies lower, and where it lies higher.
    pub lower: f64,
    pub upper: f64,
    /// The product of the samples' sizes over their sum.
    size: f64,
}

impl Gaps {
    /// Each value of `first` has a weight. Unequal weights count as Kish's smaller sample.
    pub fn between(first: &[f32], weights: &[f64], second: &[f32]) -> Self {
        let total: f64 = weights.iter().sum();
        let of_first = first
            .iter()
            .zip(weights)
            .map(|(&value, weight)| (value, -weight / total));
        let of_second = second
            .iter()
            .map(|&value| (value, 1.0 / second.len() as f64));
        let mut steps = Vec::from_iter(of_first.chain(of_second));
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut lead, mut lower, mut upper) = (0.0, 0.0_f64, 0.0_f64);
        for ties in steps.chunk_by(|a, b| a.0 == b.0) {
            lead += ties.iter().map(|step| step.1).sum::<f64>();
            (lower, upper) = (lower.max(lead), upper.max(-lead));
        }
        let first = total * total / weights.iter().map(|weight| weight * weight).sum::<f64>();
        let size = 1.0 / (1.0 / first + 1.0 / second.len() as f64);
        Self { lower, upper, size }
    }

    /// Smirnov's limit, which errs on the safe side for small samples and for ties.
    pub fn tails(self) -> Tails {
        let [lower, upper] =
            [self.lower, self.upper].map(|gap| (-2.0 * self.size * gap * gap).exp());
        Tails { lower, upper }
    }
}
