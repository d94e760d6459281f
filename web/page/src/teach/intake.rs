//! The ways in which photos arrive: files, folders, the webcam, and a run's test pictures.

use candor_page_core::class_folders::ClassFolders;
use candor_page_core::collection::{Id, Photo};
use candor_page_core::lessons::borrowing::hard_classes;
use candor_page_core::record::Record;
use candor_protocol::teaching::Sample;
use candor_protocol::{Picture, Square};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use super::Teach;
use super::training_worker::TrainingWorker;
use crate::browser::picked::Picked;
use crate::bundle::{Bundle, Source};
use crate::opening::{Refusal, open_file};
use crate::site;

/// One file or frame to read.
pub(super) struct Job {
    pub(super) name: String,
    input: Input,
    /// For each square that is wanted: its position, and its photo's id and class.
    wanted: Vec<(usize, Id, Id)>,
    burst: Option<Id>,
}

enum Input {
    File(File),
    Picture(Picture),
    /// A photo that only needs new features. Its picture and its hash stay, so that it still counts as a copy of its file.
    Stored(Sample),
}

impl Job {
    /// A job that gives new features to a photo whose features are another encoder's.
    pub(super) fn again(photo: &Photo) -> Self {
        Self {
            name: photo.name.clone(),
            input: Input::Stored(photo.sample.clone()),
            wanted: vec![(0, photo.id, photo.class)],
            burst: photo.burst,
        }
    }

    pub(super) fn renews(&self, photo: &Photo) -> bool {
        matches!(self.input, Input::Stored(_)) && self.wanted[0].1 == photo.id
    }

    pub(super) fn photos(&self) -> usize {
        self.wanted.len()
    }

    pub(super) async fn run(
        &self,
        trainer: &mut TrainingWorker,
        backbone: &str,
        mut on_photo: impl FnMut(Photo),
    ) -> Result<(), Refusal> {
        let squares: Vec<Square> = match &self.input {
            Input::File(file) => {
                open_file(file, async |picture| trainer.open(picture).await).await?
            }
            Input::Picture(picture) => trainer.open(picture.clone()).await?,
            Input::Stored(sample) => trainer.open(Picture::File(sample.picture.clone())).await?,
        };
        for &(position, id, class) in &self.wanted {
            let mut sample = trainer.examine(squares[position].clone()).await?;
            if let Input::Stored(stored) = &self.input {
                (sample.hash, sample.picture) = (stored.hash, stored.picture.clone());
            }
            on_photo(Photo {
                id,
                class,
                name: self.name.clone(),
                burst: self.burst,
                backbone: backbone.to_owned(),
                sample,
            });
        }
        Ok(())
    }
}

impl Teach {
    pub(crate) fn add_files(self, class: Id, files: &[Picked]) {
        if !files.is_empty() && self.has_room(0, files.len()) {
            self.enqueue(
                files
                    .iter()
                    .map(|picked| self.job_of(picked, class))
                    .collect(),
            );
        }
    }

    pub(crate) fn add_burst(self, class: Id, frames: Vec<Picture>) {
        let burst = Some(self.new_id());
        let job = |frame| Job {
            name: "A burst from the webcam".to_owned(),
            input: Input::Picture(frame),
            wanted: vec![(0, self.new_id(), class)],
            burst,
        };
        if self.has_room(0, frames.len()) {
            self.enqueue(frames.into_iter().map(job).collect());
        }
    }

