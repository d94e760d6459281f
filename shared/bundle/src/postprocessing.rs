//! Turns the networks' logits into calibrated answers and decisions.

mod decision;
mod fitting;

use std::collections::BTreeMap;

use candor_calibration::abstention::AnsweredAs;
use candor_calibration::calibrators::Calibrator;
use candor_calibration::cascade::{Cascade, Opinion, Route};
use candor_calibration::combiners::{average, vote};
use candor_calibration::conformal::Certified;
use candor_calibration::metrics::Outcome;
use candor_calibration::prediction::{Prediction, Scores};
use candor_calibration::probability::{Answer, Logits, Probabilities};

use crate::architecture::Member;
pub use crate::judge::{Calibration, Judge, ThresholdData};
use crate::method::Method;
use crate::outputs::{HeldOut, LabelledOutputs, Outputs};
pub use decision::{Acceptance, DecisionRule};
pub use fitting::Bounds;

const NOT_RUN: &str = "the members that this method needs were run";

/// Answers and decides by a model's calibration and its decision rule.
///
/// # Panics
/// Its functions panic if the model lacks their `method`, or if [`Self::can_answer`] is false.
#[derive(Clone, Copy)]
pub struct Postprocessor<'a> {
    first: Judge<'a>,
    later_members: &'a [Member],
    cascade: &'a Cascade,
    cascade_calibration: Option<&'a Calibration>,
    others: &'a BTreeMap<Method, Acceptance>,
}

impl<'a> Postprocessor<'a> {
    /// The members must have been calibrated.
    pub fn new(members: &'a [Member], decision: &'a DecisionRule) -> Self {
        let first = members[0].calibration.as_ref();
        Self {
            first: first.expect("the first member is calibrated").judge(
                decision.first.abstention,
                decision.first.class_targets.as_ref(),
            ),
            later_members: &members[1..],
            cascade: &decision.cascade,
            cascade_calibration: decision.cascade_calibration.as_ref(),
            others: &decision.others,
        }
    }

    pub(crate) fn of_first_member(first: Judge<'a>, cascade: &'a Cascade) -> Self {
        static NONE: BTreeMap<Method, Acceptance> = BTreeMap::new();
        Self {
            first,
            later_members: &[],
            cascade,
            cascade_calibration: None,
            others: &NONE,
        }
    }

    /// Whether every member that `method` asks about this image has been run.
    pub fn can_answer(self, outputs: &Outputs, method: Method) -> bool {
        match method {
            Method::Cascade => self.route(outputs).is_some(),
            Method::Member(number) => outputs.member(number.get() - 1).is_some(),
            _ => outputs.skipped_members == 0,
        }
    }

    /// A method's answer with the scores behind it. A vote's scores are the heads' mean.
    pub fn prediction(self, outputs: &Outputs, method: Method) -> Prediction {
        if self.has_own_judge(method) {
            let (logits, _) = self.evidence(outputs, method);
            return self.judge(method).calibrate(&logits, Calibrator::Assessor);
        }
        let (base, _) = outputs.member(0).expect(NOT_RUN);
        let heads = || Vec::from_iter(outputs.heads.iter().map(Logits::softmax));
        let logits = match method {
            Method::Base => base,
            Method::Head(number) => &outputs.heads[number.get() - 1],
            Method::Metamodel(kind) => &outputs.metamodels[kind as usize],
            Method::Member(_) => panic!("the model has no independent members"),
            Method::Cascade => {
                let member = self.route(outputs).expect(NOT_RUN).member();
                outputs.member(member).expect(NOT_RUN).0
            }
            Method::McDropout => outputs
                .mc_dropout
                .as_ref()
                .expect("the dropout head was run"),
            Method::Average => return average(&heads()).into(),
            Method::Vote => {
                let heads = heads();
                return Prediction::for_class(vote(&heads).class, average(&heads));
            }
            Method::Calibrated(calibrator) => return self.first.calibrate(base, calibrator),
        };
        logits.clone().into()
    }

    /// A probability for every class, in which the answer of `method` has its confidence.
    pub fn distribution(self, outputs: &Outputs, method: Method) -> Probabilities {
        (self.prediction(outputs, method)).distribution(&self.evidence(outputs, method).0)
    }

    /// The class and the confidence of [`Self::prediction`].
    pub fn answer(self, outputs: &Outputs, method: Method) -> Answer {
        self.prediction(outputs, method).answer
    }

    /// The probabilities that the conformal sets of `method` are drawn from.
    pub fn scaled(self, outputs: &Outputs, method: Method) -> Probabilities {
        self.judge(method).scaled(&self.evidence(outputs, method).0)
    }

    /// How unlike the training images the image is, to the member that judges that for `method`.
    pub fn novelty(self, outputs: &Outputs, method: Method) -> f32 {
        self.evidence(outputs, method).1
    }

    /// Whether the image is so unlike the training images that no calibration applies. It changes no answer.
    pub fn is_none_of_these(self, outputs: &Outputs, method: Method) -> bool {
        (self.judge(method)).is_none_of_these(self.novelty(outputs, method))
    }

