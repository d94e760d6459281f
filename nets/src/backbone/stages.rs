//! Runs a backbone's stages, by the fastest path that the device has.

use std::cell::OnceCell;

use burn::module::Module;
use burn::tensor::{Device, Tensor};

use super::frozen::Program;
use super::layer::{self, Layer, Shape};
use super::training::{self, TO_CHANNELS_FIRST, TO_CHANNELS_LAST};
use crate::{Frozen, Net, Random, Rows};

/// Consecutive stages, or none. The fourth ends by pooling, so it gives the features that heads read.
#[derive(Module, Debug)]
pub struct Stages {
    pub(super) stages: Vec<Stage>,
}

#[derive(Module, Debug)]
pub(super) struct Stage {
    /// Of its input.
    pub(super) channels: usize,
    pub(super) layers: Vec<Layer>,
}

impl Stages {
    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// `run` gets the maps that the rows hold, channel after channel.
    fn on_maps(&self, rows: Tensor<2>, run: impl FnOnce(Tensor<4>) -> Tensor<4>) -> Tensor<2> {
        let Some(Shape { side, channels }) = self.input_shape(&rows) else {
            return rows;
        };
        let images = rows.dims()[0];
        run(rows.reshape([images, channels, side, side])).flatten(1, 3)
    }

    fn input_shape(&self, rows: &Tensor<2>) -> Option<Shape> {
        let channels = self.stages.first()?.channels;
        let side = (rows.dims()[1] / channels).isqrt();
        Some(Shape { side, channels })
    }

    /// By Burn's own operations, which the other paths are tested against.
    fn plain(&self, rows: Tensor<2>) -> Tensor<2> {
        let run = |maps, stage: &Stage| layer::run(&stage.layers, maps);
        self.on_maps(rows, |maps| self.stages.iter().fold(maps, run))
    }

    fn folded(&self) -> Vec<Layer> {
        layer::folded(self.stages.iter().flat_map(|stage| &stage.layers))
    }
}

impl Net for Stages {
    fn forward(&self, rows: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        let device = rows.device();
        if !device.is_autodiff() || device != Device::flex() {
            return self.plain(rows);
        }
        self.on_maps(rows, |maps| {
            let run = |maps, stage: &Stage| training::run(&stage.layers, maps);
            let maps = self.stages.iter().fold(maps.permute(TO_CHANNELS_LAST), run);
            maps.permute(TO_CHANNELS_FIRST)
        })
    }

    /// Its rows must always be of one size.
    fn frozen(&self, device: &Device) -> Frozen {
        let (stages, is_cpu) = (self.clone(), *device == Device::flex());
        // The first rows tell the size of the maps, which decides how weights are packed.
        let (program, folded) = (OnceCell::new(), OnceCell::new());
        Frozen::new(device, move |rows| {
            let compile = || Program::compile(&stages.folded(), stages.input_shape(&rows)?);
            match is_cpu.then(|| program.get_or_init(compile)) {
                Some(Some(program)) => program.run(&Rows::read(rows)).into_tensor(&Device::flex()),
                _ => stages.on_maps(rows, |maps| {
                    layer::run(folded.get_or_init(|| stages.folded()), maps)
                }),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use burn::module::{ModuleMapper, ModuleVisitor, Param};
    use burn::tensor::Gradients;
    use candor_bundle::architecture::Backbone::*;
    use candor_bundle::architecture::Stem;

    use super::*;
    use crate::weights::save_exactly;
    use crate::{Network, Weights};

    /// Moves every norm's numbers off their neutral start, or folding would have nothing to do.
    struct Unsettle<'a>(&'a mut Random);

    impl ModuleMapper for Unsettle<'_> {
        fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
            parameter.map(|values| match D {
                1 => values.clone() + self.0.parameter(values.dims(), 16, &values.device()).val(),
                _ => values,
            })
        }
    }

    /// Each parameter's gradient, and each running statistic.
    struct Collect(Gradients, Vec<Tensor<1>>);

    impl ModuleVisitor for Collect {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            let values = parameter.val();
            let found = values
                .is_require_grad()
                .then(|| values.grad(&self.0))
                .flatten();
            let found = found.map_or_else(|| values.into_data(), Tensor::into_data);
            self.1
                .push(Tensor::<D>::from_data(found, &Device::flex()).flatten(0, D - 1));
        }
    }