    /// A folder joins the class of its name, if there is one.
    pub(crate) fn add_folder(self, mut files: Vec<Picked>) {
        files.sort_by_cached_key(Picked::path);
        let ClassFolders { classes, notes } =
            ClassFolders::of(&Vec::from_iter(files.iter().map(Picked::path)));
        self.once_restored(move || {
            if classes.is_empty() {
                self.refuse(
                    "That folder holds no folders of images. Make one for each class.".to_owned(),
                );
            } else if self.has_room_for(classes.keys(), classes.values().map(Vec::len).sum()) {
                let jobs = |(name, own): (&String, &Vec<usize>)| {
                    let class = self.class_called(name);
                    let jobs = own.iter().map(|&file| self.job_of(&files[file], class));
                    Vec::from_iter(jobs.enumerate())
                };
                // The classes take turns, so that a first look at all of them comes early.
                let mut jobs = Vec::from_iter(classes.iter().flat_map(jobs));
                jobs.sort_by_key(|&(turn, _)| turn);
                self.enqueue(jobs.into_iter().map(|(_, job)| job).collect());
                self.remarks
                    .update(|remarks| remarks.expects_a_model = true);
            }
            self.remarks.update(|remarks| remarks.notes.extend(notes));
        });
    }

    /// Borrows pictures from the site's first run.
    pub(crate) fn borrow(self) {
        spawn_local(async move {
            match self.borrowed().await {
                Ok(jobs) => {
                    self.enqueue(jobs);
                    self.remarks.write().expects_a_model = true;
                }
                Err(cause) => self.refuse(format!("There are no pictures to borrow: {cause}.")),
            }
        });
    }

    async fn borrowed(self) -> Result<Vec<Job>, String> {
        let (_, folder) = site::runs()
            .into_iter()
            .next()
            .ok_or("this site has no run")?;
        let (bundle, test_answers) = Bundle::open(Source::Folder(folder)).await?;
        let sheets = bundle
            .manifest
            .sheets
            .as_ref()
            .ok_or("this site's first run came without")?;
        let record = Record::of_bundle(&bundle.manifest, &test_answers);
        let chosen = hard_classes(&record);
        let mut images = Vec::from_iter(chosen.iter().flat_map(|(_, own)| own.iter().copied()));
        images.sort_unstable();
        let by_sheet = Vec::from_iter(
            images.chunk_by(|a, b| a / sheets.per_sheet() == b / sheets.per_sheet()),
        );
        let mut files = Vec::new();
        for images in &by_sheet {
            files.push(
                bundle
                    .read(&sheets.files[images[0] / sheets.per_sheet()])
                    .await?,
            );
        }
        if !self.has_room_for(
            chosen.iter().map(|&(class, _)| &record.classes[class]),
            images.len(),
        ) {
            return Ok(Vec::new());
        }
        let want = |&image: &usize| {
            let class = self.class_called(&record.classes[record.labels[image]]);
            (image % sheets.per_sheet(), self.new_id(), class)
        };
        let job = |(images, file): (&[usize], _)| Job {
            name: format!("A test picture from {}", record.dataset),
            input: Input::Picture(Picture::Sheet(file, sheets.clone())),
            wanted: images.iter().map(want).collect(),
            burst: None,
        };
        Ok(by_sheet.into_iter().zip(files).map(job).collect())
    }

    pub(crate) fn refuse(self, why: String) {
        self.allows(|_| Err(why));
    }

    fn job_of(self, picked: &Picked, class: Id) -> Job {
        Job {
            name: picked.path(),
            input: Input::File(picked.file.clone()),
            wanted: vec![(0, self.new_id(), class)],
            burst: None,
        }
    }

    fn has_room(self, classes: usize, photos: usize) -> bool {
        self.allows(|all| all.check_room(classes, photos + self.waiting()))
    }

    /// The classes that a visitor starts with make way for these, unless they have been used.
    fn has_room_for<'a>(self, names: impl Iterator<Item = &'a String>, photos: usize) -> bool {
        let mut all = self.collection.get_untracked();
        if all.photos.is_empty() && self.waiting() == 0 {
            all.classes.retain(|class| !class.has_stock_name());
        }
        let new = names.filter(|name| all.class_named(name).is_none()).count();
        let has_room = self.allows(|_| all.check_room(new, photos + self.waiting()));
        if has_room {
            self.collection.set(all);
        }
        has_room
    }
}
