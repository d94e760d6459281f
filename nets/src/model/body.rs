//! One of a model's encoders, or the last stages of one that shares its first with others.

use std::cell::OnceCell;
use std::rc::Rc;

use burn::tensor::Device;

use crate::{Encoder, Frozen, Net, Stages};

pub(super) enum Layers {
    /// It reads pictures.
    Whole(Rc<dyn Encoder>),
    /// They read what the shared stages give.
    Last(Stages),
}

pub(super) struct Body {
    pub(super) layers: Layers,
    pub(super) features: usize,
    pub(super) frozen: Frozen,
    /// It holds the weights a second time, so it waits until a heat map is asked for.
    unpooled: OnceCell<Frozen>,
}

impl Body {
    pub(super) fn whole(encoder: Rc<dyn Encoder>, device: &Device) -> Rc<Self> {
        Rc::new(Self {
            features: encoder.features(),
            frozen: encoder.frozen(device),
            layers: Layers::Whole(encoder),
            unpooled: OnceCell::new(),
        })
    }

    pub(super) fn last(stages: Stages, features: usize, device: &Device) -> Rc<Self> {
        Rc::new(Self {
            features,
            frozen: stages.frozen(device),
            layers: Layers::Last(stages),
            unpooled: OnceCell::new(),
        })
    }

    pub(super) fn unpooled(&self, device: &Device) -> &Frozen {
        self.unpooled.get_or_init(|| match &self.layers {
            Layers::Whole(encoder) => encoder.unpooled(device),
            Layers::Last(stages) => stages.unpooled().frozen(device),
        })
    }
}
