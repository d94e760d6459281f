//! A visitor's photos: the one that is being answered, and those whose right answer they gave.

use std::rc::Rc;
use std::sync::Arc;

use candor_bundle::manifest::Example;
use candor_bundle::outputs::Outputs;
use candor_images::corruption::Corruption;
use candor_protocol::{Classification, Picture, Square};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use crate::browser;
use crate::browser::camera::Camera;
use crate::browser::object_url::ObjectUrl;
use crate::model::LiveModel;
use crate::opening::{Refusal, open_file};

/// Between frames, so that a fast GPU's answers can still be read.
const FRAME_PAUSE_MS: u32 = 100;

pub(crate) enum Input {
    File(File),
    Example(Example),
    Frame(Rc<Camera>),
}

#[derive(PartialEq)]
pub(crate) struct Photo {
    pub(crate) name: String,
    /// The address that shows the original. A camera's frame has none.
    pub(crate) object_url: Option<ObjectUrl>,
    /// Known for the examples.
    pub(crate) true_label: Option<String>,
    square: Square,
}

#[derive(PartialEq)]
pub(crate) struct Classified {
    pub(crate) photo: Arc<Photo>,
    pub(crate) corruption: Corruption,
    pub(crate) classification: Classification,
}

/// A photo whose right answer the visitor gave.
pub(crate) struct Judged {
    square: Square,
    pub(crate) outputs: Outputs,
    /// There is none if it shows none of the classes.
    pub(crate) truth: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct TryPhoto {
    model: LiveModel,
    next: StoredValue<Option<Input>, LocalStorage>,
    corruption: StoredValue<Corruption>,
    is_working: StoredValue<bool>,
    pub(crate) camera: RwSignal<Option<Rc<Camera>>, LocalStorage>,
    /// The name of the photo that is waiting for its first answer.
    pub(crate) waiting: RwSignal<Option<String>>,
    /// The last photo's answer, or why it has none.
    pub(crate) outcome: RwSignal<Option<Result<Arc<Classified>, String>>>,
    pub(crate) judged: RwSignal<Vec<Judged>>,
}

impl TryPhoto {
    pub(crate) fn new(model: LiveModel) -> Self {
        Self {
            model,
            next: StoredValue::new_local(None),
            corruption: StoredValue::default(),
            is_working: StoredValue::new(false),
            camera: RwSignal::new_local(None),
            waiting: RwSignal::default(),
            outcome: RwSignal::default(),
            judged: RwSignal::default(),
        }
    }

    pub(crate) fn shown(self) -> Option<Arc<Classified>> {
        self.outcome.get()?.ok()
    }

    /// One that comes while the model is loading waits its turn.
    pub(crate) fn submit(self, input: Input) {
        self.camera.set(match &input {
            Input::Frame(camera) => Some(camera.clone()),
            _ => None,
        });
        self.waiting.set(Some(input.name()));
        self.next.set_value(Some(input));
        self.work();
    }

    /// For when the address no longer names it, as after the back button.
    pub(crate) fn put_example_away(self) {
        let is_example = self
            .shown()
            .is_some_and(|shown| shown.photo.true_label.is_some());
        if is_example && self.waiting.read().is_none() {
            self.outcome.set(None);
        }
    }

    pub(crate) fn corrupt(self, corruption: Corruption) {
        self.corruption.set_value(corruption);
        self.work();
    }

    /// What the visitor said of this photo, if anything.
    pub(crate) fn judgement(self, photo: &Photo) -> Option<Option<usize>> {
        let judged = self.judged.read();
        Some(
            judged
                .iter()
                .find(|other| other.square == photo.square)?
                .truth,
        )
    }

    /// Each photo counts once, however often it is judged. `None` takes the judgement back.
    pub(crate) fn judge(self, shown: &Classified, judgement: Option<Option<usize>>) {
        let mut judged = self.judged.write();
        judged.retain(|other| other.square != shown.photo.square);
        judged.extend(judgement.map(|truth| Judged {
            square: shown.photo.square.clone(),
            outputs: shown.classification.outputs.clone(),
            truth,
        }));
    }

