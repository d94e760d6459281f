//! Makes layers by their torchvision names, with a file's weights, random ones, or none yet.

use burn::module::{Param, RunningState};
use burn::nn::conv::Conv2dConfig;
use burn::nn::{BatchNormConfig, Linear, LinearConfig, PaddingConfig2d};
use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::Stem;

use super::layer::Layer;
use crate::Random;
use crate::torch_file::TorchFile;

pub(super) const STEM_CHANNELS: usize = 64;

pub(super) struct Builder<'a, 'file> {
    file: Option<&'a mut TorchFile<'file>>,
    random: Option<&'a mut Random>,
    classes: usize,
    device: &'a Device,
    /// The epsilon of the batch norms that are built next.
    pub(super) epsilon: f64,
    pub(super) has_new_stem: bool,
}

impl<'a, 'file> Builder<'a, 'file> {
    pub(super) fn new(
        file: Option<&'a mut TorchFile<'file>>,
        random: Option<&'a mut Random>,
        classes: usize,
        device: &'a Device,
    ) -> Self {
        Self {
            file,
            random,
            classes,
            device,
            epsilon: 1e-5,
            has_new_stem: false,
        }
    }

    /// The first convolution. A file that has the other stem cannot supply it.
    pub(super) fn stem(&mut self, name: &str, stem: Stem) -> Layer {
        let ((kernel, stride), other) = match stem {
            Stem::Imagenet => ((7, 2), 3),
            Stem::Small => ((3, 1), 7),
        };
        let shape = [STEM_CHANNELS, 3, other, other];
        let set_aside = self
            .file
            .take_if(|file| file.has(&format!("{name}.weight"), &shape));
        let layer = self.conv(name, [3, STEM_CHANNELS], kernel, stride);
        if let Some(file) = set_aside {
            self.has_new_stem = true;
            self.file = Some(file);
            self.ignore(name);
        }
        layer
    }

    pub(super) fn conv(
        &mut self,
        name: &str,
        channels: [usize; 2],
        kernel: usize,
        stride: usize,
    ) -> Layer {
        self.grouped_conv(name, channels, kernel, stride, 1)
    }

    /// It is square, has no bias, and is padded to keep the size at stride 1.
    pub(super) fn grouped_conv(
        &mut self,
        name: &str,
        channels: [usize; 2],
        kernel: usize,
        stride: usize,
        groups: usize,
    ) -> Layer {
        let margin = kernel / 2;
        let mut layer = Conv2dConfig::new(channels, [kernel, kernel])
            .with_stride([stride, stride])
            .with_groups(groups)
            .with_padding(PaddingConfig2d::Explicit(margin, margin, margin, margin))
            .with_bias(false)
            .init(self.device);
        let shape = [channels[1], channels[0] / groups, kernel, kernel];
        if let Some(weight) = self.stored(name, "weight", shape) {
            layer.weight = Param::from_tensor(weight);
        } else if let Some(random) = &mut self.random {
            layer.weight = random.parameter(shape, shape[1..].iter().product(), self.device);
        }
        Layer::Conv(layer)
    }

    pub(super) fn norm(&mut self, name: &str, channels: usize) -> Layer {
        let mut layer = BatchNormConfig::new(channels)
            .with_epsilon(self.epsilon)
            .init(self.device);
        let parts = ["weight", "bias", "running_mean", "running_var"]
            .map(|part| self.stored(name, part, [channels]));
        if let [Some(gamma), Some(beta), Some(mean), Some(variance)] = parts {
            (layer.gamma, layer.beta) = (Param::from_tensor(gamma), Param::from_tensor(beta));
            (layer.running_mean, layer.running_var) =
                (RunningState::new(mean), RunningState::new(variance));
        }
        Layer::Norm(layer)
    }

    pub(super) fn classifier(&mut self, name: &str, features: usize) -> Linear {
        let classes = self.classes;
        let weight = self.stored(name, "weight", [classes, features]);
        match (
            weight,
            self.stored(name, "bias", [classes]),
            &mut self.random,
        ) {
            (Some(weight), Some(bias), _) => Linear {
                weight: Param::from_tensor(weight.transpose()),
                bias: Some(Param::from_tensor(bias)),
            },
            (_, _, Some(random)) => random.linear(features, classes, self.device),
            _ => LinearConfig::new(features, classes).init(self.device),
        }
    }

    /// Lets the file hold a layer that this network does without.
    pub(super) fn ignore(&mut self, name: &str) {
        if let Some(file) = &mut self.file {
            file.ignore(name);
        }
    }

    fn stored<const D: usize>(
        &mut self,
        name: &str,
        part: &str,
        shape: [usize; D],
    ) -> Option<Tensor<D>> {
        let data = self
            .file
            .as_mut()?
            .take(&format!("{name}.{part}"), &shape)?;
        Some(Tensor::from_data(data, self.device))
    }
}
