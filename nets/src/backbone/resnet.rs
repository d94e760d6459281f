//! ResNet (He et al. 2016) and ResNeXt (Xie et al. 2017).

use candor_bundle::architecture::{STAGES, Stem};

use super::builder::{Builder, STEM_CHANNELS};
use super::layer::Layer;
use super::{Network, Stage};

#[derive(Clone, Copy)]
pub(super) enum Block {
    Basic,
    Bottleneck,
    /// ResNeXt's bottleneck, 32×4d.
    Grouped,
}

struct Conv {
    outputs: usize,
    kernel: usize,
    stride: usize,
    groups: usize,
}

impl Block {
    fn convs(self, width: usize, stride: usize) -> Vec<Conv> {
        let conv = |outputs, kernel, stride, groups| Conv {
            outputs,
            kernel,
            stride,
            groups,
        };
        let bottleneck = |inner, groups| {
            vec![
                conv(inner, 1, 1, 1),
                conv(inner, 3, stride, groups),
                conv(4 * width, 1, 1, 1),
            ]
        };
        match self {
            Self::Basic => vec![conv(width, 3, stride, 1), conv(width, 3, 1, 1)],
            Self::Bottleneck => bottleneck(width, 1),
            Self::Grouped => bottleneck(2 * width, 32),
        }
    }
}

pub(super) fn build(
    builder: &mut Builder,
    stem: Stem,
    block: Block,
    depths: [usize; STAGES],
) -> Network {
    let mut layers = vec![
        builder.stem("conv1", stem),
        builder.norm("bn1", STEM_CHANNELS),
        Layer::relu(),
    ];
    if stem == Stem::Imagenet {
        layers.push(Layer::max_pool(3, 2, 1, false));
    }
    let (mut stages, mut channels) = (Vec::new(), STEM_CHANNELS);
    for (stage, depth) in depths.into_iter().enumerate() {
        let inputs = if stage == 0 { 3 } else { channels };
        for position in 0..depth {
            let stride = if stage > 0 && position == 0 { 2 } else { 1 };
            let name = format!("layer{}.{position}", stage + 1);
            let convs = block.convs(STEM_CHANNELS << stage, stride);
            layers.extend([
                residual(builder, &name, &mut channels, &convs, stride),
                Layer::relu(),
            ]);
        }
        stages.push(Stage {
            channels: inputs,
            layers: std::mem::take(&mut layers),
        });
    }
    Network::of(stages, 0.0, builder.classifier("fc", channels))
}

/// Leaves the block's output channels in `channels`.
fn residual(
    builder: &mut Builder,
    name: &str,
    channels: &mut usize,
    convs: &[Conv],
    stride: usize,
) -> Layer {
    let inputs = *channels;
    let mut main = Vec::new();
    for (number, conv) in (1..).zip(convs) {
        main.extend((number > 1).then(Layer::relu));
        let widths = [*channels, conv.outputs];
        main.push(builder.grouped_conv(
            &format!("{name}.conv{number}"),
            widths,
            conv.kernel,
            conv.stride,
            conv.groups,
        ));
        main.push(builder.norm(&format!("{name}.bn{number}"), conv.outputs));
        *channels = conv.outputs;
    }
    let mut shortcut = Vec::new();
    if stride != 1 || inputs != *channels {
        shortcut.push(builder.conv(
            &format!("{name}.downsample.0"),
            [inputs, *channels],
            1,
            stride,
        ));
        shortcut.push(builder.norm(&format!("{name}.downsample.1"), *channels));
    }
    Layer::Sum(vec![main, shortcut])
}
