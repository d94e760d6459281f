//! Fetches files whose size and hash are known, and says where to keep them.

use std::env;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use candor_shared::manifest::Checksum;
use ureq::tls::{RootCerts, TlsConfig};

use crate::progress::Progress;

#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub(crate) bytes: usize,
    pub(crate) sha256: &'a str,
}

impl Expected<'_> {
    pub(crate) fn matches(&self, contents: &[u8]) -> bool {
        Checksum::of(contents).sha256 == self.sha256
    }
}

/// The folder that keeps downloads for all of a user's runs.
pub(crate) fn folder() -> Result<PathBuf> {
    let chosen = env::var_os("CANDOR_CACHE_DIR").map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("candor")));
    folder.context("there is no cache folder for downloads; set CANDOR_CACHE_DIR")
}

pub(crate) fn fetch(name: &str, url: &str, expected: Expected) -> Result<Vec<u8>> {
    // The platform's roots, because offices and schools often add their own.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .timeout_recv_body(Some(Duration::from_secs(3 * 3600)));
    let response = config.build().new_agent().get(url).call()?;

    let task = format!("Downloading {name}, {:.0} MB", expected.bytes as f64 / 1e6);
    let mut progress = Progress::new(&task, expected.bytes);
    let mut body = response
        .into_body()
        .into_reader()
        .take(expected.bytes as u64 + 1);
    let mut bytes = Vec::with_capacity(expected.bytes);
    while let read @ 1.. = body.by_ref().take(1 << 16).read_to_end(&mut bytes)? {
        progress.advance(read);
    }
    ensure!(
        expected.matches(&bytes),
        "the file that arrived has the wrong checksum"
    );
    progress.finish();
    Ok(bytes)
}
