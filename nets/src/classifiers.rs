//! All of a model's networks that read features: the members' classifiers, the novelty score and the optional parts.

use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::{Architecture, Heads, Member};
use candor_bundle::files::BundleFiles;
use candor_bundle::integrity::BundleError;
use candor_bundle::method::Metamodel;
use candor_bundle::outputs::Outputs;
use candor_calibration::probability::Logits;
use candor_onnx::Value;

use crate::graph::{OutputValues, linear};
use crate::weight_files::{WeightFiles, read};
use crate::{
    DropoutHead, Head, InferenceError, MetamodelNet, MetamodelShape, Net, Novelty, Precision,
    Random, Refusal, Rows, Weights, WeightsError,
};

/// The networks that follow the encoders. An optional part that the model lacks is empty.
pub struct Classifiers {
    /// Each member's linear layer.
    pub members: Vec<Linear>,
    /// The first member's. One of the second paper's later members has none, where it runs alone.
    pub novelty: Option<Novelty>,
    pub refusal: Option<Refusal>,
    pub heads: Vec<Head>,
    /// In the order of `Metamodel::ALL`.
    pub metamodels: Vec<MetamodelNet>,
    pub dropout_head: Option<DropoutHead>,
}

impl Classifiers {
    /// Reads those that `architecture` describes. `widths` holds the number of features of each of its encoders.
    pub(crate) fn load(
        architecture: &Architecture,
        widths: &[usize],
        classes: usize,
        files: &BundleFiles,
        device: &Device,
    ) -> Result<Self, BundleError> {
        let (features, random) = (widths[0], &mut Random::new(0, "blank"));
        let member = |member: &Member| {
            let blank = LinearConfig::new(widths[member.encoder], classes).init(device);
            read(files, &member.classifier, |weights| blank.load(weights))
        };
        let novelty = (architecture.members[0].novelty.as_ref()).map(|place| {
            read(files, place, |weights| {
                Novelty::blank(features, classes, device).load(weights)
            })
        });
        let mut all = Self {
            members: architecture
                .members
                .iter()
                .map(member)
                .collect::<Result<_, _>>()?,
            novelty: novelty.transpose()?,
            refusal: None,
            heads: Vec::new(),
            metamodels: Vec::new(),
            dropout_head: None,
        };
        if let Some(place) = &architecture.members[0].refusal {
            let blank = Refusal::new(features, random, device);
            all.refusal = Some(read(files, place, |weights| blank.load(weights))?);
        }
        if let Some(Heads {
            count,
            hidden,
            weights,
            ..
        }) = &architecture.heads
        {
            all.heads = read(files, weights, |weights| {
                let widths = [&[features], &hidden[..], &[classes]].concat();
                let layers = widths
                    .windows(2)
                    .map(|pair| pair[0] as u64 * pair[1] as u64);
                check_room(&weights, *count as u64 * layers.sum::<u64>())?;
                vec![Head::new([features, classes], hidden, 0.0, random, device); *count]
                    .load(weights)
            })?;
        }
        if let Some(part) = &architecture.metamodels {
            let heads = all.heads.len();
            all.metamodels = read(files, &part.weights, |weights| {
                check_room(
                    &weights,
                    (heads * classes) as u64 * (classes + part.width) as u64,
                )?;
                let shape = MetamodelShape {
                    heads,
                    classes,
                    width: part.width,
                    shortcut: part.shortcut,
                };
                let blank = |kind| MetamodelNet::new(kind, shape, random, device);
                Vec::from(Metamodel::ALL.map(blank)).load(weights)
            })?;
        }
        if let Some(part) = &architecture.dropout_head {
            let head = Head::new([features, classes], &[], 0.0, random, device);
            let blank = DropoutHead::new(head, [part.passes, features], 0.0, random, device);
            all.dropout_head = Some(read(files, &part.weights, |weights| blank.load(weights))?);
        }
        Ok(all)
    }

