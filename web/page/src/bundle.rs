//! A bundle's files, from the page's own server or from the visitor's disk.

use std::collections::HashMap;

use candor_bundle::files::check_archive_size;
use candor_bundle::format::{MANIFEST_FILE, MAX_MANIFEST_BYTES, TEST_ANSWERS_FILE};
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::text::count;
use candor_page_core::failure::Failure;
use candor_protocol::Networks;
use candor_protocol::{ByteBuf, Reply, Request};

use crate::browser;
use crate::browser::download::{self, Fault};
use crate::browser::object_url::ObjectUrl;
use crate::worker::{OUT_OF_TURN, Worker};

pub(crate) enum Source {
    /// It ends with a slash.
    Folder(String),
    /// A visitor's files, by their names.
    Picked(HashMap<String, ObjectUrl>),
}

impl Source {
    pub(crate) fn url(&self, file: &str) -> Option<String> {
        match self {
            Self::Folder(folder) => Some(format!("{folder}{file}")),
            Self::Picked(files) => files.get(file).map(ObjectUrl::address),
        }
    }

    pub(crate) async fn of_archive(archive: Vec<u8>) -> Result<Self, Failure> {
        let url = |(name, contents): (String, ByteBuf)| {
            let url = browser::blob(&contents, "").and_then(|blob| ObjectUrl::of(&blob));
            Ok((
                name,
                url.map_err(crate::describe).map_err(Failure::of_device)?,
            ))
        };
        let reply = Worker::spawn()?.ask(&Request::Unpack(archive.into())).await;
        match reply.map_err(Failure::of_device)? {
            Reply::Unpacked(files) => files
                .into_iter()
                .map(url)
                .collect::<Result<_, _>>()
                .map(Self::Picked),
            Reply::Unreadable(cause) => Err(Failure::said(cause)),
            _ => Err(Failure::of_device(OUT_OF_TURN)),
        }
    }

    /// Lets the browser free a visitor's files, though a signal may still hold the run.
    pub(crate) fn release(&self) {
        if let Self::Picked(files) = self {
            files.values().for_each(ObjectUrl::revoke);
        }
    }

    /// Waits for the connection if it must. `on_progress` gets the bytes received so far.
    pub(crate) async fn fetch(
        &self,
        file: &str,
        most_bytes: u64,
        on_progress: &dyn Fn(u64),
    ) -> Result<Vec<u8>, Failure> {
        let url = self
            .url(file)
            .ok_or_else(|| Failure::missing(format!("{file} is missing from the folder")))?;
        download::fetch(&url, most_bytes, on_progress)
            .await
            .map_err(|fault| match fault {
                Fault::Refused(404) => {
                    Failure::missing(format!("{file} is missing from the server"))
                }
                Fault::Refused(status) => Failure::missing(format!(
                    "the server answered {status} when asked for {file}"
                )),
                Fault::TooLong => Failure::damaged(format!(
                    "{file} is damaged: it has more than {} bytes",
                    count(most_bytes)
                )),
                Fault::Gone => Failure::missing(format!(
                    "{file} has been moved or changed since it was chosen"
                )),
            })
    }
}

pub(crate) struct Bundle {
    pub(crate) source: Source,
    pub(crate) manifest: Manifest,
    /// The manifest as it was sent, for the worker.
    pub(crate) manifest_json: Vec<u8>,
}

impl Bundle {
    /// Fetches only what the figures need. The rest waits until it is asked for.
    pub(crate) async fn open(source: Source) -> Result<(Self, TestPredictions), Failure> {
        let manifest_json = source
            .fetch(MANIFEST_FILE, MAX_MANIFEST_BYTES, &|_| ())
            .await?;
        let manifest = Manifest::from_json(&manifest_json)?;
        let bundle = Self {
            source,
            manifest,
            manifest_json,
        };
        let test_answers =
            TestPredictions::from_file(&bundle.read(TEST_ANSWERS_FILE).await?, &bundle.manifest);
        Ok((bundle, test_answers?))
    }

    async fn fetch(&self, file: &str, on_progress: &dyn Fn(u64)) -> Result<Vec<u8>, Failure> {
        let bytes = self
            .manifest
            .files
            .get(file)
            .map_or(0, |listed| listed.bytes);
        check_archive_size(bytes).map_err(|cause| Failure::damaged(format!("{file}: {cause}")))?;
        self.source.fetch(file, bytes, on_progress).await
    }

    /// Checked against the manifest.
    pub(crate) async fn read(&self, file: &str) -> Result<Vec<u8>, Failure> {
        let contents = self.fetch(file, &|_| ()).await?;
        self.manifest.verify(file, &contents)?;
        Ok(contents)
    }

    /// The networks of a model before any of its weights have arrived.
    pub(crate) fn no_networks(&self) -> Networks {
        Networks {
            manifest: self.manifest_json.clone(),
            weights: Vec::new(),
            has_later_members: !self.manifest.architecture.has_second_download(),
        }
    }

    /// Adds the weights that `networks` lacks. `on_progress` gets the bytes received so far, and their total.
    pub(crate) async fn complete(
        &self,
        mut networks: Networks,
        on_progress: impl Fn(u64, u64),
    ) -> Result<Networks, Failure> {
        let wanted = self.manifest.architecture.with_only(networks.parts());
        let mut files = wanted.weight_files();
        files.retain(|&file| networks.weights.iter().all(|(name, _)| name != file));
        let total = (files.iter()).fold(0_u64, |sum, &file| {
            sum.saturating_add(self.manifest.files[file].bytes)
        });
        let mut done = 0;
        on_progress(done, total);
        for file in files {
            let contents = self
                .fetch(file, &|received| on_progress(done + received, total))
                .await?;
            done += contents.len() as u64;
            networks.weights.push((file.to_owned(), contents.into()));
        }
        Ok(networks)
    }
}
