//! The ways in which photos arrive: files, folders, the webcam, and a run's test pictures.

use candor_calibration::order::sort;
use candor_page_core::class_folders::ClassFolders;
use candor_page_core::collection::{Class, Id, Photo};
use candor_page_core::lessons::borrowing::hard_classes;
use candor_page_core::record::Record;
use candor_protocol::teaching::Sample;
use candor_protocol::{Picture, Square};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use super::Teach;
use super::training_worker::TrainingWorker;
use crate::browser::picked::{Dropped, Picked};
use crate::bundle::{Bundle, Source};
use crate::opening::{NO_PICTURE, Refusal, open_file};
use crate::site;

/// One file or frame to read.
pub(super) struct Job {
    pub(super) name: String,
    input: Input,
    /// For each square that is wanted: its position, and its photo's id and class.
    wanted: Vec<(usize, Id, Id)>,
    burst: Option<Id>,
    is_doubtful: bool,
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
            is_doubtful: photo.is_doubtful,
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
                is_doubtful: self.is_doubtful,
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
    /// They all join this class, whatever folders they are in.
    pub(crate) fn add_files(self, class: Id, files: &[Picked]) {
        // A file that was chosen by itself is tried, whatever its name.
        let (images, notes) = match files.iter().all(Picked::is_loose) {
            true => ((0..files.len()).collect(), Vec::new()),
            false => ClassFolders::all_images(&Vec::from_iter(files.iter().map(Picked::path))),
        };
        if images.is_empty() {
            self.refuse(Some(class), "That holds no images.");
        } else if self.has_room(class, images.len()) {
            self.enqueue(
                images
                    .iter()
                    .map(|&file| self.job_of(&files[file], class))
                    .collect(),
            );
            self.remarks.write().notes.extend(notes);
        }
    }

    /// Folders join the class that they were dropped on. But a whole data set brings its own classes, in place of an unused one.
    pub(crate) fn drop_on(self, class: Id, dropped: Dropped) {
        let paths = Vec::from_iter(dropped.files.iter().map(Picked::path));
        let is_unused = self.collection.with_untracked(|all| {
            all.class(class).is_some_and(Class::has_stock_name) && all.shots(class).is_empty()
        });
        match is_unused && ClassFolders::of(&paths).classes.len() > 1 {
            true => self.add_folder(dropped),
            false => self.add_files(class, &dropped.files),
        }
    }

    pub(crate) fn add_burst(self, class: Id, frames: Vec<Picture>) {
        let burst = Some(self.new_id());
        let job = |frame| Job {
            name: "A clip from the webcam".to_owned(),
            input: Input::Picture(frame),
            wanted: vec![(0, self.new_id(), class)],
            burst,
            is_doubtful: false,
        };
        if self.has_room(class, frames.len()) {
            self.enqueue(frames.into_iter().map(job).collect());
        }
    }

    /// A folder joins the class of its name, if there is one.
    pub(crate) fn add_folder(
        self,
        Dropped {
            mut files,
            empty_folders,
        }: Dropped,
    ) {
        let mut named = Vec::from_iter(files.into_iter().map(|file| (file.path(), file)));
        sort(&mut named, |a, b| a.0.cmp(&b.0));
        files = named.into_iter().map(|(_, file)| file).collect();
        let paths = Vec::from_iter(files.iter().map(Picked::path).chain(empty_folders));
        let ClassFolders { classes, notes } = ClassFolders::of(&paths);
        self.once_restored(move || {
            if classes.is_empty() {
                return self.refuse(
                    None,
                    format!(
                        "That folder holds no folders of images. Make one for each class. {}",
                        notes.join(" ")
                    ),
                );
            }
            if self.has_room_for(classes.keys(), classes.values().map(Vec::len).sum()) {
                let jobs = |(name, own): (&String, &Vec<usize>)| {
                    let class = self.class_of_folder(name);
                    let jobs = own.iter().map(|&file| self.job_of(&files[file], class));
                    Vec::from_iter(jobs.enumerate())
                };
                // The classes take turns, so that a first look at all of them comes early.
                let mut jobs = Vec::from_iter(classes.iter().flat_map(jobs));
                sort(&mut jobs, |a, b| a.0.cmp(&b.0));
                self.enqueue(jobs.into_iter().map(|(_, job)| job).collect());
                self.remarks
                    .update(|remarks| remarks.expects_a_model = true);
            }
            self.remarks.update(|remarks| remarks.notes.extend(notes));
        });
    }

