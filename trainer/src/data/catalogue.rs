//! The data sets that `--data` knows by name.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use candor_bundle::manifest::DatasetCredit;
use flate2::read::GzDecoder;

use super::listing::Counts;
use super::sample;
use crate::io::download::{self, Download, Expected};
use crate::io::whole_file::rename;
use crate::io::wording::nearest;

pub(super) struct Archive<'a> {
    name: &'a str,
    url: &'a str,
    expected: Expected<'a>,
    pub(super) counts: Counts,
}

const fn archive<'a>(
    name: &'a str,
    url: &'a str,
    (bytes, sha256): (usize, &'a str),
    (classes, [train, test], side): (usize, [usize; 2], u32),
) -> Archive<'a> {
    Archive {
        name,
        url,
        expected: Expected { bytes, sha256 },
        counts: Counts {
            classes,
            splits: [train, 0, 0, test],
            side,
        },
    }
}

static ARCHIVES: [Archive; 4] = [
    archive(
        "cifar10",
        "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
        (
            170_052_171,
            "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
        ),
        (10, [50_000, 10_000], 32),
    ),
    archive(
        "cifar100",
        "https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz",
        (
            168_513_733,
            "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
        ),
        (100, [50_000, 10_000], 32),
    ),
    archive(
        "tiny-imagenet",
        "http://cs231n.stanford.edu/tiny-imagenet-200.zip",
        (
            248_100_043,
            "6198c8ae015e2b3e007c7841da39ec069199b9aa3bfa943a462022fe5e43c821",
        ),
        (200, [100_000, 10_000], 64),
    ),
    archive(
        "imagenette",
        "https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-160.tgz",
        (
            99_003_388,
            "64d0c4859f35a461889e0147755a999a48b49bf38a7e0f9bd27003f10db02fe5",
        ),
        (10, [9_469, 3_925], 160),
    ),
];

const IMAGENETTE: [(&str, &str); 10] = [
    ("n01440764", "tench"),
    ("n02102040", "English springer"),
    ("n02979186", "cassette player"),
    ("n03000684", "chain saw"),
    ("n03028079", "church"),
    ("n03394916", "French horn"),
    ("n03417042", "garbage truck"),
    ("n03425413", "gas pump"),
    ("n03445777", "golf ball"),
    ("n03888257", "parachute"),
];

/// Imagenette's credit and class names, if these are its class folders.
pub(super) fn imagenette(folders: &[String]) -> Option<(DatasetCredit, Vec<String>)> {
    let credit = DatasetCredit {
        name: "Imagenette".to_owned(),
        credit: Some("Jeremy Howard's selection from ImageNet, 2019".to_owned()),
    };
    (folders == IMAGENETTE.map(|(id, _)| id))
        .then(|| (credit, IMAGENETTE.map(|(_, name)| name.to_owned()).into()))
}

pub(super) fn named(name: &str) -> Result<&'static Archive<'static>> {
    let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    ensure!(
        plain(name) != "imagenet",
        "ImageNet cannot be downloaded without an account; give --data the folder that holds your train and val"
    );
    ARCHIVES
        .iter()
        .find(|archive| plain(archive.name) == plain(name))
        .with_context(|| {
            let names = Vec::from_iter(
                ARCHIVES
                    .iter()
                    .map(|archive| archive.name)
                    .chain([sample::NAME]),
            );
            format!(
                "there is no folder {name}; the nearest data set's name is {} (of {})",
                nearest(name, names.iter().copied()),
                names.join(", ")
            )
        })
}

impl Archive<'_> {
    /// Where it lies, once it has been downloaded.
    pub(super) fn folder(&self) -> Result<PathBuf> {
        self.unpacked_in(&download::folder()?)
    }

    fn unpacked_in(&self, downloads: &Path) -> Result<PathBuf> {
        let Self {
            name,
            url,
            expected,
            ..
        } = *self;
        let folder = downloads.join(name);
        if folder.is_dir() {
            return Ok(folder);
        }
        let unpack = |bytes: Vec<u8>| {
            // Aside, so that a folder of this name is always whole.
            let aside = tempfile::tempdir_in(downloads)?;
            if url.ends_with(".zip") {
                zip::ZipArchive::new(Cursor::new(&bytes))?.extract(&aside)?;
            } else {
                tar::Archive::new(GzDecoder::new(bytes.as_slice())).unpack(&aside)?;
            }
            // Another cell of a study may have got there first.
            Ok(rename(aside.path(), &folder)
                .or_else(|cause| folder.is_dir().then_some(()).ok_or(cause))?)
        };
        let unpacked = Download::new(name, url, expected).fetch(downloads, unpack).map_err(|cause| {
            anyhow!("could not download {name}: {cause:#}\nFetch {url}\non a computer that is online, unpack it, and give --data its folder")
        })?;
        unpacked.with_context(|| format!("cannot unpack {name} into {}", downloads.display()))?;
        Ok(folder)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use candor_bundle::integrity::Checksum;

    use super::*;
    use crate::io::download::tests::{self as server, Act};

    /// A server on loopback that redirects once, as CIFAR's has done, then sends `body` and stops.
    fn serve(file: &str, body: &[u8]) -> Result<String> {
        let (address, _) = server::serve(body, &[Act::Redirect, Act::Send])?;
        Ok(format!("{address}/{file}"))
    }

    fn archives() -> Result<[(&'static str, Vec<u8>); 2]> {
        let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
            Vec::new(),
            Default::default(),
        ));
        let mut header = tar::Header::new_gnu();
        header.set_size(5);
        header.set_mode(0o644);
        tar.append_data(&mut header, "set/names.txt", b"apple".as_slice())?;
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("set/names.txt", zip::write::SimpleFileOptions::default())?;
        zip.write_all(b"apple")?;
        Ok([
            ("set.tgz", tar.into_inner()?.finish()?),
            ("set.zip", zip.finish()?.into_inner()),
        ])
    }

    #[test]
    fn an_archive_is_checked_and_unpacked_once() -> Result<()> {
        for (file, bytes) in archives()? {
            let (downloads, sha256) = (tempfile::tempdir()?, Checksum::of(&bytes).sha256);
            let unpack = |url: &str| {
                archive("set", url, (bytes.len(), &sha256), (1, [1, 1], 1))
                    .unpacked_in(downloads.path())
            };

            let refusal = unpack(&serve(file, &bytes[1..])?)
                .expect_err("a damaged archive")
                .to_string();
            assert!(
                refusal.contains("wrong checksum") && refusal.contains("--data"),
                "{refusal}"
            );
            assert_eq!(fs::read_dir(&downloads)?.count(), 0);

            let url = serve(file, &bytes)?;
            // The server has stopped by the second time.
            for _ in 0..2 {
                assert_eq!(fs::read(unpack(&url)?.join("set/names.txt"))?, b"apple");
            }
        }
        Ok(())
    }
}
