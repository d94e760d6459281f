//! Shows training's events on standard error.

use std::cell::{Cell, RefCell};

use candor_calibration::text::count;
use candor_training::Event;

use super::progress::{Progress, say};

/// The cross-validation's bar has this many steps.
const ROUND_STEPS: usize = 1000;

#[derive(Default)]
pub(crate) struct TrainingLog {
    /// Whether to keep quiet about the cascade, which the user did not ask for.
    ignores_cascade: bool,
    task: RefCell<Option<Progress>>,
    /// How many images had to pass the frozen layers, and how many were asked for.
    encoded: Cell<[usize; 2]>,
    has_shown_reuse: Cell<bool>,
    cross_validated: Cell<usize>,
}

impl TrainingLog {
    pub(crate) fn new(ignores_cascade: bool) -> Self {
        Self {
            ignores_cascade,
            ..Self::default()
        }
    }

    pub(crate) fn show(&self, event: Event) {
        let current = &mut *self.task.borrow_mut();
        match event {
            Event::Started { task, done, total } => {
                *current = Some(Progress::resumed(task, [done, total]))
            }
            Event::Advanced(units) => current.iter_mut().for_each(|bar| bar.advance(units)),
            Event::Step { epoch, loss } => current.iter_mut().for_each(|bar| bar.step(epoch, loss)),
            Event::Finished => current.take().into_iter().for_each(Progress::finish),
            Event::Reused { task } => say(task, "reused"),
            Event::Resumed { task, epoch } => say(task, &format!("resumes after epoch {epoch}")),
            Event::Encoded { computed, images } => self
                .encoded
                .update(|[some, all]| [some + computed, all + images]),
            Event::Round { share, .. } => {
                let steps = (share * ROUND_STEPS as f64) as usize;
                let bar =
                    current.get_or_insert_with(|| Progress::new("Cross-validating", ROUND_STEPS));
                bar.advance(steps - self.cross_validated.replace(steps));
                current
                    .take_if(|_| steps == ROUND_STEPS)
                    .into_iter()
                    .for_each(Progress::finish);
            }
            Event::ClassesMissing {
                member,
                found,
                classes,
            } if !self.ignores_cascade => {
                eprintln!("warning: {member} trains on only {found} of {classes} classes");
            }
            Event::LittleToCalibrateOn {
                warning,
                answers,
                mistakes,
            } => {
                eprintln!(
                    "warning: {warning} (answers: {}; wrong: {})",
                    count(answers),
                    count(mistakes)
                );
            }
            _ => {}
        }
    }

    /// Says how much the cache has saved, if anything. Only the first call does, since a run later reuses its own features.
    pub(crate) fn show_reused_features(&self) {
        let [computed, images] = self.encoded.get();
        if !self.has_shown_reuse.replace(true) && computed < images {
            let (computed, reused) = (count(computed), count(images - computed));
            say(
                "Frozen features",
                &format!("computed for {computed} images, reused for {reused}"),
            );
        }
    }
}