    /// Each photo comes with its class's name, and whether it was reviewed as a doubtful one. Tells whether there was room.
    pub(crate) fn add_reviewed(self, photos: &[(Picked, String, bool)]) -> bool {
        let has_room = self.allows(None, |all| all.check_room(0, photos.len() + self.waiting()));
        let job = |(picked, class, is_doubtful): &(Picked, String, bool)| Job {
            is_doubtful: *is_doubtful,
            ..self.job_of(picked, self.class_of_folder(class))
        };
        if has_room {
            self.enqueue(photos.iter().map(job).collect());
            self.remarks.write().expects_a_model = true;
        }
        has_room
    }

    /// Borrows pictures from the site's first run.
    pub(crate) fn borrow(self) {
        spawn_local(async move {
            match self.borrowed().await {
                Ok(jobs) => {
                    self.enqueue(jobs);
                    self.remarks.write().expects_a_model = true;
                }
                Err(cause) => {
                    self.refuse(None, format!("There are no pictures to borrow: {cause}."))
                }
            }
        });
    }

    async fn borrowed(self) -> Result<Vec<Job>, String> {
        let (_, folder) = site::runs()
            .into_iter()
            .next()
            .ok_or("this site has no model")?;
        let (bundle, test_answers) = Bundle::open(Source::Folder(folder))
            .await
            .or(Err("this site's model is missing or damaged"))?;
        let sheets = bundle
            .manifest
            .sheets
            .as_ref()
            .ok_or("this site's model came without any")?;
        let record = Record::of_bundle(&bundle.manifest, &test_answers);
        let chosen = hard_classes(&record);
        let mut images = Vec::from_iter(chosen.iter().flat_map(|(_, own)| own.iter().copied()));
        sort(&mut images, Ord::cmp);
        let by_sheet = Vec::from_iter(
            images.chunk_by(|a, b| a / sheets.per_sheet() == b / sheets.per_sheet()),
        );
        let mut files = Vec::new();
        for images in &by_sheet {
            files.push(
                bundle
                    .read(&sheets.files[images[0] / sheets.per_sheet()])
                    .await
                    .or(Err(NO_PICTURE))?,
            );
        }
        if !self.has_room_for(
            chosen.iter().map(|&(class, _)| &record.classes[class]),
            images.len(),
        ) {
            return Ok(Vec::new());
        }
        let want = |&image: &usize| {
            let class = self.class_of_folder(&record.classes[record.labels[image]]);
            (image % sheets.per_sheet(), self.new_id(), class)
        };
        let job = |(images, file): (&[usize], _)| Job {
            name: format!("A test picture from {}", record.dataset),
            input: Input::Picture(Picture::Sheet(file, sheets.clone())),
            wanted: images.iter().map(want).collect(),
            burst: None,
            is_doubtful: false,
        };
        Ok(by_sheet.into_iter().zip(files).map(job).collect())
    }

    fn job_of(self, picked: &Picked, class: Id) -> Job {
        Job {
            name: picked.path(),
            input: Input::File(picked.file.clone()),
            wanted: vec![(0, self.new_id(), class)],
            burst: None,
            is_doubtful: false,
        }
    }

    fn has_room(self, class: Id, photos: usize) -> bool {
        self.allows(Some(class), |all| {
            all.check_room(0, photos + self.waiting())
        })
    }

    /// The classes that a visitor starts with make way for these, unless they have been used.
    fn has_room_for<'a>(self, names: impl Iterator<Item = &'a String>, photos: usize) -> bool {
        let mut all = self.collection.get_untracked();
        if all.photos.is_empty() && self.waiting() == 0 {
            all.classes.retain(|class| !class.has_stock_name());
        }
        let new = names
            .filter(|name| all.class_of_folder(name).is_none())
            .count();
        let has_room = self.allows(None, |_| all.check_room(new, photos + self.waiting()));
        if has_room {
            self.collection.set(all);
        }
        has_room
    }
}
