//! Makes a run of what a visitor has brought: a bundle, or prediction files.

use candor_bundle::files::check_archive_size;
use candor_page_core::failure::Failure;
use candor_page_core::record::Opened;
use candor_protocol::predictions::Refusal;
use candor_protocol::{Reply, Request};
use leptos::prelude::*;
use web_sys::File;

use crate::browser;
use crate::browser::picked::{self, Picked};
use crate::bundle::Source;
use crate::library::Library;
use crate::run::Run;
use crate::worker::{OUT_OF_TURN, Worker};

/// How many earlier runs a file is tried against. Each try reads their files again.
const TRIED: usize = 3;

#[derive(Clone, Default)]
pub(crate) enum Reading {
    #[default]
    Idle,
    Busy,
    Failed(Failure),
    /// A lone column could be for either of two classes.
    Asks(Refusal),
}

impl From<Failure> for Reading {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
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
    /// A file that comes by itself joins the latest of these that has its rows.
    pub(crate) earlier: RwSignal<Vec<Tables>, LocalStorage>,
    /// The files that were last brought, to read again once a question about them is answered.
    pub(crate) latest: StoredValue<Vec<Picked>, LocalStorage>,
}

impl Import {
    pub(crate) fn new(library: Library) -> Self {
        Self {
            library,
            reading: RwSignal::default(),
            earlier: RwSignal::new_local(Vec::new()),
            latest: StoredValue::new_local(Vec::new()),
        }
    }

    /// Gives the new run's id. Where there is none, `reading` says why.
    pub(crate) async fn add(self, files: Vec<Picked>, positive: Option<String>) -> Option<String> {
        self.reading.set(Reading::Busy);
        self.latest.set_value(files.clone());
        let added = self.open(files, positive).await;
        self.reading.set(added.clone().err().unwrap_or_default());
        added.ok()
    }

    async fn open(self, files: Vec<Picked>, positive: Option<String>) -> Result<String, Reading> {
        let run = match (
            picked::bundle(&files).map_err(Failure::said)?,
            files.first(),
        ) {
            (Some(urls), _) => self.library.open_bundle(Source::Picked(urls)).await?,
            (None, Some(first)) if first.is_archive() => {
                let run = self.open_archive(&first.file).await;
                run.map_err(|failure| failure.about(&first.file.name()))?
            }
            (None, _) => return self.open_tables(picked::tables(files), positive).await,
        };
        Ok(self.library.add(run, None))
    }

    async fn open_archive(self, archive: &File) -> Result<Run, Failure> {
        check_archive_size(archive.size() as u64).map_err(Failure::said)?;
        let source =
            Source::of_archive(browser::read(archive).await.map_err(Failure::said)?).await?;
        self.library.open_bundle(source).await
    }

    async fn open_tables(
        self,
        files: Vec<File>,
        positive: Option<String>,
    ) -> Result<String, Reading> {
        if files.is_empty() {
            return Err(
                Failure::said("The folder holds neither a model nor CSV or npz files").into(),
            );
        }
        let (mut apart, earlier) = (None, self.earlier.get_untracked());
        for Tables { id, files: mut all } in earlier
            .into_iter()
            .rev()
            .take(TRIED)
            .filter(|_| files.len() == 1)
        {
            let name = files[0].name();
            let is_newer = all.extract_if(.., |old| old.name() == name).count() > 0;
            all.extend(files.clone());
            match read(&all, positive.clone()).await {
                Ok(mut opened) => {
                    opened.notes.extend(is_newer.then(|| {
                        format!("{name} takes the place of the earlier file of that name")
                    }));
                    return Ok(self.keep(opened, all, Some(&id)));
                }
                Err(Reading::Failed(failure)) => {
                    apart = apart.or(Some(failure.words + " So the new file is shown by itself"))
                }
                Err(_) => {}
            }
        }
        let mut opened = read(&files, positive).await?;
        opened.notes.extend(apart);
        Ok(self.keep(opened, files, None))
    }

    fn keep(self, opened: Opened, files: Vec<File>, replace: Option<&str>) -> String {
        let id = self.library.add(self.library.open_files(opened), replace);
        let mut earlier = self.earlier.write();
        earlier.retain(|tables| Some(&*tables.id) != replace);
        earlier.push(Tables {
            id: id.clone(),
            files,
        });
        id
    }
}

async fn read(files: &[File], positive: Option<String>) -> Result<Opened, Reading> {
    let mut worker = Worker::spawn()?;
    let request = Request::Read(
        picked::read_tables(files).await.map_err(Failure::said)?,
        positive,
    );
    match worker.ask(&request).await.map_err(Failure::of_device)? {
        Reply::Read(files) => Ok(files.into()),
        Reply::NotRead(refusal) if refusal.choices.is_empty() => {
            Err(Failure::said(refusal.cause).into())
        }
        Reply::NotRead(question) => Err(Reading::Asks(question)),
        _ => Err(Failure::of_device(OUT_OF_TURN).into()),
    }
}
