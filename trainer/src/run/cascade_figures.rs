//! What a cascade of independent members gained and cost on the test images.

use candor_bundle::method::Method;
use candor_calibration::cascade::{Cascade, Members, Opinion, Plan, Point};
use candor_calibration::comparison::{Gain, accuracy_gain};
use candor_training::{Answered, AnsweredImage, TrainedModel};
use serde::Serialize;

/// Costs are in billions of multiply-adds for one image.
#[derive(Serialize)]
pub(crate) struct CascadeFigures {
    pub(crate) members: Vec<MemberAlone>,
    #[serde(flatten)]
    pub(crate) cascade: Point,
    /// The number of the member that was most accurate on validation. Members count from 1.
    pub(crate) best_member: usize,
    /// How much more accurate the cascade is than that member.
    pub(crate) accuracy_gain: Gain,
    /// Its cost on the images that chose its rules, as a share of the costliest member's.
    #[serde(skip)]
    pub(crate) planned_share: f64,
    /// The cascade under other thresholds.
    #[serde(skip)]
    pub(crate) curve: Vec<Point>,
    #[serde(skip)]
    pub(crate) rules: Cascade,
}

#[derive(Serialize)]
pub(crate) struct MemberAlone {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) alone: Point,
    pub(crate) training_images: usize,
    /// How many test images reach it in the cascade.
    pub(crate) asked: usize,
}

impl CascadeFigures {
    /// There are none unless the model has independent members.
    pub(crate) fn of(model: &TrainedModel) -> Option<Self> {
        let (networks, rules) = (
            &model.manifest.architecture,
            &model.manifest.decision.cascade,
        );
        networks.has_independent_members().then_some(())?;
        let members = |images: &Answered| {
            let answers = |image: AnsweredImage| {
                Opinion::for_routing(&image.postprocessor.opinions(image.outputs))
            };
            Members {
                answers: images.images().map(answers).collect(),
                labels: images.images().map(|image| image.label).collect(),
                costs: networks.costs(),
            }
        };
        let (validation, test) = (members(&model.validation), members(&model.test));
        let (best, costliest) = (
            validation.best(),
            test.costs.iter().copied().fold(0.0, f64::max),
        );
        // In cross-validation each fold has its own rules, so each image says how far it went.
        let depths = Vec::from_iter(
            model
                .test
                .images()
                .map(|image| image.postprocessor.members_asked(image.outputs)),
        );
        let member = |(position, alone)| MemberAlone {
            name: networks.member_name(position),
            alone,
            training_images: model.training_sets[position].training_images,
            asked: depths.iter().filter(|&&depth| depth > position).count(),
        };
        let members = Vec::from_iter(test.alone().into_iter().enumerate().map(member));
        let answers = model.test_predictions.answers_of(Method::Cascade, rules);
        let right = answers
            .iter()
            .zip(&test.labels)
            .filter(|&(answer, &label)| answer.class == label);
        let cost: f64 = members
            .iter()
            .map(|member| member.asked as f64 * member.alone.cost)
            .sum();
        Some(Self {
            cascade: Point {
                plan: Plan::Cascade(rules.clone()),
                accuracy: right.count() as f64 / answers.len() as f64,
                cost: cost / answers.len() as f64,
            },
            members,
            best_member: best + 1,
            accuracy_gain: accuracy_gain(&answers, &test.answers(&Plan::Alone(best)), &test.labels),
            planned_share: validation.measure(Plan::Cascade(rules.clone())).cost / costliest,
            curve: test.curve(rules.score, rules.consensus),
            rules: rules.clone(),
        })
    }

    pub(crate) fn best(&self) -> &MemberAlone {
        &self.members[self.best_member - 1]
    }
}
