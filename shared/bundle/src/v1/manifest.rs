//! Format 1's manifest, and its conversions to and from today's.

use std::collections::BTreeMap;

use candor_calibration::abstention::Basis;
use candor_calibration::order::FOLDS;
use candor_images::decode::{Levels, Range};
use candor_images::preprocessing::Preprocessing;
use candor_images::sheets::Sheets;
use serde::{Deserialize, Serialize};

use super::method::Method;
use super::rules::{Outputs, Rules};
use crate::architecture::{
    self, Backbone, EncoderKind, MAX_CASCADE_MEMBERS, STAGES, Stem, Tensors,
};
use crate::format::ENSEMBLE_FILE;
use crate::integrity::{self, BundleError, Checksum};
use crate::manifest::{self, DatasetCredit, Example, check_range};
use crate::postprocessing::{Calibration, DecisionRule};

/// The version that [`Manifest`]'s fields are written as.
pub const FORMAT_VERSION: u32 = 1;

/// The shapes of a bundle's networks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub backbone: Backbone,
    pub stem: Stem,
    pub heads: usize,
    /// The widths of each head's hidden layers. A linear head has none.
    pub head_layers: Vec<usize>,
    /// The hidden width of the DL metamodel. DLL's is twice this.
    pub metamodel_width: usize,
    pub cascade_members: usize,
    /// How many of the base model's stages the cascade's later members read from.
    pub shared_stages: usize,
    /// How many times Monte Carlo dropout asks its head.
    pub dropout_passes: usize,
}

/// A bundle's `manifest.json`, with the fields of format 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub dataset: DatasetCredit,
    pub classes: Vec<String>,
    pub preprocessing: Preprocessing,
    pub architecture: Architecture,
    pub rules: Rules,
    pub recommended_method: Method,
    /// How many parameters each method uses, the backbone's among them.
    pub parameters: BTreeMap<Method, usize>,
    /// Set if the networks learned from every image. The test answers and the rules then come from so many folds' networks.
    #[serde(default)]
    pub folds: Option<usize>,
    pub examples: Vec<Example>,
    pub sheets: Option<Sheets>,
    pub files: BTreeMap<String, Checksum>,
    pub seed: u64,
    /// The settings that trained this bundle, for the record.
    pub recipe: serde_json::Value,
    /// What the networks give for `Preprocessing::reference_input`.
    pub reference_output: Outputs,
}

impl Architecture {
    /// Says in a sentence what the cascade's members are.
    pub fn describe_members(&self) -> String {
        architecture::describe_members((self.cascade_members != 1).then_some(self.shared_stages))
    }

    /// Checks what migrating relies on. The migrated manifest's own checks find the rest.
    pub(crate) fn check(&self) -> Result<(), String> {
        check_range(
            "the number of members",
            self.cascade_members,
            1..=MAX_CASCADE_MEMBERS,
        )?;
        check_range(
            "the number of shared stages",
            self.shared_stages,
            0..=STAGES,
        )
    }
}

impl Manifest {
    /// The methods that it can answer by, in the order in which tables list them.
    pub fn methods(&self) -> Vec<Method> {
        Method::among(self.networks().methods())
    }

    /// Whether it lists its weights. A bundle without them still shows its test answers.
    pub fn has_weights(&self) -> bool {
        self.clone().migrate().has_weights()
    }

    /// Checks a file's contents against the size and hash that are recorded for it.
    pub fn verify(&self, file: &str, contents: &[u8]) -> Result<(), BundleError> {
        integrity::verify(self.files.get(file), file, contents)
    }

