//! The page and some runs' bundles, as the files of one static site.
//!
//! All but a few files lie in folders that are named after their contents. So `index.html` alone, or
//! the JavaScript module, decides which deployment a browser sees, and no cache can mix two.

mod page;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use axum::body::Bytes;
use candor_bundle::format::{BACKBONE_FILE, MANIFEST_FILE};
use candor_bundle::integrity::Checksum;
use candor_bundle::manifest::Manifest;
use data_encoding::{BASE64, HEXLOWER};
use maud::html;
use serde_json::json;

use crate::io::wording::joined;
use crate::run::folder::BUNDLE;
use crate::run::initial_weights::InitialWeights;
use crate::run::installation::packed_backbone;
use crate::run::saved_model::SavedModel;
use crate::run::saved_model::files::{file_within, read_archive, read_manifest};

pub(crate) const INDEX: &str = "index.html";
pub(crate) const SERVICE_WORKER: &str = "service-worker.js";
/// The JavaScript module, its types and its example. Other pages rely on their addresses.
const MODULE: [&str; 3] = ["candor.js", "candor.d.ts", "candor-webcam.html"];
/// The start of the names of the worker's files.
const WORKER: &str = "candor-worker";
/// The starts of the folders' names.
const APP: &str = "app-";
const RUN: &str = "run-";
const GENERAL: &str = "general-";
/// How many digits of a hash follow those.
const DIGITS: usize = 12;

pub(crate) struct Site {
    pub(crate) index: String,
    pub(crate) service_worker: String,
    /// The JavaScript module's files, by their names.
    pub(crate) module: BTreeMap<&'static str, String>,
    /// The others, by their addresses within the site.
    pub(crate) files: BTreeMap<String, Contents>,
}

/// A run's name on the page, and its bundle's folder or archive.
pub(crate) struct NamedRun {
    name: String,
    pub(crate) bundle: PathBuf,
}

#[derive(Clone)]
pub(crate) enum Contents {
    OnDisk(PathBuf),
    InMemory(Bytes),
}

#[derive(Clone)]
pub(crate) struct Listed {
    name: String,
    contents: Contents,
    checksum: Checksum,
}

type Listing = Vec<Listed>;

impl NamedRun {
    /// Each is named after its folder or its archive.
    pub(crate) fn locate(runs: &[PathBuf]) -> Result<Vec<Self>> {
        let mut names = HashSet::new();
        let named = |run: &PathBuf| {
            let bundle = SavedModel::locate(run)?;
            let mut path = bundle.canonicalize()?;
            if path.is_file() {
                path.set_extension("");
            }
            let name = path
                .iter()
                .rfind(|&name| name != BUNDLE)
                .unwrap_or_default();
            let name = name.to_string_lossy().into_owned();
            ensure!(
                names.insert(name.clone()),
                "{}: another run is called {name} too, and the page names runs after their folders",
                run.display()
            );
            Ok(Self { name, bundle })
        };
        runs.iter().map(named).collect()
    }

    /// Of a damaged folder, only as much as lets the page name the fault.
    fn listing(&self) -> Result<Listing> {
        if self.bundle.is_file() {
            let files = read_archive(&self.bundle)?.0.into_iter();
            return Ok(files
                .map(|(name, bytes)| Listed::in_memory(name, bytes.into()))
                .collect());
        }
        let json = read_manifest(&self.bundle).unwrap_or_default();
        let files = Manifest::from_json(&json).map(|manifest| manifest.files);
        let files = files.into_iter().flatten();
        let listed = |(name, checksum): (String, _)| {
            Some(Listed {
                contents: Contents::OnDisk(file_within(&self.bundle, &name).ok()?),
                name,
                checksum,
            })
        };
        let manifest = Listed::in_memory(MANIFEST_FILE.to_owned(), json.into());
        Ok(files.filter_map(listed).chain([manifest]).collect())
    }
}

impl Listed {
    fn in_memory(name: String, bytes: Bytes) -> Self {
        Self {
            name,
            checksum: Checksum::of(&bytes),
            contents: Contents::InMemory(bytes),
        }
    }

