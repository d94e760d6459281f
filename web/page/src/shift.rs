//! Runs corrupted test images through the network, a few at a time.

use candor_bundle::outputs::Outputs;
use candor_images::corruption::Corruption;
use candor_protocol::{Classification, Picture, Square};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::model::LiveModel;
use crate::opening::{NO_PICTURE, Refusal};

/// How many images are shown as the sliders move. So small a batch also makes a cancel prompt.
pub(crate) const PREVIEW: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Shift {
    model: LiveModel,
    /// The corruption, and how many images to try it on.
    aim: StoredValue<(Corruption, usize)>,
    /// Whether the later members are asked too, which takes many times as long.
    asks_all: StoredValue<bool>,
    /// The last sheet's file name, and its squares.
    sheet: StoredValue<(String, Vec<Square>)>,
    is_working: StoredValue<bool>,
    pub(crate) is_running: RwSignal<bool>,
    /// The outputs for the first test images.
    pub(crate) outputs: RwSignal<Vec<Outputs>>,
    /// Stays until the next one has arrived, so that it does not flicker.
    pub(crate) preview: RwSignal<Vec<Classification>>,
    pub(crate) failure: RwSignal<Option<String>>,
}

impl Shift {
    pub(crate) fn new(model: LiveModel) -> Self {
        Self {
            model,
            aim: StoredValue::default(),
            asks_all: StoredValue::new(false),
            sheet: StoredValue::default(),
            is_working: StoredValue::new(false),
            is_running: RwSignal::new(false),
            outputs: RwSignal::default(),
            preview: RwSignal::default(),
            failure: RwSignal::default(),
        }
    }

    /// Another corruption, or a need for more members, starts again from the first image. `sample` is at most the number of pictures.
    pub(crate) fn aim(self, corruption: Corruption, sample: usize, asks_all: bool) {
        if self.aim.get_value().0 != corruption || (asks_all && !self.asks_all.get_value()) {
            self.outputs.set(Vec::new());
        }
        self.asks_all.set_value(asks_all);
        self.aim.set_value((corruption, sample));
        self.work();
    }

    pub(crate) fn run(self) {
        self.is_running.set(true);
        self.work();
    }

    fn work(self) {
        if self.is_working.get_value() {
            return;
        }
        self.is_working.set_value(true);
        self.failure.set(None);
        spawn_local(async move {
            while self.outputs.read_untracked().len() < self.wanted() {
                if let Err(refusal) = self.step().await {
                    self.failure.set(refusal.cause());
                    break;
                }
            }
            self.is_running.set(false);
            self.is_working.set_value(false);
        });
    }

    fn wanted(self) -> usize {
        let (_, sample) = self.aim.get_value();
        match self.is_running.get_untracked() {
            true => sample,
            false => sample.min(PREVIEW),
        }
    }

    async fn step(self) -> Result<(), Refusal> {
        let (first, (corruption, _)) = (self.outputs.read_untracked().len(), self.aim.get_value());
        let squares = self
            .squares(first, (self.wanted() - first).min(PREVIEW))
            .await?;
        let asks_all = self.asks_all.get_value();
        let batch = self
            .model
            .classify(squares, corruption, first as u64, asks_all)
            .await?;
        if first < PREVIEW {
            let mut preview = self.preview.write();
            preview.truncate(first);
            preview.extend(batch.iter().take(PREVIEW - first).cloned());
        }
        // The sliders may have moved meanwhile, or the run been cancelled.
        if self.aim.get_value().0 == corruption
            && self.asks_all.get_value() == asks_all
            && self.outputs.read_untracked().len() == first
            && first < self.wanted()
        {
            self.outputs
                .write()
                .extend(batch.into_iter().map(|one| one.outputs));
        }
        Ok(())
    }

    /// Fewer than `most` where a sheet ends.
    async fn squares(self, first: usize, most: usize) -> Result<Vec<Square>, Refusal> {
        let bundle = self.model.bundle();
        let sheets = bundle.manifest.sheets.as_ref().ok_or(Refusal::NoModel)?;
        let file = sheets.place(first).ok_or(Refusal::NoModel)?.file;
        if self.sheet.read_value().0 != file {
            let contents = bundle
                .read(file)
                .await
                .or(Err(Refusal::Unreadable(NO_PICTURE.to_owned())))?;
            let squares = self
                .model
                .open(Picture::Sheet(contents, sheets.clone()))
                .await?;
            self.sheet.set_value((file.to_owned(), squares));
        }
        let sheet = self.sheet.read_value();
        Ok(sheet
            .1
            .iter()
            .skip(first % sheets.per_sheet())
            .take(most)
            .cloned()
            .collect())
    }
}