    /// Whether the answer of `method` may stand without a person's review.
    pub fn accepts(self, outputs: &Outputs, method: Method) -> bool {
        let (logits, novelty) = self.evidence(outputs, method);
        (self.judge(method)).accepts(&logits, novelty, self.answer(outputs, method).class)
    }

    /// The outcomes that the threshold of `method` is checked on. An image that goes to review at any threshold has none.
    pub fn screen(self, images: &[LabelledOutputs], method: Method) -> Vec<Option<Outcome>> {
        let (judge, images) = (self.judge(method), self.held_out(images, method));
        images.iter().map(|image| judge.screen(image)).collect()
    }

    /// What the thresholds of `method` are certified on.
    pub fn answered_as(self, images: &[LabelledOutputs], method: Method) -> Vec<AnsweredAs> {
        let (judge, images) = (self.judge(method), self.held_out(images, method));
        images
            .iter()
            .map(|image| judge.answered_as(image))
            .collect()
    }

    /// What these certify images give the conformal sets of `method` to draw from.
    pub fn sets(self, certify: &[LabelledOutputs], method: Method) -> Certified {
        self.judge(method).sets(&self.held_out(certify, method))
    }

    /// What the members that were run make of the image, from the first on. Only independent members are calibrated.
    pub fn opinions(self, outputs: &Outputs) -> Vec<Opinion> {
        let members = self.cascade.thresholds.len();
        let opinion = |position: usize| {
            let (logits, novelty) = outputs.member(position)?;
            if !self.has_own_judge(Method::Cascade) {
                return Some(Opinion {
                    answer: logits.softmax().top(),
                    is_strange: false,
                });
            }
            let judge = self.of_member(position);
            Some(Opinion {
                answer: judge.calibrate(logits, Calibrator::Assessor).answer,
                is_strange: position + 1 < members && judge.is_none_of_these(novelty),
            })
        };
        (0..members).map_while(opinion).collect()
    }

    /// The image's way through the cascade. There is none while a member that it reaches has not been run.
    pub fn route(self, outputs: &Outputs) -> Option<Route> {
        let answers = Opinion::for_routing(&self.opinions(outputs));
        let route = (!answers.is_empty()).then(|| self.cascade.route(&answers))?;
        let is_whole = answers.len() == self.cascade.thresholds.len();
        (is_whole || matches!(route, Route::Accepted(_))).then_some(route)
    }

    /// The position of the member that the answer of `method` rests on.
    pub fn answering_member(self, outputs: &Outputs, method: Method) -> usize {
        match method {
            Method::Member(number) => number.get() - 1,
            Method::Cascade => self.route(outputs).expect(NOT_RUN).member(),
            _ => 0,
        }
    }

    /// How many members the cascade asks about the image.
    pub fn members_asked(self, outputs: &Outputs) -> usize {
        match self.route(outputs).expect(NOT_RUN) {
            Route::Accepted(member) => member + 1,
            Route::Consensus(_) => self.cascade.thresholds.len(),
        }
    }

    /// The calibration and the threshold that decide for `method`.
    pub fn judge(self, method: Method) -> Judge<'a> {
        let Some(own) = self.others.get(&method) else {
            return self.first;
        };
        let calibration = match method {
            Method::Member(number) => self.later_members[number.get() - 2].calibration.as_ref(),
            _ => self.cascade_calibration,
        };
        calibration
            .expect("it was calibrated")
            .judge(own.abstention, own.class_targets.as_ref())
    }

    /// Whether `method` has a calibration and a threshold apart from the first member's.
    pub fn has_own_judge(self, method: Method) -> bool {
        self.others.contains_key(&method)
    }

    /// The logits and the novelty that the judge of `method` reads.
    pub(crate) fn evidence(self, outputs: &Outputs, method: Method) -> (Logits, f32) {
        let position = match method {
            Method::Cascade if self.has_own_judge(method) => return self.routed(outputs),
            Method::Member(number) => number.get() - 1,
            _ => 0,
        };
        let (logits, novelty) = outputs.member(position).expect(NOT_RUN);
        (logits.clone(), novelty)
    }

    /// The answering member's logits after its temperature, and the novelty of the last that was asked, in the last member's units.
    fn routed(self, outputs: &Outputs) -> (Logits, f32) {
        let member = |position| outputs.member(position).expect(NOT_RUN);
        let answering = self.route(outputs).expect(NOT_RUN).member();
        let scaled = Scores::Probabilities(self.of_member(answering).scaled(member(answering).0));
        let (asked, last) = (self.members_asked(outputs) - 1, self.later_members.len());
        let [own, limit] = [asked, last].map(|position| self.of_member(position).novelty_threshold);
        let novelty = match member(asked).1 {
            novelty if asked == last => novelty,
            // It would have moved on if it were strange, so rounding must not flag it.
            novelty => (novelty / own * limit).min(limit),
        };
        (scaled.logits().into_owned(), novelty)
    }

    fn of_member(self, position: usize) -> Judge<'a> {
        self.judge(Method::of_member(position))
    }

    fn held_out(self, images: &[LabelledOutputs], method: Method) -> Vec<HeldOut> {
        let held_out = |&(image, label): &LabelledOutputs| {
            let (base, novelty) = self.evidence(image, method);
            HeldOut {
                base,
                novelty,
                label,
            }
        };
        images.iter().map(held_out).collect()
    }
}
