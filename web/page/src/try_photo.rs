//! A visitor's photos: the one that is being answered, and those whose right answer they gave.

use std::rc::Rc;
use std::sync::Arc;

use candor_bundle::manifest::Example;
use candor_bundle::outputs::Outputs;
use candor_images::corruption::Corruption;
use candor_protocol::{Classification, Picture, Square};
use futures::FutureExt;
use futures::future::{AbortHandle, abortable};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{File, HtmlVideoElement};

use crate::browser;
use crate::browser::camera::Camera;
use crate::browser::object_url::ObjectUrl;
use crate::model::LiveModel;
use crate::opening::{NO_PICTURE, Refusal, open_file};

/// Between frames, so that a fast GPU's answers can still be read.
const FRAME_PAUSE_MS: u32 = 100;

pub(crate) enum Input {
    File(File),
    /// With its file's contents.
    Example(Example, Vec<u8>),
    Frame(Rc<Camera>),
}

/// What has been asked for, and is not here yet.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    Example,
    Camera,
}

#[derive(PartialEq)]
pub(crate) struct Photo {
    pub(crate) name: String,
    /// The address that shows the original. A camera's frame has none.
    pub(crate) object_url: Option<ObjectUrl>,
    /// Known for the examples.
    pub(crate) true_label: Option<String>,
    pub(crate) square: Square,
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
    awaited: RwSignal<Option<(Awaited, AbortHandle)>>,
    /// Whether a photo that is here has yet to get its first answer.
    is_unanswered: RwSignal<bool>,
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
            awaited: RwSignal::default(),
            is_unanswered: RwSignal::default(),
            outcome: RwSignal::default(),
            judged: RwSignal::default(),
        }
    }

    pub(crate) fn shown(self) -> Option<Arc<Classified>> {
        self.outcome.get()?.ok()
    }

    pub(crate) fn is_waiting(self) -> bool {
        self.is_unanswered.get() || self.awaits(Awaited::Example)
    }

    /// It counts from when it is asked for.
    pub(crate) fn is_camera_on(self) -> bool {
        self.camera.read().is_some() || self.awaits(Awaited::Camera)
    }

    fn awaits(self, kind: Awaited) -> bool {
        self.awaited
            .read()
            .as_ref()
            .is_some_and(|(own, _)| *own == kind)
    }

    /// One that comes while the model is loading waits its turn.
    pub(crate) fn submit(self, input: Input) {
        self.stop_awaiting(|_| true);
        self.camera.set(match &input {
            Input::Frame(camera) => Some(camera.clone()),
            _ => None,
        });
        self.is_unanswered.set(true);
        self.next.set_value(Some(input));
        self.work();
    }

    pub(crate) fn submit_example(self, example: Example) {
        self.submit_when_here(Awaited::Example, async move {
            let file = self.model.bundle().read(&example.file).await;
            Ok(Input::Example(
                example,
                file.or(Err(format!("That example cannot be shown: {NO_PICTURE}.")))?,
            ))
        });
    }

    pub(crate) fn start_camera(self, video: HtmlVideoElement) {
        self.submit_when_here(Awaited::Camera, async {
            Ok(Input::Frame(Rc::new(Camera::open(video).await?)))
        });
    }

    pub(crate) fn stop_camera(self) {
        self.stop_awaiting(|kind| kind == Awaited::Camera);
        self.camera.set(None);
        // Its first frame may still be waiting for the model.
        if self
            .next
            .write_value()
            .take_if(|input| matches!(input, Input::Frame(_)))
            .is_some()
        {
            self.is_unanswered.set(false);
        }
    }

    /// Whatever is chosen meanwhile takes its place.
    fn submit_when_here(
        self,
        kind: Awaited,
        input: impl Future<Output = Result<Input, String>> + 'static,
    ) {
        self.stop_awaiting(|_| true);
        self.stop_camera();
        let (task, handle) = abortable(input.map(move |input| match input {
            Ok(input) => self.submit(input),
            Err(words) => self.refuse(words),
        }));
        self.awaited.set(Some((kind, handle)));
        spawn_local(task.map(drop));
    }

    fn stop_awaiting(self, is_unwanted: impl Fn(Awaited) -> bool) {
        if let Some((_, task)) = self.awaited.write().take_if(|(kind, _)| is_unwanted(*kind)) {
            task.abort();
        }
    }

    pub(crate) fn refuse(self, words: String) {
        self.stop_awaiting(|_| true);
        self.stop_camera();
        self.outcome.set(Some(Err(words)));
    }

    /// For when the address no longer names it, as after the back button.
    pub(crate) fn put_example_away(self) {
        self.stop_awaiting(|kind| kind == Awaited::Example);
        if self
            .shown()
            .is_some_and(|shown| shown.photo.true_label.is_some())
            && !self.is_waiting()
        {
            self.outcome.set(None);
        }
    }

    /// For when the view is left. A message would be stale by the time the visitor is back.
    pub(crate) fn leave(self) {
        self.stop_camera();
        self.outcome.write().take_if(|outcome| outcome.is_err());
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
                self.is_unanswered.set(self.next.read_value().is_some());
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

    /// A judged photo is scored by the answer that was last shown for it.
    fn score_again(self, photo: &Photo, outputs: &Outputs) {
        let position = self
            .judged
            .read_untracked()
            .iter()
            .position(|judged| judged.square == photo.square);
        if let Some(position) = position {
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
            self.score_again(&photo, &classification.outputs);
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
            Self::Example(example, _) => example.file.clone(),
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
            Self::Example(example, file) => {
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
