//! The files and folders that a visitor chose or dropped.

use std::collections::HashMap;

use candor_bundle::files::{ArchiveError, bundle_folder};
use candor_calibration::files::MAX_BYTES;
use candor_protocol::ByteBuf;
use js_sys::{Array, Promise, Reflect};
use leptos::prelude::event_target;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DataTransfer, Event, File, FileList, FileSystemDirectoryEntry, FileSystemEntry,
    FileSystemFileEntry, HtmlInputElement,
};

use super::object_url::ObjectUrl;

/// A tab has 4 GB at most, and a table takes several times its size to read.
const MAX_TABLE_BYTES: u64 = MAX_BYTES / 4;
const TABLE_ENDINGS: [&str; 4] = [".csv", ".tsv", ".txt", ".npz"];

#[derive(Clone)]
pub(crate) struct Picked {
    pub(crate) file: File,
    /// Its path within what was chosen. A loose file has none.
    folder: String,
}

impl Picked {
    fn new(file: File, path: &str) -> Self {
        let folder = path
            .trim_start_matches('/')
            .rsplit_once('/')
            .unwrap_or_default()
            .0
            .to_owned();
        Self { file, folder }
    }

    pub(crate) fn path(&self) -> String {
        match self.is_loose() {
            true => self.file.name(),
            false => format!("{}/{}", self.folder, self.file.name()),
        }
    }

    pub(crate) fn is_loose(&self) -> bool {
        self.folder.is_empty()
    }

    pub(crate) fn is_archive(&self) -> bool {
        self.is_loose() && self.file.name().to_lowercase().ends_with(".zip")
    }

    fn is_table(&self) -> bool {
        let name = self.file.name().to_lowercase();
        TABLE_ENDINGS.iter().any(|ending| name.ends_with(ending))
    }

    /// Whether it looks like results, and not like a photo.
    pub(crate) fn is_results(&self) -> bool {
        !self.is_loose()
            || self.is_table()
            || self.is_archive()
            || self.file.name().ends_with(".json")
    }
}

/// The files of the input that has just changed.
pub(crate) fn chosen(event: &Event) -> Vec<Picked> {
    let input: HtmlInputElement = event_target(event);
    let files = listed(input.files());
    // Otherwise choosing the same file again would do nothing.
    input.set_value("");
    files
}

pub(crate) fn listed(files: Option<FileList>) -> Vec<Picked> {
    let picked = |file: File| {
        let path = Reflect::get(&file, &"webkitRelativePath".into())
            .ok()
            .and_then(|path| path.as_string());
        Picked::new(file, &path.unwrap_or_default())
    };
    let files = files
        .into_iter()
        .flat_map(|list| (0..list.length()).filter_map(move |position| list.get(position)));
    files.map(picked).collect()
}

#[derive(Default)]
pub(crate) struct Dropped {
    pub(crate) files: Vec<Picked>,
    /// Each one's path ends with a slash. Only a drop can tell of these.
    pub(crate) empty_folders: Vec<String>,
}

impl From<Vec<Picked>> for Dropped {
    fn from(files: Vec<Picked>) -> Self {
        Self {
            files,
            empty_folders: Vec::new(),
        }
    }
}

/// Must be called during the drop. It looks `depth` folders deep.
pub(crate) fn dropped(
    data: &DataTransfer,
    depth: usize,
) -> impl Future<Output = Result<Dropped, &'static str>> + use<> {
    let (items, loose) = (data.items(), listed(data.files()));
    let entry = |position| items.get(position)?.webkit_get_as_entry().ok()?;
    let entries = Vec::from_iter((0..items.length()).filter_map(entry));
    async move {
        match entries.iter().any(FileSystemEntry::is_directory) {
            true => walk(entries, depth).await.or(Err(
                "The browser could not read that folder. Choose it with the button instead.",
            )),
            false => Ok(loose.into()),
        }
    }
}

async fn walk(mut entries: Vec<FileSystemEntry>, depth: usize) -> Result<Dropped, JsValue> {
    let Dropped {
        mut files,
        mut empty_folders,
    } = Dropped::default();
    while let Some(entry) = entries.pop() {
        let path = entry.full_path();
        if entry.is_file() {
            let entry: FileSystemFileEntry = entry.unchecked_into();
            let file = Promise::new(&mut |resolve, reject| {
                entry.file_with_callback_and_callback(&resolve, &reject)
            });
            files.push(Picked::new(
                JsFuture::from(file).await?.unchecked_into(),
                &path,
            ));
        } else if path.matches('/').count() <= depth {
            let reader = entry
                .unchecked_into::<FileSystemDirectoryEntry>()
                .create_reader();
            let others = entries.len();
            // A reader gives a hundred entries at a time, and then none.
            loop {
                let batch = Promise::new(&mut |resolve, reject| {
                    reader
                        .read_entries_with_callback_and_callback(&resolve, &reject)
                        .unwrap_or_default();
                });
                let batch: Array = JsFuture::from(batch).await?.unchecked_into();
                if batch.length() == 0 {
                    break;
                }
                entries.extend(batch.iter().map(JsCast::unchecked_into));
            }
            empty_folders.extend(
                (entries.len() == others).then(|| format!("{}/", path.trim_start_matches('/'))),
            );
        }
    }
    Ok(Dropped {
        files,
        empty_folders,
    })
}

/// An address for each file of the outermost bundle, if there is one.
pub(crate) fn bundle(files: &[Picked]) -> Result<Option<HashMap<String, ObjectUrl>>, String> {
    let paths = Vec::from_iter(files.iter().map(Picked::path));
    let folder = match bundle_folder(paths.iter().map(String::as_str)) {
        Err(ArchiveError::NoManifest) => return Ok(None),
        found => found.map_err(|_| "The folder holds several models. Choose one")?,
    };
    let url = |picked: &Picked| {
        let url = ObjectUrl::of(&picked.file).or(Err("The browser could not read the folder"))?;
        Ok((picked.file.name(), url))
    };
    let within = files
        .iter()
        .filter(|picked| picked.folder == folder.trim_end_matches('/'));
    within.map(url).collect::<Result<_, _>>().map(Some)
}

/// Of a folder, only what is named like a table counts.
pub(crate) fn tables(files: Vec<Picked>) -> Vec<File> {
    let tables = files
        .into_iter()
        .filter(|picked| picked.is_loose() || picked.is_table());
    tables.map(|picked| picked.file).collect()
}

/// Each table's name and contents.
pub(crate) async fn read_tables(files: &[File]) -> Result<Vec<(String, ByteBuf)>, String> {
    let (mut tables, mut bytes) = (Vec::new(), 0);
    for file in files {
        bytes += file.size() as u64;
        let contents = match bytes {
            ..=MAX_TABLE_BYTES => super::read(file).await,
            _ => Err(format!(
                "this page reads up to {} MB of predictions. Candor's trainer reads more",
                MAX_TABLE_BYTES / 1_000_000
            )),
        };
        tables.push((
            file.name(),
            contents
                .map_err(|cause| format!("{}: {cause}", file.name()))?
                .into(),
        ));
    }
    Ok(tables)
}
