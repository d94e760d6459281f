//! Each kernel against its definition, written out in f64, on awkward shapes.

use candor_kernels::int8::{expand, quantise};
use candor_kernels::transformer::{Block, Dense, Tokens};
use candor_kernels::{Convolution, Finish, Geometry, Pool, Statistics, joined, transposed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn random(count: usize, seed: u64) -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

/// Relative to the largest value that is expected.
#[track_caller]
fn assert_near(found: &[f32], expected: &[f64], tolerance: f64, case: impl std::fmt::Debug) {
    assert_eq!(found.len(), expected.len(), "{case:?}");
    let largest = expected
        .iter()
        .fold(0.0, |most, value| value.abs().max(most));
    for (&found, expected) in found.iter().zip(expected) {
        let error = (f64::from(found) - expected).abs();
        assert!(
            error <= tolerance * largest,
            "{case:?}: {found} for {expected}"
        );
    }
}

/// Calls `visit` with the output, input and weight of each multiplication.
fn each_product(
    geometry: Geometry,
    groups: usize,
    images: usize,
    mut visit: impl FnMut([usize; 3]),
) {
    let Geometry {
        side,
        channels,
        filters,
        kernel,
        stride,
    } = geometry;
    let out = side.div_ceil(stride);
    let inside = |at: usize, tap: usize| {
        (at * stride + tap)
            .checked_sub(kernel / 2)
            .filter(|&at| at < side)
    };
    for output in 0..images * out * out * filters {
        let (pixel, filter) = (output / filters, output % filters);
        let (image, y, x) = (pixel / (out * out), pixel / out % out, pixel % out);
        for tap in 0..kernel * kernel {
            let Some((y, x)) = inside(y, tap / kernel).zip(inside(x, tap % kernel)) else {
                continue;
            };
            let own = channels / groups;
            for channel in 0..own {
                let first = filter / (filters / groups) * own;
                let input = ((image * side + y) * side + x) * channels + first + channel;
                visit([
                    output,
                    input,
                    (filter * own + channel) * kernel * kernel + tap,
                ]);
            }
        }
    }
}

#[test]
fn convolutions_and_their_gradients_follow_the_definition() {
    // Both of Winograd's tiles with every overhang, then patches, and batches of more than one block.
    let winograd = (1..=13).map(|side| (2, [side, 16, 32, 3, 1]));
    let others = [
        (1, [3, 48, 16, 3, 1]),
        (67, [7, 16, 16, 3, 1]),
        (3, [5, 24, 7, 3, 1]),
        (11, [9, 5, 33, 3, 2]),
        (2, [11, 3, 16, 7, 2]),
        (2, [2, 3, 4, 7, 2]),
        (2, [4, 3, 4, 7, 2]),
        (300, [2, 5, 6, 3, 2]),
        (5, [7, 19, 1, 1, 2]),
        (1, [1, 300, 9, 1, 1]),
    ];
    // ResNeXt's groups, then bands that are uneven, one band of several groups, and more than one part.
    let grouped = [
        (32, (2, [7, 128, 128, 3, 1])),
        (32, (2, [7, 256, 256, 3, 2])),
        (32, (3, [2, 1024, 1024, 3, 1])),
        (9, (2, [4, 135, 18, 3, 1])),
        (3, (2, [5, 6, 9, 3, 1])),
        (16, (30, [6, 64, 32, 3, 1])),
    ];
    let cases = winograd.chain(others).map(|case| (1, case)).chain(grouped);
    for (groups, (images, [side, channels, filters, kernel, stride])) in cases {
        let geometry = Geometry {
            side,
            channels,
            filters,
            kernel,
            stride,
        };
        let size = images * geometry.output_side().pow(2) * filters;
        let (maps, weights) = (
            random(images * side * side * channels, 1),
            random(filters * channels / groups * kernel * kernel, 2),
        );
        let (of_output, bias, residual) = (random(size, 3), random(filters, 4), random(size, 5));
        let [mut output, mut of_maps, mut of_weights] =
            [size, maps.len(), weights.len()].map(|count| vec![0.0; count]);
        each_product(geometry, groups, images, |[o, i, w]| {
            output[o] += f64::from(maps[i]) * f64::from(weights[w]);
            of_maps[i] += f64::from(of_output[o]) * f64::from(weights[w]);
            of_weights[w] += f64::from(of_output[o]) * f64::from(maps[i]);
        });

        let convolution = Convolution::new(geometry, groups, &weights);
        let gradients = convolution.gradients(&maps, &of_output, true);
        assert_near(&convolution.apply(&maps), &output, 2e-5, geometry);
        assert_near(
            &gradients.maps.unwrap_or_default(),
            &of_maps,
            2e-5,
            geometry,
        );
        assert_near(&gradients.weights, &of_weights, 2e-5, geometry);

        let finish = Finish {
            bias: Some(&bias),
            residual: Some(&residual),
            relu: true,
        };
        let finished =
            (0..size).map(|o| (output[o] + f64::from(bias[o % filters] + residual[o])).max(0.0));
        assert_near(
            &convolution.pack().apply(&maps, finish),
            &Vec::from_iter(finished),
            2e-5,
            geometry,
        );
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() -> Result<(), rayon::ThreadPoolBuildError> {
    let geometry = Geometry {
        side: 6,
        channels: 272,
        filters: 272,
        kernel: 3,
        stride: 1,
    };
    let (maps, weights) = (random(70 * 36 * 272, 1), random(272 * 272 * 9, 2));
    let work = || {
        let convolution = Convolution::new(geometry, 1, &weights);
        let output = convolution.apply(&maps);
        let gradients = convolution.gradients(&maps, &output, true);
        (
            Statistics::of(&output, 272, 0.0).variance,
            gradients.weights,
            gradients.maps,
        )
    };
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map(|pool| pool.install(work))
    };
    assert!(on(1)? == on(5)?);
    Ok(())
}

#[test]
fn pools_have_pytorchs_sizes_and_a_tie_gives_the_gradient_to_the_first() {
    let pool = |side, [kernel, stride, margin]: [usize; 3], ceil| Pool {
        side,
        channels: 1,
        kernel,
        stride,
        margin,
        ceil,
    };
    for (pool, side) in [
        (pool(7, [3, 2, 1], false), 4),
        (pool(8, [3, 2, 0], true), 4),
        (pool(2, [3, 2, 0], true), 1),
        (pool(5, [2, 2, 0], false), 2),
        (pool(5, [2, 2, 1], true), 3),
    ] {
        assert_eq!(pool.output_side(), side, "{pool:?}");
    }
    let maps = [-5., -1., -1., -4., -3., -7., -2., -9., -8.];
    let corners = pool(3, [3, 2, 1], false);
    assert_eq!(corners.max(&maps), [-1., -1., -2., -3.]);
    let gradient = corners.max_gradient(&maps, &corners.max(&maps), &[1., 2., 4., 8.]);
    assert_eq!(gradient, [0., 3., 0., 0., 8., 0., 4., 0., 0.]);
    assert!(Pool::global(2, 1).max(&[1., f32::NAN, 2., 3.])[0].is_nan());
    assert_eq!(Pool::global(2, 2).mean(&maps[..8]), [-2.75, -5.25]);
}

#[test]
fn batch_norms_gradients_are_its_slopes() {
    const CHANNELS: usize = 3;
    // More pixels than one part holds, far from a mean of 0.
    let maps = Vec::from_iter(random(300 * CHANNELS, 1).iter().map(|value| value + 20.0));
    let (inputs, of_output) = (
        [maps, random(CHANNELS, 2), random(CHANNELS, 3)],
        random(300 * CHANNELS, 4),
    );
    let exact = inputs
        .each_ref()
        .map(|all| Vec::from_iter(all.iter().copied().map(f64::from)));
    for relu in [false, true] {
        let outputs = |[maps, gamma, beta]: &[Vec<f64>; 3]| {
            let column = |c: usize| maps[c..].iter().step_by(CHANNELS);
            let means = [0, 1, 2].map(|c| column(c).sum::<f64>() / 300.0);
            let variances =
                [0, 1, 2].map(|c| column(c).map(|x| (x - means[c]).powi(2)).sum::<f64>() / 300.0);
            let output = |(c, x): (usize, &f64)| {
                (x - means[c]) / (variances[c] + 0.01).sqrt() * gamma[c] + beta[c]
            };
            let all = (0..CHANNELS).cycle().zip(maps).map(output);
            Vec::from_iter(all.map(|y| if relu { y.max(0.0) } else { y }))
        };
        let statistics = Statistics::of(&inputs[0], CHANNELS, 0.01);
        let affine = statistics.normaliser(&inputs[1], &inputs[2], relu);
        assert_near(&affine.apply(&inputs[0]), &outputs(&exact), 1e-4, relu);

        for (input, found) in statistics
            .gradients(&affine, &inputs[0], &of_output)
            .iter()
            .enumerate()
        {
            let loss = |at: usize, step: f64| {
                let mut moved = exact.clone();
                moved[input][at] += step;
                outputs(&moved)
                    .iter()
                    .zip(&of_output)
                    .map(|(y, &weight)| y * f64::from(weight))
                    .sum::<f64>()
            };
            let slopes = (0..found.len()).map(|at| (loss(at, 1e-7) - loss(at, -1e-7)) / 2e-7);
            assert_near(found, &Vec::from_iter(slopes), 1e-4, (relu, input));
        }
    }
}

#[test]
fn layouts_move_each_number_to_its_place() {
    let matrices = Vec::from_iter((0..2 * 19 * 3).map(|value| value as f32));
    let expected = (0..2 * 19 * 3).map(|at| (at / 57 * 57 + at % 19 * 3 + at % 57 / 19) as f32);
    assert_eq!(transposed(&matrices, [19, 3]), Vec::from_iter(expected));
    assert_eq!(
        joined(&[&[1., 2., 3., 4.], &[5., 6.]], 2),
        [1., 2., 5., 3., 4., 6.]
    );
}

#[test]
fn int8_is_within_half_a_step_of_each_filters_own_range() {
    let sizes = [1.0, 1e-3, 1e-30, 0.0, 6e4];
    let values = Vec::from_iter(
        sizes
            .iter()
            .flat_map(|size| random(99, 1).into_iter().map(move |value| value * size)),
    );
    let (scales, steps) = quantise(&values, sizes.len());
    let rounded = expand(&scales, &steps);
    for (at, (value, rounded)) in values.iter().zip(&rounded).enumerate() {
        assert!(
            (value - rounded).abs() <= sizes[at / 99] / 254.0,
            "{value} became {rounded}"
        );
    }
    assert_eq!(quantise(&rounded, sizes.len()), (scales, steps));
}

#[test]
fn a_slice_of_the_wrong_length_is_refused_and_not_cut_short() {
    let geometry = Geometry {
        side: 4,
        channels: 2,
        filters: 3,
        kernel: 1,
        stride: 1,
    };
    let (maps, pool) = ([0.0; 64], Pool::global(4, 2));
    let convolution = || Convolution::new(geometry, 1, &maps[..6]);
    let finish = |bias, residual| {
        convolution().pack().apply(
            &maps[..32],
            Finish {
                bias,
                residual,
                relu: false,
            },
        )
    };
    let statistics = || Statistics::of(&maps, 2, 1e-5);
    let affine = || statistics().normaliser(&maps[..2], &maps[..2], false);
    let cases: [(&str, &dyn Fn()); 14] = [
        ("weights", &|| {
            drop(Convolution::new(geometry, 1, &maps[..4]))
        }),
        ("maps", &|| drop(convolution().apply(&maps[..33]))),
        ("of_output", &|| {
            drop(convolution().gradients(&maps, &maps[..48], true))
        }),
        ("bias", &|| drop(finish(Some(&maps[..2]), None))),
        ("residual", &|| drop(finish(None, Some(&maps[..49])))),
        ("maps", &|| drop(pool.max(&maps[..40]))),
        ("largest", &|| {
            drop(pool.max_gradient(&maps, &maps[..5], &maps[..4]))
        }),
        ("maps", &|| drop(Statistics::of(&maps[..5], 2, 1e-5))),
        ("gamma", &|| {
            drop(statistics().normaliser(&maps[..1], &maps[..2], false))
        }),
        ("maps", &|| drop(affine().apply(&maps[..5]))),
        ("of_output", &|| {
            drop(statistics().gradients(&affine(), &maps[..8], &maps))
        }),
        ("matrices", &|| {
            drop(candor_kernels::transposed(&maps[..7], [2, 3]))
        }),
        ("maps", &|| drop(candor_kernels::joined(&[&maps[..7]], 2))),
        ("steps", &|| {
            drop(candor_kernels::int8::expand(&maps[..2], &[0; 5]))
        }),
    ];
    for (name, case) in cases {
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(case)).expect_err(name);
        assert!(
            panic
                .downcast_ref::<String>()
                .is_some_and(|message| message.starts_with(name)),
            "{name}"
        );
    }
}

#[test]
fn a_transformer_block_matches_its_definition() {
    for (images, count, width, heads) in [(1, 2, 4, 1), (3, 17, 30, 3), (2, 70, 64, 2)] {
        let sizes = [
            [3 * width, width],
            [width, width],
            [2 * width, width],
            [width, 2 * width],
        ];
        let layers = sizes.map(|[outputs, inputs]| {
            let weights = random(outputs * inputs, (outputs + 7 * inputs) as u64);
            let weights =
                Vec::from_iter(weights.iter().map(|weight| weight / (inputs as f32).sqrt()));
            (weights, random(outputs, inputs as u64))
        });
        let linear = |layer: usize, row: &[f64]| {
            let (weights, bias) = &layers[layer];
            let output = |(weights, &bias): (&[f32], &f32)| {
                let products = weights
                    .iter()
                    .zip(row)
                    .map(|(&weight, x)| f64::from(weight) * x);
                f64::from(bias) + products.sum::<f64>()
            };
            Vec::from_iter(weights.chunks(row.len()).zip(bias).map(output))
        };
        let mut tokens = random(images * count * width, 1);
        let mut expected = Vec::from_iter(tokens.iter().copied().map(f64::from));
        for image in expected.chunks_mut(count * width) {
            let projected = Vec::from_iter(
                image
                    .chunks(width)
                    .map(|token| linear(0, &normalised(token))),
            );
            for (token, own) in image.chunks_mut(width).zip(&projected) {
                let merged = linear(1, &attended(own, &projected, heads));
                token
                    .iter_mut()
                    .zip(merged)
                    .for_each(|(x, change)| *x += change);
                let hidden = Vec::from_iter(linear(2, &normalised(token)).into_iter().map(gelu));
                token
                    .iter_mut()
                    .zip(linear(3, &hidden))
                    .for_each(|(x, change)| *x += change);
            }
        }
        let [project, merge, widen, narrow] =
            layers.map(|(weights, bias)| Dense::new(&weights, bias));
        let shape = Tokens {
            count,
            width,
            heads,
            epsilon: 1e-6,
        };
        Block {
            project,
            merge,
            widen,
            narrow,
        }
        .apply(&mut tokens, shape);
        assert_near(&tokens, &expected, 1e-5, shape);
    }
}

fn normalised(token: &[f64]) -> Vec<f64> {
    let mean = token.iter().sum::<f64>() / token.len() as f64;
    let variance = token.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / token.len() as f64;
    token
        .iter()
        .map(|x| (x - mean) / (variance + 1e-6).sqrt())
        .collect()
}

/// Each of `own` and `all` is a token's query, key and value.
fn attended(own: &[f64], all: &[Vec<f64>], heads: usize) -> Vec<f64> {
    let width = own.len() / 3;
    let channel = |channel: usize| {
        let first = channel - channel % (width / heads);
        let score = |other: &Vec<f64>| {
            (first..first + width / heads)
                .map(|c| own[c] * other[width + c])
                .sum::<f64>()
                .exp()
        };
        let values = all
            .iter()
            .map(|other| score(other) * other[2 * width + channel]);
        values.sum::<f64>() / all.iter().map(score).sum::<f64>()
    };
    (0..width).map(channel).collect()
}

/// `x` times the normal distribution's mass below it, by the midpoint rule.
fn gelu(x: f64) -> f64 {
    const STEPS: u32 = 500;
    let density =
        |step: u32| (-(x * (f64::from(step) + 0.5) / f64::from(STEPS)).powi(2) / 2.0).exp();
    let mass = (0..STEPS).map(density).sum::<f64>() * x / f64::from(STEPS);
    x * (0.5 + mass / std::f64::consts::TAU.sqrt())
}
