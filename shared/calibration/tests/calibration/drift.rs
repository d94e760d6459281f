//! The tests for drift, against SciPy and in simulations.

use candor_calibration::drift::{
    Brightness, FALSE_ALARMS, Gaps, Measure, Observation, Reference, ShareModel, Tails, reweighted,
};
use candor_test_support::{assert_close, draw, logits, random};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::simulations::rates;

/// A calibrated model, of which each class is a little harder and stranger than the one before.
#[derive(Clone, Copy)]
struct Model {
    classes: usize,
    /// The chance that it is wrong about the hardest image.
    doubt: f64,
}

const USUAL: Model = Model {
    classes: 6,
    doubt: 0.6,
};

impl Model {
    fn even(self) -> Vec<f64> {
        vec![1.0 / self.classes as f64; self.classes]
    }

    fn images(
        self,
        shares: &[f64],
        size: usize,
        random: &mut ChaCha8Rng,
    ) -> (Vec<Observation>, Vec<usize>) {
        let image = |_| {
            let label = draw(shares, random);
            let hardness = random
                .random::<f64>()
                .powf(2.0 - label as f64 / self.classes as f64);
            let confidence = 1.0 - self.doubt * hardness.powi(2);
            let novelty = hardness + random.random::<f64>();
            let image = Observation {
                answer: (label + usize::from(!random.random_bool(confidence))) % self.classes,
                confidence: confidence as f32,
                novelty: novelty as f32,
                is_none_of_these: novelty > 1.6,
            };
            (image, label)
        };
        (0..size).map(image).unzip()
    }

    fn reference(self, size: usize, random: &mut ChaCha8Rng) -> Reference {
        let (images, labels) = self.images(&self.even(), size, random);
        Reference {
            images,
            labels,
            classes: self.classes,
            is_own: true,
            has_novelty: true,
        }
    }
}

/// Whether a change is found when new images are so many times as bright, where brightness varies by `spread`.
fn lit(factor: f32, [before, now]: [usize; 2], spread: f32, random: &mut ChaCha8Rng) -> bool {
    let mut level = || 0.4 + spread * random.random::<f32>();
    let images = Vec::from_iter((0..before).map(|_| (0, level())));
    let new = Vec::from_iter((0..now).map(|_| factor * level()));
    Brightness { images }
        .change(&new, None, FALSE_ALARMS)
        .is_some()
}

#[test]
fn a_change_of_light_counts_only_beyond_a_tenth_even_for_a_fixed_camera() {
    let found = [0.4, 0.95, 1.05, 1.3].map(|factor| lit(factor, [300, 300], 0.001, &mut random(0)));
    assert_eq!(found, [true, false, false, true]);
}

#[test]
fn fishers_test_is_scipys() {
    for (hits, sizes, lower, upper) in [
        (
            [3, 12],
            [40, 50],
            0.993_087_647_086_910_9,
            0.033_103_223_120_585_17,
        ),
        ([0, 4], [200, 5], 1.0, 6.997_611_225_455_966e-8),
        (
            [150, 7],
            [3000, 300],
            0.020_007_234_870_345_7,
            0.991_825_907_598_399_8,
        ),
        ([5, 9], [5, 9], 1.0, 1.0),
    ] {
        let found = Tails::of_shares(hits, sizes);
        assert_close(found.lower / lower, 1.0, 1e-8);
        assert_close(found.upper / upper, 1.0, 1e-8);
    }
}

#[test]
fn the_gaps_are_scipys_and_their_p_values_err_on_the_safe_side_of_its_exact_ones() {
    for (sizes, shift, gap, exact) in [
        ([8, 5], 30, 0.375, 0.357_42),
        ([60, 300], 20, 0.21, 0.010_88),
        ([400, 300], 10, 0.1, 0.030_56),
    ] {
        let first = Vec::from_iter((0..sizes[0]).map(|row| (row * 37 % 101) as f32));
        let second = Vec::from_iter((0..sizes[1]).map(|row| (row * 53 % 97 + shift) as f32));
        let found = Gaps::between(&first, &vec![1.0; first.len()], &second);
        assert_close(found.upper, gap, 1e-12);
        assert_close(found.lower, 0.0, 1e-12);
        assert!(
            (exact..1.2 * exact).contains(&found.tails().upper),
            "{found:?}"
        );
    }
}

