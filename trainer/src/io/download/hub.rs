//! Weights from the Hugging Face hub, by the conventions of its own client.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use super::attempt::NotFound;
use super::{Download, Expected};
use crate::io::whole_file::write_whole;

pub(crate) struct HubModel {
    pub(crate) publisher: &'static str,
    pub(crate) name: &'static str,
    /// A commit, so that a new upload by its publisher changes nothing.
    pub(crate) revision: &'static str,
    pub(crate) expected: Expected<'static>,
}

impl HubModel {
    /// Its safetensors file, which is downloaded once.
    pub(crate) fn weights(&self) -> Result<Vec<u8>> {
        let (publisher, name, folder) = (self.publisher, self.name, super::folder()?);
        let path = folder.join(format!("{name}.safetensors"));
        let kept = |path: &PathBuf| {
            fs::read(path)
                .ok()
                .filter(|bytes| self.expected.matches(bytes))
        };
        if let Some(bytes) = kept(&path) {
            return Ok(bytes);
        }
        let is_on =
            |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        if variable("HF_HUB_OFFLINE").is_some_and(is_on) {
            let Some(bytes) = self.in_hub_cache().as_ref().and_then(kept) else {
                bail!(
                    "HF_HUB_OFFLINE is set, and {publisher}/{name} has not been downloaded; unset it to download the weights"
                );
            };
            return Ok(bytes);
        }

        let hub = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".to_owned());
        let token = variable("HF_TOKEN");
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        let fetch = |revision: &str| {
            let url = format!(
                "{}/{publisher}/{name}/resolve/{revision}/model.safetensors",
                hub.trim_end_matches('/')
            );
            let mut download = Download::new(name, &url, self.expected);
            download.token = token.as_deref();
            download.silence = seconds
                .filter(|&seconds| seconds > 0)
                .map_or(download.silence, Duration::from_secs);
            let store = |bytes: Vec<u8>| {
                write_whole(&path, |file| Ok(file.write_all(&bytes)?)).map(|()| bytes)
            };
            download
                .fetch(&folder, store)
                .with_context(|| format!("could not download the pretrained weights from {url}"))
        };
        match fetch(self.revision) {
            // Some mirrors hold only `main`. The checksum shows whether that is the same file.
            Err(pinned) if pinned.is::<NotFound>() => {
                fetch("main").map_err(|cause| pinned.context(format!("{cause:#}")))?
            }
            fetched => fetched?,
        }
    }

    /// Where the hub's own client would have put it.
    fn in_hub_cache(&self) -> Option<PathBuf> {
        let folder = |name, rest| Some(PathBuf::from(variable(name)?).join(rest));
        let cache = folder("HF_HUB_CACHE", "")
            .or(folder("HF_HOME", "hub"))
            .or(folder("XDG_CACHE_HOME", "huggingface/hub"))
            .or_else(|| Some(dirs::home_dir()?.join(".cache/huggingface/hub")))?;
        Some(cache.join(format!(
            "models--{}--{}/blobs/{}",
            self.publisher, self.name, self.expected.sha256
        )))
    }
}

fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}
