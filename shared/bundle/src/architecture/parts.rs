//! Which of a model's networks to load and run, and in how many steps.

use super::Architecture;
use crate::method::Method;

/// Which of a model's parts to load and run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    pub heads: bool,
    pub metamodels: bool,
    pub dropout_head: bool,
    pub members: Asked,
}

/// Which members may be asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Asked {
    #[default]
    First,
    All,
    /// The independent member at this position, and no other network.
    Only(usize),
}

impl Parts {
    /// Every part that the model has.
    pub const ALL: Self = Self {
        heads: true,
        metamodels: true,
        dropout_head: true,
        members: Asked::All,
    };
    /// The first member, with all that reads its features.
    pub const FIRST_MEMBER: Self = Self {
        members: Asked::First,
        ..Self::ALL
    };

    /// The parts that `method` needs.
    pub fn of(method: Method) -> Self {
        let metamodels = matches!(method, Method::Metamodel(_));
        Self {
            heads: metamodels || matches!(method, Method::Head(_) | Method::Average | Method::Vote),
            metamodels,
            dropout_head: method == Method::McDropout,
            members: match method {
                Method::Cascade => Asked::All,
                Method::Member(number) => Asked::Only(number.get() - 1),
                _ => Asked::First,
            },
        }
    }
}

impl Architecture {
    /// The same model with only these of its parts.
    pub fn with_only(&self, parts: Parts) -> Self {
        let mut only = self.clone();
        only.heads.take_if(|_| !parts.heads);
        only.metamodels.take_if(|_| !parts.metamodels);
        only.dropout_head.take_if(|_| !parts.dropout_head);
        match parts.members {
            Asked::All => only,
            Asked::First => only.keeping(0),
            Asked::Only(position) => self.alone(position),
        }
    }

    /// A model of the member at this position and nothing else. That member must have a whole encoder of its own.
    pub fn alone(&self, position: usize) -> Self {
        let mut alone = self.clone().keeping(position);
        (alone.heads, alone.metamodels, alone.dropout_head) = (None, None, None);
        alone
    }

    /// The models to run one after another. Members that read the first one's layers run in its step, where they cost least.
    pub fn steps(&self) -> Vec<Self> {
        if self.shares_layers() {
            return vec![self.clone()];
        }
        let later = (1..self.members.len()).map(|position| self.alone(position));
        [self.with_only(Parts::FIRST_MEMBER)]
            .into_iter()
            .chain(later)
            .collect()
    }

    /// Whether a later member's encoder has weights in a file that the first member does not need.
    pub fn has_second_download(&self) -> bool {
        let first = &self.encoders[0].weights.file;
        self.has_independent_members()
            && self
                .encoders
                .iter()
                .any(|encoder| encoder.weights.file != *first)
    }

    fn keeping(mut self, position: usize) -> Self {
        let mut member = self.members.swap_remove(position);
        self.encoders = vec![
            self.encoders
                .swap_remove(std::mem::take(&mut member.encoder)),
        ];
        self.members = vec![member];
        self
    }
}
