//! Fetches the bundle from the page's own server, and checks each file.

use candor_protocol::Networks;
use candor_shared::evidence::Evidence;
use candor_shared::manifest::{
    BACKBONE_FILE, ENSEMBLE_FILE, EVIDENCE_FILE, MANIFEST_FILE, Manifest,
};
use futures::StreamExt;
use gloo_net::http::Request;
use js_sys::Uint8Array;
use wasm_streams::ReadableStream;
use web_sys::RequestCache;

use crate::describe;
use crate::state::Record;

pub(crate) fn url(file: &str) -> String {
    format!("bundle/{file}")
}

/// Also returns the manifest as it was sent, for the worker.
pub(crate) async fn record() -> Result<(Record, Vec<u8>), String> {
    let json = fetch(MANIFEST_FILE, |_| ()).await?;
    let manifest = Manifest::from_json(&json).map_err(|error| error.to_string())?;
    let evidence = verified(&manifest, EVIDENCE_FILE, |_| ()).await?;
    let evidence = Evidence::from_json(&evidence, &manifest).map_err(|error| error.to_string())?;
    Ok((Record { manifest, evidence }, json))
}

/// `on_progress` gets the bytes received so far, and their total.
pub(crate) async fn networks(
    manifest: &Manifest,
    manifest_json: Vec<u8>,
    on_progress: impl Fn(u64, u64),
) -> Result<Networks, String> {
    let total = [BACKBONE_FILE, ENSEMBLE_FILE]
        .iter()
        .map(|&file| manifest.files[file].bytes)
        .sum();
    let mut received = 0;
    let mut on_chunk = |bytes| {
        received += bytes;
        on_progress(received, total);
    };
    Ok(Networks {
        manifest: manifest_json,
        ensemble: verified(manifest, ENSEMBLE_FILE, &mut on_chunk).await?,
        backbone: verified(manifest, BACKBONE_FILE, &mut on_chunk).await?,
    })
}

pub(crate) async fn verified(
    manifest: &Manifest,
    file: &str,
    on_chunk: impl FnMut(u64),
) -> Result<Vec<u8>, String> {
    let contents = fetch(file, on_chunk).await?;
    manifest
        .verify(file, &contents)
        .map_err(|error| error.to_string())?;
    Ok(contents)
}

async fn fetch(file: &str, mut on_chunk: impl FnMut(u64)) -> Result<Vec<u8>, String> {
    let failed = |cause: String| format!("{file} could not be downloaded: {cause}");
    // Asking the server each time keeps a new manifest from meeting old weights.
    let response = Request::get(&url(file))
        .cache(RequestCache::NoCache)
        .send()
        .await;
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
        contents.extend(chunk.to_vec());
        on_chunk(chunk.length().into());
    }
    Ok(contents)
}
