//! The twin of [`Postprocessor`](candor_bundle::postprocessing::Postprocessor): from the networks' logits to answers and decisions.

use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_calibration::calibrators::Calibrator;
use candor_calibration::graph::Predictions;
use candor_nets::SteppedModel;
use candor_onnx::Value;

use crate::cascade::{self, Evidence};
use crate::pictures::Squares;

/// Each has one row for each image.
pub(crate) struct Decisions {
    pub(crate) answers: Predictions,
    pub(crate) accepted: Value,
    pub(crate) none_of_these: Value,
}

impl Decisions {
    pub(crate) fn new(
        manifest: &Manifest,
        networks: &SteppedModel,
        method: Method,
        squares: &Squares,
    ) -> Self {
        let (postprocessor, classes) = (manifest.postprocessor(), manifest.classes.len());
        let outputs = networks.graph(0, &|preprocessing| squares.input(preprocessing));
        let routed = || cascade::routed(manifest, networks, &outputs, squares);
        let (judge, has_own_judge) = (
            postprocessor.judge(method),
            postprocessor.has_own_judge(method),
        );
        let evidence = match method {
            Method::Cascade if has_own_judge => routed(),
            _ => Evidence::of(&outputs),
        };
        let calibrated = |calibrator| judge.fitted(calibrator).graph(&evidence.logits, classes);
        let assessed = calibrated(Calibrator::Assessor);
        let raw = |logits: &Value| Predictions::of_logits(logits, classes);
        let answers = match method {
            _ if has_own_judge => assessed.clone(),
            Method::Base => raw(&evidence.logits),
            Method::Head(number) => raw(&outputs.heads[number.get() - 1]),
            Method::Average => Predictions::average(&outputs.heads, classes),
            Method::Vote => Predictions::vote(&outputs.heads, classes),
            Method::Metamodel(kind) => raw(&outputs.metamodels[kind as usize]),
            Method::Cascade => raw(&routed().logits),
            Method::McDropout => raw(outputs
                .mc_dropout
                .as_ref()
                .expect("the dropout head was loaded")),
            Method::Calibrated(calibrator) => calibrated(calibrator),
            _ => unreachable!("{method} is a later member, which has its own judge"),
        };
        let none_of_these = evidence.is_none_of_these(judge);
        // No confidence reaches 2, so a class with no threshold is never accepted.
        let of_class = |class| {
            manifest
                .decision
                .of(method)
                .threshold(class)
                .map_or(2.0, |own| own.get() as f32)
        };
        let threshold =
            Value::list(&Vec::from_iter((0..classes).map(of_class))).gather(&assessed.class);
        let accepted = (assessed.confidence.reaches(threshold))
            .and(assessed.class.equals(&answers.class))
            .and(none_of_these.negated());
        Self {
            answers,
            accepted,
            none_of_these,
        }
    }
}