    /// The same model in today's format. It names the weights where format 1 has them, so no file needs to change.
    pub(crate) fn migrate(self) -> manifest::Manifest {
        let networks = self.networks();
        let (rules, basis) = (self.rules, Basis::of_folds(self.folds));
        let mut decision = DecisionRule::new(rules.cascade, rules.coverage, basis);
        (decision.first.abstention, decision.first.certified) = (rules.abstention, rules.certified);
        let reference = self.reference_output.migrate();
        let mut new =
            manifest::Manifest::new(self.dataset, self.classes, networks, decision, reference);
        // Format 1 was trained and certified on the high byte of a 16-bit image.
        new.levels = Levels::Fixed(Range::FULL);
        new.recommended_method = self.recommended_method.migrate();
        let parameters = self.parameters.into_iter();
        new.parameters = parameters
            .map(|(method, count)| (method.migrate(), count))
            .collect();
        (new.examples, new.sheets, new.files) = (self.examples, self.sheets, self.files);
        (new.folds, new.seed, new.recipe) = (self.folds, self.seed, self.recipe);
        new
    }

    fn networks(&self) -> architecture::Architecture {
        let shapes = &self.architecture;
        let (backbone, stem) = (shapes.backbone, shapes.stem);
        let mut new = architecture::Architecture::new(
            EncoderKind::Cnn { backbone, stem },
            self.preprocessing,
        );
        new.members[0].novelty = Some(Tensors::new(ENSEMBLE_FILE, "novelty."));
        new.members[0].calibration = Some(Calibration {
            calibrators: self.rules.calibrators.clone(),
            novelty_threshold: self.rules.novelty_threshold,
        });
        new.add_heads(shapes.heads, shapes.head_layers.clone());
        new.add_metamodels(shapes.metamodel_width, None);
        new.add_dropout_head(shapes.dropout_passes);
        for member in 1..shapes.cascade_members {
            let prefix = format!("later_members.{}.", member - 1);
            new.add_member_in(ENSEMBLE_FILE, &prefix, shapes.shared_stages);
        }
        new
    }

    /// A later format's model in these fields, if it has a CNN, every part that they demand, and no range for 16-bit images.
    ///
    /// The rules are the first member's. Where another member decides for the recommended method, the assessor stands in for that.
    pub(crate) fn describing(new: manifest::Manifest) -> Option<Self> {
        if matches!(new.levels, Levels::Fixed(range) if range != Range::FULL) {
            return None;
        }
        if new.decision.first.class_targets.is_some() {
            return None;
        }
        // Format 1 marks an estimate by its folds alone.
        let folds = new
            .folds
            .or((new.decision.first.basis == Basis::CrossValidation).then_some(FOLDS));
        let (calibration, networks) = (new.calibration().clone(), new.architecture);
        let EncoderKind::Cnn { backbone, stem } = networks.encoders[0].kind else {
            return None;
        };
        let (output, parameters) = (new.reference_output, new.parameters.into_iter());
        let recommended = Some(new.recommended_method)
            .filter(|&method| !new.decision.others.contains_key(&method));
        Some(Self {
            format_version: FORMAT_VERSION,
            dataset: new.dataset,
            classes: new.classes,
            preprocessing: networks.preprocessing(),
            architecture: Architecture {
                backbone,
                stem,
                heads: networks.head_count(),
                cascade_members: networks.members.len(),
                shared_stages: networks.shared_stages().unwrap_or(STAGES),
                head_layers: networks.heads?.hidden,
                metamodel_width: networks.metamodels?.width,
                dropout_passes: networks.dropout_head?.passes,
            },
            rules: Rules {
                calibrators: calibration.calibrators,
                cascade: new.decision.cascade,
                coverage: new.decision.first.coverage,
                certified: new.decision.first.certified,
                novelty_threshold: calibration.novelty_threshold,
                abstention: new.decision.first.abstention,
            },
            recommended_method: recommended.and_then(Method::of).unwrap_or(Method::ASSESSOR),
            parameters: parameters
                .filter_map(|(method, count)| Some((Method::of(method)?, count)))
                .collect(),
            folds,
            examples: new.examples,
            sheets: new.sheets,
            files: new.files,
            seed: new.seed,
            recipe: new.recipe,
            reference_output: Outputs {
                base: output.base,
                heads: output.heads,
                metamodels: output.metamodels.try_into().ok()?,
                later_members: output.later_members,
                mc_dropout: output.mc_dropout?,
                novelty: output.novelty,
            },
        })
    }
}