    /// Without it the site still works, so a failure is only a warning.
    pub(crate) fn general_encoder() -> Option<Self> {
        let stages = match packed_backbone() {
            Some(file) => fs::read(&file).with_context(|| file.display().to_string()),
            None => InitialWeights::general_encoder(),
        };
        let stages = stages.inspect_err(|cause| {
            eprintln!("warning: the page's Teach view will be off: {cause:#}")
        });
        Some(Self::in_memory(
            BACKBONE_FILE.to_owned(),
            stages.ok()?.into(),
        ))
    }
}

impl Site {
    /// The first run is the one that the page starts with.
    pub(crate) fn assemble(runs: &[NamedRun], general: Option<&Listed>) -> Result<Self> {
        let mut page = page::files()?;
        let mut take = |name: &str| -> Result<_> {
            let file = page.remove(name);
            let file = file.with_context(|| format!("the page has no {name}"))?;
            Ok(String::from_utf8(file.into())?)
        };
        let (index, service_worker) = (take(INDEX)?, take(SERVICE_WORKER)?);
        let module = MODULE.into_iter().map(|name| Ok((name, take(name)?)));
        let mut module: BTreeMap<_, _> = module.collect::<Result<_>>()?;
        let (mut files, mut integrities) = (BTreeMap::new(), BTreeMap::new());
        let mut add = |prefix, listing: Listing| {
            let hashes = listing
                .iter()
                .map(|file| format!("{} {}", file.name, file.checksum.sha256));
            let folder = format!("{prefix}{}/", short_hash(&joined(hashes, "\n")));
            for Listed {
                name,
                contents,
                checksum,
            } in listing
            {
                let hash = HEXLOWER
                    .decode(checksum.sha256.as_bytes())
                    .unwrap_or_default();
                integrities.insert(
                    folder.clone() + &name,
                    format!("sha256-{}", BASE64.encode(&hash)),
                );
                files.insert(folder.clone() + &name, contents);
            }
            folder
        };
        let page = page.into_iter();
        let app = add(
            APP,
            page.map(|(name, bytes)| Listed::in_memory(name, bytes))
                .collect(),
        );
        let tags = html! {
            @for run in runs { meta name="candor-run" content=(add(RUN, run.listing()?)) data-name=(run.name); }
            @if let Some(file) = general {
                meta name="candor-general" content=(add(GENERAL, vec![file.clone()])) data-bytes=(file.checksum.bytes);
            }
        };
        // Trunk starts every address with ./, in either kind of quotes.
        let index = ['"', '\''].iter().fold(index, |index, quote| {
            index.replace(&format!("{quote}./"), &format!("{quote}./{app}"))
        });
        for text in module.values_mut() {
            *text = text.replace(&format!("./{WORKER}"), &format!("./{app}{WORKER}"));
        }
        let version = short_hash(&[&*index, &tags.0, &service_worker].concat());
        let head_end = html! { (tags) meta name="candor-version" content=(version); }.0 + "</head>";
        let deployment =
            json!({ "version": version, "files": integrities, "onDemand": GENERAL }).to_string();
        Ok(Self {
            index: index.replacen("</head>", &head_end, 1),
            service_worker: service_worker.replacen(
                "\"DEPLOYMENT\"",
                &json!(deployment).to_string(),
                1,
            ),
            module,
            files,
        })
    }
}

/// Whether a page of another origin may read this file. The module's program holds nothing of the user's.
pub(crate) fn is_for_any_page(address: &str) -> bool {
    let in_app = address
        .strip_prefix(APP)
        .and_then(|rest| rest.split_once('/'));
    MODULE.contains(&address) || in_app.is_some_and(|(_, name)| name.starts_with(WORKER))
}

pub(crate) fn is_folder_name(name: &str) -> bool {
    let mut hashes = [APP, RUN, GENERAL]
        .into_iter()
        .filter_map(|prefix| name.strip_prefix(prefix));
    hashes.any(|hash| hash.len() == DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn short_hash(text: &str) -> String {
    Checksum::of(text.as_bytes()).sha256[..DIGITS].to_owned()
}