    /// One task does the work, and always for the latest photo and sliders, so that nothing queues up.
    fn work(self) {
        if self.is_working.get_value() {
            return;
        }
        self.is_working.set_value(true);
        spawn_local(async move {
            while let Some((name, outcome)) = self.step().await {
                if outcome.is_err() {
                    self.camera.set(None);
                }
                self.outcome.set(match outcome {
                    Ok(classified) => Some(Ok(Arc::new(classified))),
                    Err(refusal) => refusal
                        .cause()
                        .map(|cause| Err(format!("{name}: {cause}."))),
                });
                self.waiting
                    .set(self.next.read_value().as_ref().map(Input::name));
                if self.camera.read_untracked().is_some() {
                    TimeoutFuture::new(FRAME_PAUSE_MS).await;
                }
            }
            self.is_working.set_value(false);
        });
    }

    /// Whether the sliders have moved since, or a member has arrived that it lacks.
    fn is_stale(self, shown: &Classified) -> bool {
        let can_be_completed = !self.has_every_member(&shown.classification.outputs)
            && untrack(|| self.model.is_whole());
        can_be_completed || shown.corruption != self.corruption.get_value()
    }

    fn has_every_member(self, outputs: &Outputs) -> bool {
        outputs.later_members.len() + 1 == self.model.bundle().manifest.architecture.members.len()
    }

    /// A photo that was judged on a first opinion is scored by the answer that stands in the end.
    fn complete_judged(self, photo: &Photo, corruption: Corruption, outputs: &Outputs) {
        let lacks_one = |judged: &Judged| {
            judged.square == photo.square && !self.has_every_member(&judged.outputs)
        };
        let position = self.judged.read_untracked().iter().position(lacks_one);
        if let Some(position) = position.filter(|_| corruption.is_none()) {
            self.judged.write()[position].outputs = outputs.clone();
        }
    }

    /// There is none when what is shown is up to date.
    async fn step(self) -> Option<(String, Result<Classified, Refusal>)> {
        let input = self.next.write_value().take();
        let (name, photo) = match input.or(self.camera.get_untracked().map(Input::Frame)) {
            Some(input) => (input.name(), input.open(self.model).await.map(Arc::new)),
            None => {
                let shown = untrack(|| self.shown());
                let stale = shown.filter(|shown| self.is_stale(shown))?;
                (stale.photo.name.clone(), Ok(stale.photo.clone()))
            }
        };
        let classify = async {
            let (photo, corruption) = (photo?, self.corruption.get_value());
            let answers = self
                .model
                .classify(vec![photo.square.clone()], corruption, 0, true);
            let classification = answers.await?.swap_remove(0);
            self.complete_judged(&photo, corruption, &classification.outputs);
            Ok(Classified {
                photo,
                corruption,
                classification,
            })
        };
        Some((name, classify.await))
    }
}

impl Input {
    fn name(&self) -> String {
        match self {
            Self::File(file) => file.name(),
            Self::Example(example) => example.file.clone(),
            Self::Frame(_) => "the webcam".to_owned(),
        }
    }

    async fn open(self, model: LiveModel) -> Result<Photo, Refusal> {
        let name = self.name();
        let (mut squares, blob, true_label) = match self {
            Self::File(file) => {
                let squares = open_file(&file, async |picture| model.open(picture).await);
                (squares.await?, Some(file.into()), None)
            }
            Self::Example(example) => {
                let file = model
                    .bundle()
                    .read(&example.file)
                    .await
                    .map_err(Refusal::Unreadable)?;
                let blob = browser::blob(&file, "image/png").ok();
                (
                    model.open(Picture::File(file)).await?,
                    blob,
                    Some(example.label),
                )
            }
            Self::Frame(camera) => {
                let frame = camera.frame().map_err(Refusal::Unreadable)?;
                // The camera's light goes out when its last holder lets go.
                drop(camera);
                (model.open(frame).await?, None, None)
            }
        };
        Ok(Photo {
            name,
            object_url: blob.and_then(|blob| ObjectUrl::of(&blob).ok()),
            true_label,
            square: squares.swap_remove(0),
        })
    }
}
