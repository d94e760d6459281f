//! Runs a backbone's stages, by the fastest path that the device has.

use std::cell::OnceCell;

use burn::module::Module;
use burn::tensor::{Device, Tensor};

use super::frozen::Program;
use super::layer::{self, Layer, Shape};
use super::training::{self, TO_CHANNELS_FIRST, TO_CHANNELS_LAST};
use crate::device::is_cpu;
use crate::{Frozen, Net, Random, Rows};

/// Consecutive stages, or none. The fourth ends by pooling, so it gives the features that heads read.
#[derive(Module, Debug)]
pub struct Stages {
    pub(super) stages: Vec<Stage>,
}

#[derive(Module, Debug)]
pub(super) struct Stage {
    /// Number of channels in its input.
    pub(super) channels: usize,
    pub(super) layers: Vec<Layer>,
}

impl Stages {
    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// The same stages without the pooling that ends the fourth.
    pub(crate) fn unpooled(&self) -> Self {
        let mut own = self.clone();
        if let Some(last) = own.stages.last_mut() {
            last.layers
                .pop_if(|layer| matches!(layer, Layer::GlobalPool(_)));
        }
        own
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
        if !device.is_autodiff() || !is_cpu(&device) {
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
        let (stages, is_packed) = (self.clone(), is_cpu(device));
        // The first rows tell the size of the maps, which decides how weights are packed.
        let (program, folded) = (OnceCell::new(), OnceCell::new());
        Frozen::new(device, move |rows| {
            let compile = || Program::compile(&stages.folded(), stages.input_shape(&rows)?);
            match is_packed.then(|| program.get_or_init(compile)) {
                Some(Some(program)) => program.run(&Rows::read(rows)).into_tensor(&Device::flex()),
                _ => stages.on_maps(rows, |maps| {
                    layer::run(folded.get_or_init(|| stages.folded()), maps)
                }),
            }
        })
    }
}

#[cfg(test)]
mod tests;
