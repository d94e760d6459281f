//! The frozen encoders of the independent members, and the features that every member reads.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use candor_images::preprocessing::Preprocessing;
use candor_nets::Encoder;

use crate::base::{Depths, entry, rounded};
use crate::batch_source::{BatchSource, FrozenLayers, Images};
use crate::fitting::Fitter;
use crate::settings::IndependentSettings;

/// One split, as each member reads it.
#[derive(Clone)]
pub(crate) struct Features {
    pub(crate) first: Depths,
    pub(crate) independent: Vec<BatchSource>,
}

/// An independent member's encoder, rounded as a bundle will hold it.
pub(crate) struct IndependentEncoder {
    pub(crate) encoder: Rc<dyn Encoder>,
    pub(crate) preprocessing: Preprocessing,
    /// The position of an earlier member that has the same weights.
    pub(crate) twin: Option<usize>,
    layers: FrozenLayers,
}

/// Those of all the independent members, in order. A model may have none.
#[derive(Default)]
pub(crate) struct IndependentEncoders(pub(crate) Vec<IndependentEncoder>);

impl IndependentEncoders {
    /// `first` is the first member's encoder, as it will be stored.
    pub(crate) fn new(
        fitter: &Fitter,
        settings: &IndependentSettings,
        first: &dyn Encoder,
    ) -> Result<Self> {
        let mut all = Vec::<IndependentEncoder>::new();
        for &(ref encoder, preprocessing) in &settings.members {
            let encoder = rounded(fitter, &**encoder)?;
            let (weights, mut twin) = (encoder.save(fitter.precision)?, None);
            let earlier = [first]
                .into_iter()
                .chain(all.iter().map(|member| &*member.encoder));
            for (position, earlier) in earlier.enumerate() {
                if earlier.kind() == encoder.kind() && earlier.save(fitter.precision)? == weights {
                    twin.get_or_insert(position);
                }
            }
            all.push(IndependentEncoder {
                layers: FrozenLayers::of_encoder(&*encoder, &fitter.device)?,
                encoder,
                preprocessing,
                twin,
            });
        }
        Ok(Self(all))
    }

    /// Adds what each of them makes of a split to what the `first` member has.
    pub(crate) fn encode(
        &self,
        fitter: &Fitter,
        split: &str,
        images: &Arc<dyn Images>,
        first: Depths,
    ) -> Result<Features> {
        let encode = |(position, member): (usize, &IndependentEncoder)| {
            let pixels = BatchSource::of_images(images, member.preprocessing, &[]);
            (pixels.through(&member.layers)).stored(fitter.hooks, &entry(position), split)
        };
        let independent = (1..).zip(&self.0).map(encode).collect::<Result<_>>()?;
        Ok(Features { first, independent })
    }
}
