//! GoogLeNet (Szegedy et al. 2015) as torchvision builds it: with batch norm, and 3 × 3 in place of 5 × 5.

use candor_bundle::architecture::Stem;

use super::builder::{Builder, STEM_CHANNELS};
use super::layer::Layer;
use super::{Network, Stage};

/// Each module's widths: 1 × 1; 1 × 1 then 3 × 3; the same again; 1 × 1 after pooling.
const MODULES: [&[[usize; 6]]; 3] = [
    &[[64, 96, 128, 16, 32, 32], [128, 128, 192, 32, 96, 64]],
    &[
        [192, 96, 208, 16, 48, 64],
        [160, 112, 224, 24, 64, 64],
        [128, 128, 256, 24, 64, 64],
        [112, 144, 288, 32, 64, 64],
        [256, 160, 320, 32, 128, 128],
    ],
    &[[256, 160, 320, 32, 128, 128], [384, 192, 384, 48, 128, 128]],
];
/// The kernel of the pooling that ends each of those stages.
const POOLS: [Option<usize>; 3] = [Some(3), Some(2), None];

pub(super) fn build(builder: &mut Builder, stem: Stem) -> Network {
    builder.epsilon = 1e-3;
    builder.ignore("aux1");
    builder.ignore("aux2");
    let halve = |kernel| Layer::max_pool(kernel, 2, 0, true);
    let stem_pool = || (stem == Stem::Imagenet).then(|| halve(3));

    let mut channels = 192;
    let mut layers = vec![
        builder.stem("conv1.conv", stem),
        builder.norm("conv1.bn", STEM_CHANNELS),
        Layer::relu(),
    ];
    layers.extend(stem_pool());
    layers.extend(unit(builder, "conv2", [STEM_CHANNELS; 2], 1));
    layers.extend(unit(builder, "conv3", [STEM_CHANNELS, channels], 3));
    layers.extend(stem_pool());
    let mut stages = vec![Stage {
        channels: 3,
        layers,
    }];

    for ((number, modules), pool) in (3..).zip(MODULES).zip(POOLS) {
        let mut stage = Stage {
            channels,
            layers: Vec::new(),
        };
        for (letter, &widths) in ('a'..).zip(modules) {
            stage.layers.push(inception(
                builder,
                &format!("inception{number}{letter}"),
                channels,
                widths,
            ));
            channels = widths[0] + widths[2] + widths[4] + widths[5];
        }
        stage.layers.extend(pool.map(halve));
        stages.push(stage);
    }
    Network::of(stages, 0.2, builder.classifier("fc", channels))
}

fn inception(builder: &mut Builder, name: &str, inputs: usize, widths: [usize; 6]) -> Layer {
    let mut unit = |branch: &str, channels, kernel| {
        unit(builder, &format!("{name}.branch{branch}"), channels, kernel)
    };
    let branches = [
        vec![unit("1", [inputs, widths[0]], 1)],
        vec![
            unit("2.0", [inputs, widths[1]], 1),
            unit("2.1", [widths[1], widths[2]], 3),
        ],
        vec![
            unit("3.0", [inputs, widths[3]], 1),
            unit("3.1", [widths[3], widths[4]], 3),
        ],
        vec![
            vec![Layer::max_pool(3, 1, 1, false)],
            unit("4.1", [inputs, widths[5]], 1),
        ],
    ];
    Layer::Join(
        branches
            .map(|units| units.into_iter().flatten().collect())
            .into(),
    )
}

fn unit(builder: &mut Builder, name: &str, channels: [usize; 2], kernel: usize) -> Vec<Layer> {
    vec![
        builder.conv(&format!("{name}.conv"), channels, kernel, 1),
        builder.norm(&format!("{name}.bn"), channels[1]),
        Layer::relu(),
    ]
}
