//! DenseNet-BC (Huang et al. 2017).

use candor_bundle::architecture::{STAGES, Stem};

use super::builder::{Builder, STEM_CHANNELS};
use super::layer::Layer;
use super::{Network, Stage};

/// How many channels each layer adds.
const GROWTH: usize = 32;

pub(super) fn build(builder: &mut Builder, stem: Stem, depths: [usize; STAGES]) -> Network {
    let mut layers = vec![builder.stem("features.conv0", stem)];
    match stem {
        Stem::Imagenet => layers.extend([
            builder.norm("features.norm0", STEM_CHANNELS),
            Layer::relu(),
            Layer::max_pool(3, 2, 1, false),
        ]),
        // The first dense layer normalises anyway.
        Stem::Small => builder.ignore("features.norm0"),
    }
    let (mut stages, mut channels) = (Vec::new(), STEM_CHANNELS);
    for (stage, depth) in (1..).zip(depths) {
        let inputs = if stage == 1 { 3 } else { channels };
        for position in 1..=depth {
            let name = format!("features.denseblock{stage}.denselayer{position}");
            let narrow = unit(builder, &name, "1", [channels, 4 * GROWTH], 1);
            let grow = unit(builder, &name, "2", [4 * GROWTH, GROWTH], 3);
            layers.push(Layer::Join(vec![
                Vec::new(),
                narrow.into_iter().chain(grow).collect(),
            ]));
            channels += GROWTH;
        }
        if stage < STAGES {
            layers.extend(unit(
                builder,
                &format!("features.transition{stage}"),
                "",
                [channels, channels / 2],
                1,
            ));
            layers.push(Layer::average_pool());
            channels /= 2;
        } else {
            layers.extend([builder.norm("features.norm5", channels), Layer::relu()]);
        }
        stages.push(Stage {
            channels: inputs,
            layers: std::mem::take(&mut layers),
        });
    }
    Network::of(stages, 0.0, builder.classifier("classifier", channels))
}

fn unit(
    builder: &mut Builder,
    name: &str,
    number: &str,
    channels: [usize; 2],
    kernel: usize,
) -> [Layer; 3] {
    [
        builder.norm(&format!("{name}.norm{number}"), channels[0]),
        Layer::relu(),
        builder.conv(&format!("{name}.conv{number}"), channels, kernel, 1),
    ]
}
