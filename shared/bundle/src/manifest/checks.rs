//! Finds where a manifest is out of range, or contradicts itself. Each cause reads on from "manifest.json is damaged:".

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use candor_calibration::calibrators::Fitted;
use candor_images::sheets::Sheets;

use super::Manifest;
use crate::architecture::{
    Architecture, DINOV2_PATCH, EncoderKind, MAX_CASCADE_MEMBERS, MAX_CLASSES, MAX_DROPOUT_PASSES,
    MAX_HEAD_LAYERS, MAX_HEADS, MAX_WIDTH, STAGES,
};
use crate::format::{MANIFEST_FILE, TEST_ANSWERS_FILE};
use crate::judge::Calibration;
use crate::method::{Metamodel, Method};

type Check = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            return Err(format!($($cause)*));
        }
    };
}

pub(crate) fn check_range(what: &str, value: usize, range: RangeInclusive<usize>) -> Check {
    let (least, most) = (range.start(), range.end());
    require!(
        range.contains(&value),
        "{what} is {value}, but must be from {least} to {most}"
    );
    Ok(())
}

impl Manifest {
    pub(crate) fn check(&self) -> Check {
        let classes = self.classes.len();
        require!(classes >= 2, "it has fewer than two classes");
        require!(
            classes <= MAX_CLASSES,
            "it has more classes than the limit of {MAX_CLASSES}"
        );
        check_members(&self.architecture)?;
        check_encoders(&self.architecture)?;
        check_parts(&self.architecture)?;
        require!(
            self.decision.cascade.thresholds.len() == self.architecture.members.len(),
            "its cascade does not have one threshold for each member"
        );
        self.check_independent_members()?;
        let deciders = self.decision.deciders().into_iter();
        let targets = deciders.filter_map(|method| self.decision.of(method).class_targets.as_ref());
        require!(
            targets
                .flat_map(|all| &all.own)
                .all(|own| own.class < classes),
            "it has a target for a class that it lacks"
        );
        require!(
            self.methods().contains(&self.recommended_method),
            "it recommends {}, a method that it does not hold",
            self.recommended_method
        );
        require!(
            self.reference_fits(),
            "its reference output does not fit its networks and classes"
        );
        require!(
            self.sheets.iter().all(Sheets::is_valid),
            "its sheets do not fit its number of pictures"
        );
        self.check_files()
    }

    fn check_independent_members(&self) -> Check {
        let (networks, decision) = (&self.architecture, &self.decision);
        let (later, are_independent) = (&networks.members[1..], networks.has_independent_members());
        require!(
            later
                .iter()
                .all(|member| member.novelty.is_some() == are_independent),
            "only some of its later members have a novelty score"
        );
        let mut deciders = Vec::new();
        if are_independent {
            require!(
                !networks.shares_layers(),
                "a member that has a novelty score shares layers with the first"
            );
            require!(
                self.reference_output.later_novelties.len() == later.len(),
                "its reference output lacks a member's novelty"
            );
            let calibrations = later.iter().map(|member| &member.calibration);
            calibrations
                .chain([&decision.cascade_calibration])
                .try_for_each(|own| check_calibration(own.as_ref()))?;
            deciders.extend(
                (1..=later.len())
                    .map(Method::of_member)
                    .chain([Method::Cascade]),
            );
        }
        require!(
            decision.others.keys().eq(&deciders),
            "its thresholds do not fit its members"
        );
        Ok(())
    }

    fn reference_fits(&self) -> bool {
        let (output, networks) = (&self.reference_output, &self.architecture);
        output.heads.len() == networks.head_count()
            && output.metamodels.len() == networks.metamodels.iter().len() * Metamodel::ALL.len()
            && output.later_members.len() + 1 == networks.members.len()
            && output.mc_dropout.is_some() == networks.dropout_head.is_some()
            && (output.networks()).all(|logits| logits.values().len() == self.classes.len())
    }

