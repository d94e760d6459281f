//! Writes sorted photos as a zip archive, one photo at a time, so that no memory has to hold them all.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, Write};
use std::rc::Rc;

use candor_protocol::reviewing::Packing;
use candor_review::file::Label;
use candor_review::sorted::FolderNames;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use crate::Result;

pub(crate) struct Packer {
    folders: FolderNames,
    /// In lower case, since some disks ignore that.
    names: HashSet<String>,
    archive: Option<ZipWriter<StreamWriter<Written>>>,
    written: Written,
}

/// What has been written since it was last handed to the page.
#[derive(Clone, Default)]
struct Written(Rc<RefCell<Vec<u8>>>);

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Packer {
    pub(crate) fn new(classes: &[String]) -> Self {
        let written = Written::default();
        Self {
            folders: FolderNames::new(classes),
            names: HashSet::new(),
            archive: Some(ZipWriter::new_stream(written.clone())),
            written,
        }
    }

    /// Gives the archive's next bytes.
    pub(crate) fn take(&mut self, step: Packing) -> Result<Vec<u8>> {
        let mut archive = self.archive.take().ok_or("the archive is finished")?;
        if let Packing::Add(path, place, contents) = step {
            // Some programs cannot unpack a stream whose files are merely stored.
            let options = SimpleFileOptions::default()
                .compression_method(CompressionMethod::Deflated)
                .compression_level(Some(1));
            archive.start_file(self.unused_name(&path, place), options)?;
            archive.write_all(&contents)?;
            self.archive = Some(archive);
        } else {
            archive.finish()?;
        }
        Ok(self.written.0.take())
    }

    fn unused_name(&mut self, path: &str, place: Label) -> String {
        let folder = match place {
            Label::Class(class) => &self.folders.classes[class],
            Label::NoneOfThese => &self.folders.none_of_these,
            Label::Skipped => &self.folders.review,
        };
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let mut names = [format!("{folder}/{name}")]
            .into_iter()
            .chain((2..).map(|number| format!("{folder}/{stem} ({number}){ending}")));
        names
            .find(|name| self.names.insert(name.to_lowercase()))
            .unwrap_or_default()
    }
}
