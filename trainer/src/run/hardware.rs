//! What a run trains on: the CPU, or a GPU that has shown that it agrees with the CPU.

use std::rc::Rc;

use anyhow::{Result, bail};
use candor_nets::gpu::{Agreement, Gpu, Trial, Workload};
use candor_nets::{Device, Encoder};

use crate::data::Scale;
use crate::recipe::Recipe;

pub(crate) enum Hardware {
    Cpu,
    /// The CPU takes over if it fails its check.
    Preferred(Gpu),
    /// The user has asked for it, perhaps for a run that would take the CPU days.
    Required(Gpu),
}

impl Hardware {
    /// The device to train this recipe on. `encoder` gives its first member's.
    pub(crate) fn checked(
        &self,
        recipe: &Recipe,
        scale: &Scale,
        encoder: impl FnOnce() -> Result<Rc<dyn Encoder>>,
    ) -> Result<Device> {
        let (Self::Preferred(gpu) | Self::Required(gpu)) = self else {
            return Ok(Device::flex());
        };
        eprintln!(
            "Checking {} against the CPU. It compiles and times its kernels first, which can take minutes.",
            gpu.name
        );
        let fit = recipe.base.fit_settings();
        let epoch = scale.visits * fit.passes(scale.visits);
        let workload = Workload {
            side: recipe.first_size(scale.input_size),
            frozen_stages: scale.frozen_stages(recipe),
            classes: scale.classes,
            batch_sizes: [fit.batch_size.min(epoch), (epoch - 1) % fit.batch_size + 1],
        };
        let agreement = Trial::new(&*encoder()?, workload)?.run(gpu)?;
        if let Some(distance) = agreement.given_up {
            eprintln!(
                "warning: in f16 its gradients differ from the CPU's by {distance:.1e} of their size, so it keeps to f32, which is slower"
            );
        }
        let differences = differences(&agreement);
        match (agreement.holds(), self) {
            (true, _) => {
                let arithmetic = match agreement.is_mixed {
                    true => "trains its convolutions in f16",
                    false => "computes in f32",
                };
                eprintln!("It agrees, and {arithmetic}: {differences}.");
                Ok(gpu.device.clone())
            }
            (false, Self::Required(_)) => bail!(
                "{} gives wrong results: {differences}. Update its driver, or use --device cpu",
                gpu.name
            ),
            (false, _) => {
                eprintln!("warning: it gives wrong results, so the CPU takes over: {differences}");
                Ok(Device::flex())
            }
        }
    }
}

fn differences(agreement: &Agreement) -> String {
    format!(
        "its outputs differ from the CPU's by {:.1e} of their size, and its gradients by {:.1e}",
        agreement.outputs, agreement.gradients
    )
}
