//! Labelled images, answered by networks that never trained on them.

use anyhow::Result;
use candor_bundle::method::Method;
use candor_bundle::outputs::{LabelledOutputs, Outputs};
use candor_bundle::postprocessing::{Acceptance, Postprocessor};
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{Abstention, Triage};
use candor_calibration::conformal::{ConformalError, SetFigures};
use candor_calibration::probability::{Fraction, Probabilities};

use crate::calibration::{Rules, labelled};

/// The outputs for some images. In cross-validation each fold has its own networks, calibrators and threshold.
#[derive(Clone, Default)]
pub struct Answered(pub(crate) Vec<ModelAnswers>);

/// The images that one model answered.
#[derive(Clone)]
pub(crate) struct ModelAnswers {
    /// Each image's position in its split.
    pub(crate) positions: Vec<usize>,
    pub(crate) labels: Vec<usize>,
    pub(crate) outputs: Vec<Outputs>,
    pub(crate) rules: Rules,
}

/// One image of [`Answered`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct AnsweredImage<'a> {
    /// Its position in its split.
    pub position: usize,
    pub label: usize,
    pub outputs: &'a Outputs,
    /// That of the model which answered it.
    pub postprocessor: Postprocessor<'a>,
}

impl AnsweredImage<'_> {
    /// The probabilities after the temperature scaling of the assessor that decides for `method`.
    pub fn scaled(self, method: Method) -> Probabilities {
        self.postprocessor.scaled(self.outputs, method)
    }
}

/// How much likelier than `label` the answer is, if that is enough to suspect the label.
pub fn margin_against(opinion: &Probabilities, label: usize) -> Option<f64> {
    let margin = opinion.top().confidence.get() - opinion.values()[label];
    (margin > 0.5).then_some(margin)
}

impl ModelAnswers {
    pub(crate) fn predictions(&self, methods: &[Method]) -> Result<TestPredictions> {
        Ok(TestPredictions::of_outputs(
            &self.outputs,
            &self.labels,
            methods,
            self.rules.postprocessor(),
        )?)
    }

    /// A fold's assessor has seen fewer images than that of the `kept` model, so its cap may lie under that one's thresholds.
    /// Such a threshold is lowered until as many answers reach it as would with the kept assessor.
    pub(crate) fn bring_within_reach(&mut self, kept: &Rules, method: Method) {
        let images = labelled(&self.outputs, &self.labels);
        let [mut own, of_kept] = [&self.rules, kept].map(|rules| {
            let outcomes = rules.postprocessor().screen(&images, method);
            Vec::from_iter(outcomes.iter().flatten().map(|outcome| outcome.confidence))
        });
        own.sort_by(|a, b| b.total_cmp(a));
        for threshold in self.rules.decision.of_mut(method).thresholds_mut() {
            let reaching = of_kept.iter().filter(|&one| one >= threshold).count();
            let lowest = own.iter().take(reaching).next_back();
            *threshold = *lowest.filter(|_| own[0] < *threshold).unwrap_or(threshold);
        }
    }

    fn images(&self) -> impl Iterator<Item = AnsweredImage<'_>> {
        (0..self.labels.len()).map(|image| AnsweredImage {
            position: self.positions[image],
            label: self.labels[image],
            outputs: &self.outputs[image],
            postprocessor: self.rules.postprocessor(),
        })
    }
}

impl Answered {
    /// A whole split, as one model answered it.
    pub(crate) fn of_split(outputs: Vec<Outputs>, labels: &[usize], rules: &Rules) -> Self {
        Self(vec![ModelAnswers {
            positions: (0..labels.len()).collect(),
            labels: labels.to_vec(),
            outputs,
            rules: rules.clone(),
        }])
    }

    /// Every image, fold after fold.
    pub fn images(&self) -> impl Iterator<Item = AnsweredImage<'_>> {
        self.0.iter().flat_map(ModelAnswers::images)
    }

    pub(crate) fn labelled(&self) -> Vec<LabelledOutputs<'_>> {
        self.images()
            .map(|image| (image.outputs, image.label))
            .collect()
    }

    /// How each part's own conformal sets for `method` did. The rule that it states is that of `stated`.
    pub fn conformal_sets(
        &self,
        method: Method,
        stated: &Acceptance,
    ) -> Result<SetFigures, ConformalError> {
        let score = |acceptance: &Acceptance, images: &mut dyn Iterator<Item = AnsweredImage>| {
            let (scaled, labels): (Vec<_>, Vec<_>) = images
                .map(|image| (image.scaled(method), image.label))
                .unzip();
            Ok(acceptance.sets()?.score(&scaled, &labels))
        };
        let mut all = score(stated, &mut self.images())?;
        (all.covered, all.mean_size, all.empty) = (0.0, 0.0, 0.0);
        let images = self.images().count() as f64;
        for part in &self.0 {
            let (own, share) = (
                score(part.rules.decision.of(method), &mut part.images())?,
                part.labels.len() as f64 / images,
            );
            all.covered += share * own.covered;
            all.mean_size += share * own.mean_size;
            all.empty += share * own.empty;
        }
        Ok(all)
    }

    /// The same answers, with each part accepting on its own estimated threshold for `method`.
    pub(crate) fn accepting_estimates(&self, method: Method) -> Self {
        let mut all = self.clone();
        (all.0.iter_mut()).for_each(|part| part.rules.decision.of_mut(method).accept_estimate());
        all
    }

    pub(crate) fn predictions(&self, methods: &[Method]) -> Result<TestPredictions> {
        let mut all = TestPredictions::default();
        for part in &self.0 {
            all.append(part.predictions(methods)?);
        }
        Ok(all)
    }

    /// How each part's own threshold for `method` did. The standing counts only the first image of each of `groups`.
    pub(crate) fn triage(
        &self,
        method: Method,
        groups: &[Vec<usize>],
        target_error: Fraction,
    ) -> Triage {
        let mut is_first = vec![false; groups.iter().map(Vec::len).sum()];
        groups.iter().for_each(|group| is_first[group[0]] = true);
        let accepted = |image: AnsweredImage| {
            let AnsweredImage {
                outputs,
                postprocessor,
                ..
            } = image;
            let is_accepted = postprocessor.accepts(outputs, method);
            let outcome = postprocessor.screen(&[(outputs, image.label)], method)[0];
            (outcome.filter(|_| is_accepted), is_first[image.position])
        };
        let (outcomes, is_independent): (Vec<_>, Vec<_>) = self.images().map(accepted).unzip();
        let any_accepted = Abstention {
            threshold: Fraction::clamped(0.0),
            target_error,
            broken_on_test: false,
        };
        let answers = self
            .images()
            .map(|image| image.postprocessor.answer(image.outputs, method).class);
        let targets = self.0[0].rules.decision.of(method).class_targets.as_ref();
        Triage::new(&outcomes, &is_independent, Some(any_accepted)).with_class_targets(
            targets,
            (&outcomes, &Vec::from_iter(answers)),
            &is_independent,
        )
    }
}