    fn check_files(&self) -> Check {
        for file in self.files.keys() {
            require!(
                is_plain_name(file),
                "it lists {file:?}, which may be outside its own folder"
            );
            require!(file != MANIFEST_FILE, "it lists itself");
        }
        let sheets = self.sheets.iter().flat_map(|sheets| &sheets.files);
        let examples = self.examples.iter().map(|example| &example.file);
        for file in sheets
            .chain(examples)
            .map(String::as_str)
            .chain([TEST_ANSWERS_FILE])
        {
            require!(
                self.files.contains_key(file),
                "it does not list every file that it needs: {file:?} is missing"
            );
        }
        Ok(())
    }
}

fn check_members(
    Architecture {
        members, encoders, ..
    }: &Architecture,
) -> Check {
    check_range(
        "the number of members",
        members.len(),
        1..=MAX_CASCADE_MEMBERS,
    )?;
    check_range("the number of encoders", encoders.len(), 1..=members.len())?;
    for member in members {
        check_range("a member's encoder", member.encoder, 0..=encoders.len() - 1)?;
    }
    let first = &members[0];
    require!(
        first.encoder == 0,
        "its first member does not read its first encoder"
    );
    require!(
        first.novelty.is_some(),
        "its first member has no novelty score"
    );
    check_calibration(first.calibration.as_ref())
}

fn check_calibration(calibration: Option<&Calibration>) -> Check {
    let calibrators = calibration.map_or(&[][..], |fitted| &fitted.calibrators);
    let kinds = BTreeSet::from_iter(calibrators.iter().map(Fitted::calibrator));
    require!(
        kinds.len() == calibrators.len(),
        "it holds a calibrator twice"
    );
    require!(
        Calibration::REQUIRED
            .iter()
            .all(|kind| kinds.contains(kind)),
        "it lacks the temperature or the assessor"
    );
    Ok(())
}

fn check_encoders(Architecture { encoders, .. }: &Architecture) -> Check {
    let (first, mut depths) = (&encoders[0], BTreeSet::new());
    require!(
        first.shared_stages == 0,
        "its first encoder has shared stages"
    );
    for encoder in encoders {
        require!(
            encoder.preprocessing.is_valid(),
            "its preprocessing is out of range"
        );
        require!(
            encoder.preprocessing.source_size == first.preprocessing.source_size,
            "its encoders differ in their source size"
        );
        if encoder.kind == EncoderKind::Dinov2 {
            let side = encoder.preprocessing.input_size;
            require!(
                side.is_multiple_of(DINOV2_PATCH),
                "DINOv2's input size is {side}, but must be a multiple of {DINOV2_PATCH}"
            );
            require!(encoder.shared_stages == 0, "DINOv2 has no stages to share");
        }
        check_range(
            "the number of shared stages",
            encoder.shared_stages,
            0..=STAGES - 1,
        )?;
        if encoder.shared_stages > 0 {
            depths.insert(encoder.shared_stages);
            require!(
                (encoder.kind, encoder.preprocessing) == (first.kind, first.preprocessing)
                    && depths.len() == 1,
                "encoders that have shared stages must be alike, and share equally many"
            );
        }
    }
    Ok(())
}

fn check_parts(networks: &Architecture) -> Check {
    if let Some(heads) = &networks.heads {
        check_range("the number of heads", heads.count, 1..=MAX_HEADS)?;
        check_range(
            "the number of the heads' hidden layers",
            heads.hidden.len(),
            0..=MAX_HEAD_LAYERS,
        )?;
        for &width in &heads.hidden {
            check_range(
                "the width of one of the heads' hidden layers",
                width,
                1..=MAX_WIDTH,
            )?;
        }
    }
    if let Some(metamodels) = &networks.metamodels {
        require!(
            networks.heads.is_some(),
            "it has metamodels, but no heads for them to read"
        );
        check_range("the metamodel width", metamodels.width, 1..=MAX_WIDTH)?;
        require!(
            (metamodels.shortcut).is_none_or(|share| share > 0.0 && share.is_finite()),
            "the metamodels' shortcut is not a number above 0"
        );
    }
    if let Some(head) = &networks.dropout_head {
        check_range(
            "the number of dropout passes",
            head.passes,
            1..=MAX_DROPOUT_PASSES,
        )?;
    }
    Ok(())
}

/// Whether a name means the same file, inside the bundle, as a path and as a URL.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_plain)
}
