//! A bundle's files, from the page's own server or from the visitor's disk.

use std::collections::HashMap;

use candor_bundle::files::{BundleFiles, check_archive_size};
use candor_bundle::format::{MANIFEST_FILE, MAX_MANIFEST_BYTES, TEST_ANSWERS_FILE};
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::text::count;
use candor_protocol::Networks;
use futures::StreamExt;
use gloo_net::http::Request;
use js_sys::Uint8Array;
use wasm_streams::ReadableStream;
use web_sys::{Blob, RequestCache};

use crate::browser::object_url::ObjectUrl;
use crate::{browser, describe};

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

    pub(crate) async fn of_archive(archive: &Blob) -> Result<Self, String> {
        check_archive_size(archive.size() as u64).map_err(|cause| cause.to_string())?;
        let files = BundleFiles::from_archive(&browser::read(archive).await?);
        let url = |(name, contents): (String, Vec<u8>)| {
            let url = browser::blob(&contents, "").and_then(|blob| ObjectUrl::of(&blob));
            Ok((name, url.map_err(describe)?))
        };
        let files = files.map_err(|cause| cause.to_string())?.0.into_iter();
        files.map(url).collect::<Result<_, _>>().map(Self::Picked)
    }

    /// Lets the browser free a visitor's files, though a signal may still hold the run.
    pub(crate) fn release(&self) {
        if let Self::Picked(files) = self {
            files.values().for_each(ObjectUrl::revoke);
        }
    }

    pub(crate) async fn fetch(
        &self,
        file: &str,
        most_bytes: u64,
        mut on_chunk: impl FnMut(u64),
    ) -> Result<Vec<u8>, String> {
        let failed = |cause: String| format!("{file} could not be downloaded: {cause}");
        let url = self
            .url(file)
            .ok_or_else(|| format!("{file} is missing from the folder"))?;
        // Asking the server each time lets a reload mend a file that arrived damaged.
        let response = Request::get(&url).cache(RequestCache::NoCache).send().await;
        let response = response.map_err(|error| failed(error.to_string()))?;
        let body = match response.status() {
            200 => response
                .body()
                .ok_or_else(|| failed("it is empty".to_owned()))?,
            404 => return Err(format!("{file} is missing from the server")),
            status => return Err(failed(format!("the server answered {status}"))),
        };
        let mut chunks = ReadableStream::from_raw(body).into_stream();
        let mut contents = Vec::new();
        while let Some(chunk) = chunks.next().await {
            let chunk = Uint8Array::from(chunk.map_err(describe).map_err(failed)?);
            if contents.len() as u64 + u64::from(chunk.length()) > most_bytes {
                return Err(format!(
                    "{file} is damaged: it has more than {} bytes",
                    count(most_bytes)
                ));
            }
            contents.extend(chunk.to_vec());
            on_chunk(chunk.length().into());
        }
        Ok(contents)
    }
}

pub(crate) struct Bundle {
    pub(crate) source: Source,
    pub(crate) manifest: Manifest,
    /// The manifest as it was sent, for the worker.
    manifest_json: Vec<u8>,
}

impl Bundle {
    /// Fetches only what the figures need. The rest waits until it is asked for.
    pub(crate) async fn open(source: Source) -> Result<(Self, TestPredictions), String> {
        let manifest_json = source
            .fetch(MANIFEST_FILE, MAX_MANIFEST_BYTES, |_| ())
            .await?;
        let manifest = Manifest::from_json(&manifest_json).map_err(|error| error.to_string())?;
        let bundle = Self {
            source,
            manifest,
            manifest_json,
        };
        let test_answers =
            TestPredictions::from_file(&bundle.read(TEST_ANSWERS_FILE).await?, &bundle.manifest);
        Ok((bundle, test_answers.map_err(|error| error.to_string())?))
    }

    async fn fetch(&self, file: &str, on_chunk: impl FnMut(u64)) -> Result<Vec<u8>, String> {
        let bytes = self
            .manifest
            .files
            .get(file)
            .map_or(0, |listed| listed.bytes);
        check_archive_size(bytes).map_err(|cause| format!("{file}: {cause}"))?;
        self.source.fetch(file, bytes, on_chunk).await
    }

    /// Checked against the manifest.
    pub(crate) async fn read(&self, file: &str) -> Result<Vec<u8>, String> {
        let contents = self.fetch(file, |_| ()).await?;
        let checked = self.manifest.verify(file, &contents);
        checked
            .map(|()| contents)
            .map_err(|error| error.to_string())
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
    ) -> Result<Networks, String> {
        let wanted = self.manifest.architecture.with_only(networks.parts());
        let mut files = wanted.weight_files();
        files.retain(|&file| networks.weights.iter().all(|(name, _)| name != file));
        let total = (files.iter()).fold(0_u64, |sum, &file| {
            sum.saturating_add(self.manifest.files[file].bytes)
        });
        let mut received = 0;
        let mut on_chunk = |bytes| {
            received += bytes;
            on_progress(received, total);
        };
        on_chunk(0);
        for file in files {
            let contents = self.fetch(file, &mut on_chunk).await?;
            networks.weights.push((file.to_owned(), contents.into()));
        }
        Ok(networks)
    }
}
