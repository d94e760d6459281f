//! The binomial distribution, at any number of trials.

use statrs::function::factorial::ln_binomial;

/// Beside the likeliest count's chance.
const NEGLIGIBLE: f64 = 1e-12;

/// The numbers of successes at the middles of `slices` equal slices of probability, in rising order.
/// Shuffled, they stand in for random draws, and cost far less.
pub(super) fn quantiles(trials: u64, chance: f64, slices: usize) -> Vec<f64> {
    let likeliest = (((trials + 1) as f64 * chance) as u64).min(trials);
    // The chance of one more success, relative to that of this many.
    let step =
        |count: u64| (trials - count) as f64 * chance / ((count + 1) as f64 * (1.0 - chance));
    let mut weights = falling((0..likeliest).rev().map(|count| 1.0 / step(count)));
    let fewest = likeliest - weights.len() as u64;
    weights.reverse();
    weights.push(1.0);
    weights.extend(falling((likeliest..trials).map(step)));

    let slice = weights.iter().sum::<f64>() / slices as f64;
    let (mut quantiles, mut so_far) = (Vec::with_capacity(slices), 0.0);
    for (count, weight) in (fewest..).zip(weights) {
        so_far += weight;
        quantiles.resize((so_far / slice).round() as usize, count as f64);
    }
    quantiles
}

/// The chance of `hits` successes or fewer. `chance` must be above `hits / trials`, and under 1.
pub(crate) fn lower_tail(hits: u64, trials: u64, chance: f64) -> f64 {
    let exactly = ln_binomial(trials, hits)
        + hits as f64 * chance.ln()
        + (trials - hits) as f64 * (-chance).ln_1p();
    // The chance of one success fewer, relative to that of this many.
    let step = |count: u64| count as f64 * (1.0 - chance) / ((trials - count + 1) as f64 * chance);
    exactly.exp() * (1.0 + falling((1..=hits).rev().map(step)).iter().sum::<f64>())
}

/// The running products of the ratios, for as long as they matter.
fn falling(ratios: impl Iterator<Item = f64>) -> Vec<f64> {
    let products = ratios.scan(1.0, |product, ratio| {
        *product *= ratio;
        (*product > NEGLIGIBLE).then_some(*product)
    });
    products.collect()
}

#[cfg(test)]
mod tests {
    use super::quantiles;

    #[test]
    fn a_few_coins_give_their_exact_shares() {
        assert_eq!(quantiles(3, 0.5, 8), [0., 1., 1., 1., 2., 2., 2., 3.]);
        assert_eq!(
            quantiles(2, 1.0 / 3.0, 9),
            [0., 0., 0., 0., 1., 1., 1., 1., 2.]
        );
        assert_eq!(quantiles(7, 0.0, 2), [0.0; 2]);
        assert_eq!(quantiles(7, 1.0, 2), [7.0; 2]);
    }

    #[test]
    fn many_coins_give_the_normal_curve() {
        // The mean is 200,000 and the deviation 400. The outer slices' middles are 1.96 deviations out.
        let found = quantiles(1_000_000, 0.2, 20);
        assert_eq!(
            (found.len(), found[0], found[19]),
            (20, 199_216.0, 200_784.0)
        );
    }
}