#[test]
fn drift_is_found_in_at_most_one_unchanged_inbox_in_twenty() {
    // The second model's confidences are nearly all exactly 1.
    for model in [
        USUAL,
        Model {
            classes: 2,
            doubt: 1e-7,
        },
        Model {
            classes: 40,
            doubt: 0.9,
        },
    ] {
        for [held_out, inbox] in [[1, 1], [5, 300], [300, 3], [60, 60], [500, 300]] {
            let [alarms] = rates(2000, |seed| {
                let random = &mut random(seed);
                let (new, _) = model.images(&model.even(), inbox, random);
                let has_changed = !model
                    .reference(held_out, random)
                    .changes(&new, FALSE_ALARMS)
                    .is_empty();
                [has_changed || lit(1.0, [held_out, inbox], 0.3, random)]
            });
            println!(
                "{} classes, {held_out} against {inbox}: {alarms} false alarms",
                model.classes
            );
            assert!(alarms <= 0.05);
        }
    }
}

#[test]
fn each_kind_of_change_is_found_and_only_new_shares_count_as_explained() {
    let skewed = [0.04, 0.04, 0.04, 0.04, 0.04, 0.8];
    let found = rates(200, |seed| {
        let random = &mut random(seed);
        let reference = USUAL.reference(500, random);
        let has = |new: &[Observation], measure| {
            reference
                .changes(new, FALSE_ALARMS)
                .iter()
                .any(|change| change.measure == measure)
        };
        let (one_class, _) = USUAL.images(&skewed, 300, random);
        let (surer, _) = Model {
            doubt: 0.1,
            ..USUAL
        }
        .images(&USUAL.even(), 300, random);
        let (mut strange, _) = USUAL.images(&USUAL.even(), 300, random);
        for image in &mut strange[..75] {
            (image.novelty, image.is_none_of_these) = (3.0, true);
        }
        [
            has(&one_class, Measure::Share(5)),
            has(&surer, Measure::Confidence),
            has(&strange, Measure::Novelty),
            has(&strange, Measure::NoneOfThese),
            reference.differs_only_in_shares(&one_class, &skewed),
            !reference.differs_only_in_shares(&strange, &USUAL.even()),
        ]
    });
    assert!(found.iter().all(|&rate| rate > 0.9), "{found:?}");
}

#[test]
fn new_shares_are_recovered_despite_a_biased_model_and_correcting_for_them_gains_accuracy() {
    let random = &mut random(0);
    // Bayes' rule reads an image that looks like class k as 60% that class. The model favours the first class too.
    let mut images = |shares: &[f64]| -> (Vec<Vec<f32>>, Vec<usize>) {
        let image = |_| {
            let label = draw(shares, random);
            let look = (label + draw(&[0.6, 0.2, 0.2], random)) % 3;
            let logit = |class| if class == look { 3_f32.ln() } else { 0.0 } + if class == 0 { 0.7 } else { 0.0 };
            let row = logits(&[0, 1, 2].map(logit)).softmax();
            (
                Vec::from_iter(row.values().iter().map(|&value| value as f32)),
                label,
            )
        };
        (0..20_000).map(image).unzip()
    };
    let (rows, labels) = images(&[1.0 / 3.0; 3]);
    let (model, truth) = (ShareModel::fit(&rows, &labels), [0.1, 0.1, 0.8]);
    let (rows, labels) = images(&truth);
    let shares = model.estimate(&rows);
    (0..3).for_each(|class| assert_close(shares[class], truth[class], 0.03));
    let weights = model.weights_for(&shares);
    let right = rows
        .iter()
        .zip(labels)
        .filter(|&(row, label)| reweighted(row, &weights).top().class == label);
    // Uncorrected it is right 60% of the time, and the best that can be done is to name the common class.
    assert_close(right.count() as f64 / 20_000.0, 0.8, 0.01);
}