    /// The length of their difference, relative to that of the second.
    fn distance<const D: usize>(found: Tensor<D>, expected: Tensor<D>) -> f32 {
        let length = |of: Tensor<D>| of.square().sum().sqrt().into_scalar::<f32>();
        length(found - expected.clone()) / length(expected)
    }

    fn cases() -> impl Iterator<Item = (String, Stages, Rows)> {
        // Odd sides leave tiles and windows hanging over the edge.
        let cases = [
            (Resnet18, Stem::Imagenet, 75),
            (Resnet18, Stem::Small, 21),
            (Resnet50, Stem::Imagenet, 45),
            (Resnext50, Stem::Imagenet, 45),
            (Densenet121, Stem::Imagenet, 67),
            (Googlenet, Stem::Imagenet, 67),
        ];
        cases.into_iter().map(|(backbone, stem, side)| {
            let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
            let network = Network::untrained(backbone, stem, 2, random, device);
            let stages = network.valid().body().clone().map(&mut Unsettle(random));
            let mut image =
                |_| Vec::from_iter((0..3 * side * side).map(|_| random.uniform() as f32 - 0.5));
            (
                format!("{backbone}, {side} px"),
                stages,
                (0..3).map(&mut image).collect(),
            )
        })
    }

    #[test]
    fn frozen_stages_give_what_burns_own_operations_do() {
        let device = &Device::flex();
        for (name, stages, rows) in cases() {
            let found = stages
                .frozen(device)
                .apply(rows.clone())
                .into_tensor(device);
            let distance = distance(found, stages.plain(rows.into_tensor(device)));
            assert!(distance < 1e-5, "{name}: {distance}");
        }
    }

    /// A step's gradients, running statistics and output, on a copy of the stages.
    fn step(
        stages: &Stages,
        rows: &Rows,
        run: fn(&Stages, Tensor<2>) -> Tensor<2>,
    ) -> Vec<Tensor<1>> {
        let own = stages.copy_with(save_exactly(stages)).unwrap().train();
        let output = run(&own, rows.clone().into_tensor(&Device::flex().autodiff()));
        let mut found = Collect(output.clone().square().sum().backward(), Vec::new());
        // This takes in the running statistics' updates.
        own.valid();
        own.visit(&mut found);
        found.1.push(output.inner().flatten(0, 1));
        found.1
    }

    #[test]
    fn training_gives_burns_own_outputs_gradients_and_statistics() {
        for (name, stages, mut rows) in cases() {
            for (number, stage) in stages.stages.into_iter().enumerate() {
                let stages = Stages {
                    stages: vec![stage],
                };
                let attempt = |seed| {
                    let mut random = Random::new(seed, "test");
                    let mut shake = |row: &[f32]| {
                        Vec::from_iter(
                            row.iter()
                                .map(|value| value * (0.5 + random.uniform() as f32)),
                        )
                    };
                    let rows = rows.iter().map(&mut shake).collect();
                    let ours = step(&stages, &rows, |stages, rows| stages.forward(rows, None));
                    let burns = step(&stages, &rows, Stages::plain);
                    let [our_output, burns_output] =
                        [&ours, &burns].map(|all| all[all.len() - 1].clone());
                    let of_outputs = distance(our_output, burns_output);
                    let of_all = distance(Tensor::cat(ours, 0), Tensor::cat(burns, 0));
                    assert!(
                        of_outputs < 1e-4 && of_all < 0.1,
                        "{name}, stage {number}: {of_outputs}, {of_all}"
                    );
                    of_all
                };
                // Now and then rounding flips a ReLU, which moves the gradients a little, but not the outputs.
                let agrees = (0..12).map(attempt).any(|distance| distance < 1e-3);
                assert!(agrees, "{name}, stage {number}");
                rows = stages.apply(rows, &Device::flex());
            }
        }
    }
}