    /// Adds their weights at the places that `architecture` names.
    pub fn save(
        &self,
        architecture: &Architecture,
        files: &mut WeightFiles,
    ) -> Result<(), WeightsError> {
        let precision = Precision::F16;
        for (member, classifier) in architecture.members.iter().zip(&self.members) {
            files.add(&member.classifier, classifier.save(precision)?);
        }
        if let (Some(place), Some(novelty)) = (&architecture.members[0].novelty, &self.novelty) {
            files.add(place, novelty.save(precision)?);
        }
        if let (Some(place), Some(refusal)) = (&architecture.members[0].refusal, &self.refusal) {
            files.add(place, refusal.save(precision)?);
        }
        if let Some(part) = &architecture.heads {
            files.add(&part.weights, self.heads.save(precision)?);
        }
        if let Some(part) = &architecture.metamodels {
            files.add(&part.weights, self.metamodels.save(precision)?);
        }
        if let Some((part, head)) = architecture
            .dropout_head
            .as_ref()
            .zip(self.dropout_head.as_ref())
        {
            files.add(&part.weights, head.save(precision)?);
        }
        Ok(())
    }

    /// Each image's outputs. `features` holds what each member's encoder gave for the same images.
    pub async fn outputs(
        &self,
        features: Vec<Rows>,
        device: &Device,
    ) -> Result<Vec<Outputs>, InferenceError> {
        let features = features.into_iter().map(|rows| rows.into_tensor(device));
        self.outputs_of_tensors(features.collect()).await
    }

    pub(crate) async fn outputs_of_tensors(
        &self,
        features: Vec<Tensor<2>>,
    ) -> Result<Vec<Outputs>, InferenceError> {
        let first = features[0].clone();
        let mut all = vec![match &self.novelty {
            Some(novelty) => novelty.forward(first.clone(), None),
            None => first.clone().narrow(1, 0, 1).zeros_like(),
        }];
        if let Some(refusal) = &self.refusal {
            all[0] = all[0].clone() + refusal.penalty(first.clone());
        }
        all.extend(
            self.members
                .iter()
                .zip(features)
                .map(|(member, own)| member.forward(own)),
        );
        if !self.heads.is_empty() {
            let heads = self.heads.forward(first.clone(), None);
            all.push(heads.clone());
            all.extend(
                self.metamodels
                    .iter()
                    .map(|net| net.forward(heads.clone(), None)),
            );
        }
        all.extend(
            self.dropout_head
                .iter()
                .map(|head| head.forward(first.clone(), None)),
        );
        // One tensor, because each read from a GPU is a round trip.
        Rows::read_async(Tensor::cat(all, 1))
            .await?
            .iter()
            .map(|row| self.split(row))
            .collect()
    }

    /// The twin of [`Self::outputs`].
    pub(crate) fn graph(&self, features: &[Value]) -> OutputValues {
        let first = &features[0];
        let novelty = (self.novelty.as_ref())
            .map_or(first.narrow(1, 0, 1) * 0.0, |novelty| novelty.graph(first));
        let heads = Vec::from_iter(self.heads.iter().map(|head| head.graph(first)));
        OutputValues {
            members: self
                .members
                .iter()
                .zip(features)
                .map(|(member, own)| linear(member, own))
                .collect(),
            novelty: self
                .refusal
                .iter()
                .fold(novelty, |sum, refusal| sum + refusal.graph(first)),
            metamodels: self
                .metamodels
                .iter()
                .map(|net| net.graph(&Value::concat(&heads, 1)))
                .collect(),
            heads,
            mc_dropout: self.dropout_head.as_ref().map(|head| head.graph(first)),
        }
    }

    /// Undoes the joining in `outputs_of_tensors`, for one image.
    fn split(&self, row: &[f32]) -> Result<Outputs, InferenceError> {
        let (novelty, logits) = row.split_at(1);
        let novelty = Logits::try_from(novelty.to_vec())?.values()[0];
        let classes = self.members[0].weight.lazy_shape()[1];
        let networks = logits
            .chunks(classes)
            .map(|one| Logits::try_from(one.to_vec()));
        let mut networks = networks.collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut outputs = Outputs::new(networks.next().expect("there is a first member"), novelty);
        let mut take = |count: usize| Vec::from_iter(networks.by_ref().take(count));
        outputs.later_members = take(self.members.len() - 1);
        outputs.heads = take(self.heads.len());
        outputs.metamodels = take(self.metamodels.len());
        outputs.mc_dropout = networks.next();
        Ok(outputs)
    }
}

/// Checks that a file can hold so many weights before any is built, or a small manifest could ask for all of the memory.
fn check_room(file: &[u8], weights: u64) -> Result<(), WeightsError> {
    (2 * weights <= file.len() as u64)
        .then_some(())
        .ok_or_else(|| WeightsError::Mismatch("there are too few".to_owned()))
}
