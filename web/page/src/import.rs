//! Makes a run of what a visitor has brought: a bundle, or prediction files.

use candor_bundle::files::check_archive_size;
use candor_page_core::failure::Failure;
use candor_page_core::record::Opened;
use candor_protocol::{Reply, Request};
use leptos::prelude::*;
use web_sys::File;

use crate::browser;
use crate::browser::picked::{self, Picked};
use crate::bundle::Source;
use crate::library::Library;
use crate::run::Run;
use crate::worker::{OUT_OF_TURN, Worker};

#[derive(Clone, Default)]
pub(crate) enum Reading {
    #[default]
    Idle,
    Busy,
    Failed(Failure),
}

/// A run's id, and the prediction files that it is made of.
#[derive(Clone)]
pub(crate) struct Tables {
    id: String,
    pub(crate) files: Vec<File>,
}

#[derive(Clone, Copy)]
pub(crate) struct Import {
    library: Library,
    pub(crate) reading: RwSignal<Reading>,
    /// The last ones, which a file that comes by itself joins.
    pub(crate) last: RwSignal<Option<Tables>, LocalStorage>,
}

impl Import {
    pub(crate) fn new(library: Library) -> Self {
        Self {
            library,
            reading: RwSignal::default(),
            last: RwSignal::new_local(None),
        }
    }

    /// Gives the new run's id. Where there is none, `reading` says why.
    pub(crate) async fn add(self, files: Vec<Picked>) -> Option<String> {
        self.reading.set(Reading::Busy);
        let added = self.open(files).await;
        self.reading.set(
            added
                .clone()
                .map_or_else(Reading::Failed, |_| Reading::Idle),
        );
        added.ok()
    }

    async fn open(self, files: Vec<Picked>) -> Result<String, Failure> {
        let run = match (
            picked::bundle(&files).map_err(Failure::said)?,
            files.first(),
        ) {
            (Some(urls), _) => self.library.open_bundle(Source::Picked(urls)).await?,
            (None, Some(first)) if first.is_archive() => {
                let run = self.open_archive(&first.file).await;
                run.map_err(|failure| failure.about(&first.file.name()))?
            }
            (None, _) => return self.open_tables(picked::tables(files)).await,
        };
        Ok(self.library.add(run, None))
    }

    async fn open_archive(self, archive: &File) -> Result<Run, Failure> {
        check_archive_size(archive.size() as u64).map_err(Failure::said)?;
        let source = Source::of_archive(&browser::read(archive).await.map_err(Failure::said)?)?;
        self.library.open_bundle(source).await
    }

    async fn open_tables(self, files: Vec<File>) -> Result<String, Failure> {
        if files.is_empty() {
            return Err(Failure::said(
                "The folder holds neither a model nor CSV or npz files",
            ));
        }
        let mut apart = None;
        if let ([new], Some(Tables { id, files: mut all })) =
            (&files[..], self.last.get_untracked())
        {
            all.retain(|old| old.name() != new.name());
            all.push(new.clone());
            match read(&all).await {
                Ok(opened) => return Ok(self.keep(opened, all, Some(&id))),
                Err(failure) if all.len() == 1 => return Err(failure),
                Err(failure) => apart = Some(failure.words + " So the new file is shown by itself"),
            }
        }
        let mut opened = read(&files).await?;
        opened.notes.extend(apart);
        Ok(self.keep(opened, files, None))
    }

    fn keep(self, opened: Opened, files: Vec<File>, replace: Option<&str>) -> String {
        let id = self.library.add(self.library.open_files(opened), replace);
        self.last.set(Some(Tables {
            id: id.clone(),
            files,
        }));
        id
    }
}

async fn read(files: &[File]) -> Result<Opened, Failure> {
    let mut worker = Worker::spawn()?;
    let request = Request::Read(picked::read_tables(files).await.map_err(Failure::said)?);
    match worker.ask(&request).await.map_err(Failure::of_device)? {
        Reply::Read(files) => Ok(files.into()),
        Reply::Unreadable(cause) => Err(Failure::said(cause)),
        _ => Err(Failure::of_device(OUT_OF_TURN)),
    }
}
