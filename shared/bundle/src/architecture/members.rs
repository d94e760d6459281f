//! The members after the first, which are of one of two kinds.
//!
//! The second paper's are copies of some of the first member's layers, and are trained on hard images.
//! An **independent** member has an encoder and an input size of its own, a novelty score and calibrators.

use candor_images::preprocessing::Preprocessing;

use super::{Architecture, EncoderKind, EncoderSpec, Member, STAGES, Tensors};
use crate::method::Method;

impl Architecture {
    /// Adds a member that shares so many stages of the first member's CNN, or with [`STAGES`] its whole encoder.
    pub fn add_member(&mut self, shared_stages: usize) {
        self.add_member_in(&self.next_file(), "", shared_stages);
    }

    pub(crate) fn add_member_in(&mut self, file: &str, prefix: &str, shared_stages: usize) {
        let tensors = |name: &str| Tensors::new(file, &format!("{prefix}{name}."));
        let mut encoder = 0;
        if shared_stages != STAGES {
            encoder = self.encoders.len();
            self.encoders.push(EncoderSpec {
                shared_stages,
                weights: tensors("body"),
                ..self.encoders[0].clone()
            });
        }
        self.members.push(Member {
            encoder,
            classifier: tensors("classifier"),
            novelty: None,
            refusal: None,
            calibration: None,
            multiply_adds: None,
        });
    }

    /// Adds an independent member. `twin` is the position of an earlier member whose encoder has the same weights.
    pub fn add_independent_member(
        &mut self,
        kind: EncoderKind,
        preprocessing: Preprocessing,
        twin: Option<usize>,
    ) {
        let file = self.next_file();
        let tensors = |prefix| Tensors::new(&file, prefix);
        let weights = twin.map_or(tensors("body."), |twin| {
            self.encoder_of(twin).weights.clone()
        });
        self.members.push(Member {
            encoder: self.encoders.len(),
            classifier: tensors("classifier."),
            novelty: Some(tensors("novelty.")),
            refusal: (self.members[0].refusal.as_ref()).map(|_| tensors("refusal.")),
            calibration: None,
            multiply_adds: None,
        });
        self.encoders.push(EncoderSpec {
            kind,
            preprocessing,
            shared_stages: 0,
            weights,
        });
    }

    /// Whether it has later members that can each answer alone.
    pub fn has_independent_members(&self) -> bool {
        (self.members.get(1)).is_some_and(|member| member.novelty.is_some())
    }

    /// The method of its last member that can answer alone.
    pub fn last_member_alone(&self) -> Method {
        Method::of_member(match self.has_independent_members() {
            true => self.members.len() - 1,
            false => 0,
        })
    }

    /// The encoder of the member at this position.
    pub fn encoder_of(&self, member: usize) -> &EncoderSpec {
        &self.encoders[self.members[member].encoder]
    }

    /// What asking each member costs: billions of multiply-adds where they are counted, and otherwise 1.
    pub fn costs(&self) -> Vec<f64> {
        self.members.iter().map(Member::cost).collect()
    }

    /// Such as "DINOv2 at 224 px", or "Member 2" where the members are alike.
    pub fn member_name(&self, position: usize) -> String {
        let encoder = self.encoder_of(position);
        match self.has_independent_members() {
            true => format!(
                "{} at {} px",
                encoder.kind, encoder.preprocessing.input_size
            ),
            false => format!("Member {}", position + 1),
        }
    }

    /// Says what the cascade's members are.
    pub fn describe_members(&self) -> String {
        if !self.has_independent_members() {
            return describe_members(self.shared_stages());
        }
        let names = Vec::from_iter((0..self.members.len()).map(|member| self.member_name(member)));
        format!(
            "It asks {}. An image moves on if a member doubts its answer, or finds it strange.",
            names.join(", and then ")
        )
    }

    /// How many of the first member's stages the second shares. It is [`STAGES`] if they have one encoder.
    pub(crate) fn shared_stages(&self) -> Option<usize> {
        Some(match self.members.get(1)?.encoder {
            0 => STAGES,
            own => self.encoders[own].shared_stages,
        })
    }

    /// Whether any later member reads what the first member's layers have computed.
    pub(crate) fn shares_layers(&self) -> bool {
        let shares = |member: &Member| {
            member.encoder == 0 || self.encoders[member.encoder].shared_stages > 0
        };
        self.members[1..].iter().any(shares)
    }

    fn next_file(&self) -> String {
        format!("member-{}.safetensors", self.members.len() + 1)
    }
}

impl Member {
    pub(crate) fn cost(&self) -> f64 {
        self.multiply_adds.map_or(1.0, |count| count as f64 / 1e9)
    }
}

/// `shared_stages` is `None` where there are no later members.
pub(crate) fn describe_members(shared_stages: Option<usize>) -> String {
    let later = match shared_stages {
        None => return "Its only member is the base model.".to_owned(),
        Some(0) => "are whole networks".to_owned(),
        Some(STAGES) => "are heads on its frozen features".to_owned(),
        Some(shared) => format!("share {shared} of its {STAGES} stages"),
    };
    format!(
        "The first member is the base model. The later ones {later}, and were trained on hard images."
    )
}
