//! Trains the networks that read one member's features, runs them all, and stores them.

use anyhow::Result;
use candor_bundle::architecture::Architecture;
use candor_bundle::files::BundleFiles;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Classifiers, Device, Model, WeightFiles, Weights};
use futures::executor::block_on;

use crate::base::{Base, Depths};
use crate::batch_source::{BatchSource, FrozenLayers, in_batches};
use crate::cascade::{LaterMember, TrainingSet, train_later_members};
use crate::fitting::{Fitter, device_for};
use crate::heads::{train_dropout_head, train_heads};
use crate::metamodels::train_metamodels;
use crate::refusal::train_refusal;
use crate::settings::{EnsembleSettings, Sharing};

/// One member, with every network that reads its layers.
pub(crate) struct Ensemble {
    pub(crate) base: Base,
    pub(crate) architecture: Architecture,
    later_members: Vec<LaterMember>,
    sharing: Sharing,
    classifiers: Classifiers,
}

impl Ensemble {
    pub(crate) fn train(
        fitter: &Fitter,
        settings: &EnsembleSettings,
        base: Base,
        preprocessing: Preprocessing,
        anything_else: Option<&BatchSource>,
    ) -> Result<Self> {
        let mut architecture = Architecture::new(base.encoder.kind(), preprocessing);
        let mut classifiers = Classifiers {
            members: vec![base.fitted.network.last_layer()],
            novelty: Some(base.novelty(fitter)?),
            refusal: None,
            heads: Vec::new(),
            metamodels: Vec::new(),
            dropout_head: None,
        };
        if let Some(others) = anything_else {
            architecture.add_refusal();
            classifiers.refusal = Some(train_refusal(fitter, &base, others)?);
        }
        // `reload` brings them all to one device.
        let of_heads = &Fitter {
            device: device_for(base.encoder.features() * fitter.classes, &fitter.device),
            ..fitter.clone()
        };
        if let Some(heads) = &settings.heads {
            let fitter = &Fitter {
                // A run's own seed has 32 bits, so no two pairs of seeds give the same sum.
                seed: fitter.seed + (u64::from(heads.seed) << 32),
                ..of_heads.clone()
            };
            architecture.add_heads(heads.count, heads.hidden.clone());
            classifiers.heads = train_heads(fitter, heads, &base)?;
            if let Some(metamodels) = &heads.metamodels {
                let shape;
                (shape, classifiers.metamodels) =
                    train_metamodels(fitter, metamodels, &base, &classifiers.heads)?;
                architecture.add_metamodels(shape.width, shape.shortcut);
            }
        }
        let later_members = train_later_members(fitter, &settings.cascade, &base)?;
        for member in &later_members {
            architecture.add_member(base.shared_stages(settings.cascade.sharing));
            classifiers.members.push(member.fitted.network.last_layer());
        }
        if let Some(head) = &settings.dropout_head {
            architecture.add_dropout_head(head.passes);
            classifiers.dropout_head = Some(train_dropout_head(of_heads, head, &base)?);
        }
        Ok(Self {
            base,
            architecture,
            later_members,
            sharing: settings.cascade.sharing,
            classifiers,
        })
    }

    /// Adds its weights, apart from those of its first encoder.
    pub(crate) fn save(&self, fitter: &Fitter, files: &mut WeightFiles) -> Result<()> {
        for (encoder, member) in self.architecture.encoders[1..]
            .iter()
            .zip(&self.later_members)
        {
            files.add(
                &encoder.weights,
                member.fitted.network.body().save(fitter.precision)?,
            );
        }
        Ok(self.classifiers.save(&self.architecture, files)?)
    }

    /// Reads its weights back, so that all later outputs come from the bytes that the bundle holds. Gives the reference output.
    pub(crate) fn reload(&mut self, fitter: &Fitter, files: &BundleFiles) -> Result<Outputs> {
        let load = |device| Model::load(&self.architecture, fitter.classes, files, device);
        // Always from the CPU, so that the page checks its GPU against something else.
        let cpu = Device::flex();
        let on_cpu = load(&cpu)?;
        let reference_output = block_on(on_cpu.reference_output())?;
        let model = if fitter.device == cpu {
            on_cpu
        } else {
            load(&fitter.device)?
        };
        self.classifiers = model.into_classifiers();
        Ok(reference_output)
    }

    /// Every network's output for each image of a split.
    pub(crate) fn outputs(
        &self,
        fitter: &Fitter,
        task: &str,
        split: &Depths,
    ) -> Result<Vec<Outputs>> {
        let mut features = vec![split.features.clone()];
        for member in &self.later_members {
            let own_stages = FrozenLayers::of(member.fitted.network.body(), &fitter.device)?;
            features.push(split.for_member(self.sharing).through(&own_stages));
        }
        in_batches(fitter.hooks, task, split.features.labels().len(), |batch| {
            let rows = features.iter().map(|source| source.rows(batch, None));
            let outputs = self
                .classifiers
                .outputs(rows.collect::<Result<_>>()?, &fitter.device);
            Ok(block_on(outputs)?)
        })
    }

    /// What each member was trained on.
    pub(crate) fn training_sets(&self) -> Vec<TrainingSet> {
        let later = self.later_members.iter().map(|member| member.training_set);
        let first = TrainingSet::whole(self.base.train.features.labels());
        [first].into_iter().chain(later).collect()
    }

    /// How many parameters `method` uses, with those of the encoder and without those of any calibrator.
    pub(crate) fn parameters(&self, method: Method) -> usize {
        let (encoder, base, networks) = (
            self.base.encoder.parameters(),
            self.base.parameters(),
            &self.classifiers,
        );
        let (heads, later) = (&networks.heads, &self.later_members);
        match method {
            Method::Head(number) => encoder + heads[number.get() - 1].parameters(),
            Method::Average | Method::Vote => encoder + heads.parameters(),
            Method::Metamodel(kind) => {
                encoder + heads.parameters() + networks.metamodels[kind as usize].parameters()
            }
            Method::Cascade => {
                base + later
                    .iter()
                    .map(|member| member.fitted.network.parameters())
                    .sum::<usize>()
            }
            Method::McDropout => {
                encoder
                    + networks
                        .dropout_head
                        .as_ref()
                        .map_or(0, |part| part.head.parameters())
            }
            _ => base,
        }
    }
}
