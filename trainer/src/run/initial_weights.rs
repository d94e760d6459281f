//! The weights that networks start from: random ones, a file that the user names, or a download.

use std::fs;

use anyhow::{Context, Result, anyhow, bail};
use candor_bundle::architecture::{Backbone, GENERAL, Stem};
use candor_nets::{Cnn, Device, Encoder, Network, Precision, Pretrained, Random, Weights};

use crate::io::download::Expected;
use crate::io::download::hub::HubModel;
use crate::io::user_file::read_bytes;
use crate::recipe::Recipe;

/// The largest backbone has 180 MB in f32.
const MAX_FILE_BYTES: u64 = 500_000_000;

pub(crate) struct InitialWeights {
    backbone: Backbone,
    stem: Stem,
    seed: u64,
    file: Option<Vec<u8>>,
}

impl InitialWeights {
    /// Checks that the weights exist or can be downloaded, without reading them.
    pub(crate) fn check_source(recipe: &Recipe) -> Result<()> {
        match recipe.base.weights.as_str() {
            "scratch" => Ok(()),
            "hub" => on_hub(recipe.base.backbone).map(drop),
            path => fs::metadata(path).map(drop).with_context(|| {
                format!("{path} (base.weights is \"hub\", \"scratch\" or a file)")
            }),
        }
    }

    /// Reads and checks the weights, so that a bad file is refused before any work.
    pub(crate) fn load(recipe: &Recipe) -> Result<Self> {
        Self::check_source(recipe)?;
        let base = &recipe.base;
        let mut start = Self {
            backbone: base.backbone,
            stem: base.stem,
            seed: recipe.seed.into(),
            file: None,
        };
        let source = base.weights.as_str();
        start.file = match source {
            "scratch" => None,
            "hub" => Some(from_hub(base.backbone).map_err(|cause| {
                anyhow!(
                    "{cause:#}\nFetch it on a computer that is online, and add this to the same command:\n  \
                     --weights model.safetensors"
                )
            })?),
            path => {
                Some(read_bytes(path.as_ref(), MAX_FILE_BYTES).with_context(|| path.to_owned())?)
            }
        };
        let built = start.build("a check", &Device::flex());
        let built =
            built.with_context(|| format!("{source} is not a PyTorch {}", base.backbone))?;
        if built.has_new_stem && base.frozen_stages.get() > 0 {
            eprintln!(
                "warning: the stem starts from random weights, and is frozen; to train it, use --set base.frozen_stages=0"
            );
        }
        Ok(start)
    }

    /// The general backbone's stages, as a run with all of them frozen would store them.
    pub(crate) fn general_stages() -> Result<Vec<u8>> {
        let (backbone, stem) = GENERAL;
        let start = Self {
            backbone,
            stem,
            seed: 0,
            file: Some(from_hub(backbone)?),
        };
        let encoder = start.cnn("the general backbone", &Device::flex())?;
        Ok(encoder.save(Precision::Int8)?)
    }

    /// The encoder that the network of this name starts from, rounded to f16.
    pub(crate) fn cnn(&self, name: &str, device: &Device) -> Result<Cnn> {
        Ok(Cnn::new(
            self.backbone,
            self.stem,
            self.build(name, device)?.network,
        ))
    }

    fn build(&self, name: &str, device: &Device) -> Result<Pretrained> {
        let random = &mut Random::new(self.seed, &format!("the first weights of {name}"));
        let Pretrained {
            network,
            has_new_stem,
        } = match &self.file {
            Some(bytes) => Network::pretrained(self.backbone, self.stem, bytes, random, device)?,
            None => Pretrained {
                network: Network::untrained(self.backbone, self.stem, 1, random, device),
                has_new_stem: true,
            },
        };
        Ok(Pretrained {
            network: network.rounded(Precision::F16)?,
            has_new_stem,
        })
    }
}

/// A backbone's ImageNet weights.
fn on_hub(backbone: Backbone) -> Result<HubModel> {
    let (name, revision, bytes, sha256) = match backbone {
        Backbone::Resnet18 => (
            "resnet18.a1_in1k",
            "491b427b45c94c7fb0e78b5474cc919aff584bbf",
            46_807_446,
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        ),
        Backbone::Resnet50 => (
            "resnet50.a1_in1k",
            "767268603ca0cb0bfe326fa87277f19c419566ef",
            102_469_840,
            "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        ),
        _ => bail!(
            "Candor downloads weights only for ResNet-18 and ResNet-50. For {backbone}, give --weights \
             a safetensors file of torchvision's or timm's weights, or train with --weights scratch"
        ),
    };
    Ok(HubModel {
        name,
        revision,
        expected: Expected { bytes, sha256 },
    })
}

fn from_hub(backbone: Backbone) -> Result<Vec<u8>> {
    on_hub(backbone)?.weights()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use candor_nets::{Net, Rows};

    use super::*;

    #[test]
    fn resnet_18s_logits_match_timm() -> Result<()> {
        logits_match_timm(
            Backbone::Resnet18,
            &candor_test_support::reference("timm-logits.json"),
            0.02895,
        )
    }

    #[test]
    #[ignore = "needs CANDOR_TEST_DATA"]
    fn on_real_data_resnet_50s_logits_match_timm() -> Result<()> {
        logits_match_timm(
            Backbone::Resnet50,
            &candor_test_support::real("timm-logits.json"),
            0.12540,
        )
    }

    /// `drift` is how far timm's own logits move when PyTorch rounds its weights to f16.
    fn logits_match_timm(backbone: Backbone, expected: &Path, drift: f32) -> Result<()> {
        let expected: serde_json::Value = serde_json::from_slice(&fs::read(expected)?)?;
        let value = |i: usize| {
            let [c, h, w] = [i / (96 * 96), i / 96 % 96, i % 96].map(|index| index as f64);
            ((0.11 * h + c).sin() * (0.07 * w * (c + 1.0)).cos()) as f32
        };
        let input = Rows::from_iter([Vec::from_iter((0..3 * 96 * 96).map(value))]);
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex());

        let model = format!("timm/{}", on_hub(backbone)?.name);
        let expected: Vec<f32> = serde_json::from_value(expected["logits"][model].clone())?;
        let network = Network::pretrained(
            backbone,
            Stem::Imagenet,
            &from_hub(backbone)?,
            random,
            device,
        )?
        .network;
        let worst = |network: &Network| {
            let logits = network.apply(input.clone(), device);
            let differences = Vec::from_iter(
                logits
                    .iter()
                    .flatten()
                    .zip(&expected)
                    .map(|(a, b)| (a - b).abs()),
            );
            assert_eq!(differences.len(), 1000);
            differences.into_iter().max_by(f32::total_cmp)
        };
        let (exact, rounded) = (worst(&network), worst(&network.rounded(Precision::F16)?));
        println!("{backbone}: off by {exact:?}, and by {rounded:?} in f16");
        assert!(exact.is_some_and(|worst| worst < 1e-3));
        assert!(rounded.is_some_and(|worst| (worst - drift).abs() < 1e-3));
        Ok(())
    }
}
