//! The pretrained weights: from a file that the user names, or downloaded once.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use candor_nets::{Device, ResNet};
use candor_shared::manifest::Checksum;
use ureq::tls::{RootCerts, TlsConfig};

use crate::progress::Progress;
use crate::run_folder::write_whole;

const MODEL: &str = "timm/resnet18.a1_in1k";
const BYTES: usize = 46_807_446;
const SHA256: &str = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612";
/// Ten times a ResNet-18 in f32.
const MAX_FILE_BYTES: u64 = 500_000_000;

pub(crate) struct Pretrained {
    pub(crate) network: ResNet,
    pub(crate) sha256: String,
}

impl Pretrained {
    pub(crate) fn load(file: Option<&Path>, device: &Device) -> Result<Self> {
        let parse = |bytes: Vec<u8>| {
            let sha256 = Checksum::of(&bytes).sha256;
            let network = ResNet::pretrained(bytes, device).context("not an ImageNet ResNet-18")?;
            Ok(Self { network, sha256 })
        };
        match file {
            Some(file) => read_named(file)
                .and_then(parse)
                .with_context(|| file.display().to_string()),
            None => parse(cached_or_downloaded()?),
        }
    }
}

fn read_named(file: &Path) -> Result<Vec<u8>> {
    ensure!(
        fs::metadata(file)?.len() <= MAX_FILE_BYTES,
        "the file is far too large for a ResNet-18"
    );
    Ok(fs::read(file)?)
}

fn cached_or_downloaded() -> Result<Vec<u8>> {
    let folder = env::var_os("CANDOR_CACHE_DIR").map(PathBuf::from);
    let folder = folder.or_else(|| Some(dirs::cache_dir()?.join("candor")));
    let folder =
        folder.context("there is no cache folder for the weights; set CANDOR_CACHE_DIR")?;
    let path = folder.join("resnet18.a1_in1k.safetensors");
    if let Ok(bytes) = fs::read(&path)
        && Checksum::of(&bytes).sha256 == SHA256
    {
        return Ok(bytes);
    }

    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let url = format!(
        "{}/{MODEL}/resolve/main/model.safetensors",
        hub.trim_end_matches('/')
    );
    let bytes = download(&url).map_err(|cause| {
        anyhow!(
            "could not download the pretrained weights: {cause:#}\n\
             Fetch {url}\non a computer that is online, and name the file here:\n  \
             cargo run -p trainer -- --weights model.safetensors"
        )
    })?;
    write_whole(&path, |file| Ok(file.write_all(&bytes)?))?;
    Ok(bytes)
}

fn download(url: &str) -> Result<Vec<u8>> {
    // The platform's roots, because offices and schools often add their own.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    let response = config.build().new_agent().get(url).call()?;

    let mut progress = Progress::new("Downloading ResNet-18, 47 MB", BYTES);
    let mut body = response.into_body().into_reader().take(BYTES as u64 + 1);
    let mut bytes = Vec::with_capacity(BYTES);
    while let read @ 1.. = body.by_ref().take(1 << 16).read_to_end(&mut bytes)? {
        progress.advance(read);
    }
    ensure!(
        Checksum::of(&bytes).sha256 == SHA256,
        "the file that arrived has the wrong checksum"
    );
    progress.finish();
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use candor_nets::Rows;

    use super::*;

    #[test]
    fn logits_match_timm() -> Result<()> {
        let Some(expected) = candor_test_data::path("timm-logits.json") else {
            return Ok(());
        };
        let expected = fs::read(expected)?;
        let expected: serde_json::Value = serde_json::from_slice(&expected)?;
        let expected: Vec<f32> = serde_json::from_value(expected["logits"][MODEL].clone())?;

        let value = |i: usize| {
            let [c, h, w] = [i / (96 * 96), i / 96 % 96, i % 96].map(|index| index as f64);
            ((0.11 * h + c).sin() * (0.07 * w * (c + 1.0)).cos()) as f32
        };
        let input = Rows::from_iter([(0..3 * 96 * 96).map(value).collect()]);
        let device = &Device::flex();
        let network = Pretrained::load(None, device)?.network;
        let logits = candor_nets::logits(
            &network.last,
            &network.early_activations(&input, device),
            device,
        );

        let logits: Vec<f32> = logits.into_iter().flatten().collect();
        assert_eq!(logits.len(), expected.len());
        let worst = logits
            .iter()
            .zip(&expected)
            .map(|(a, b)| (a - b).abs())
            .max_by(f32::total_cmp);
        println!("largest difference from timm: {worst:?}");
        assert!(worst.is_some_and(|worst| worst < 1e-3));
        Ok(())
    }
}
