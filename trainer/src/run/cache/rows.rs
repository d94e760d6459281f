//! Keeps what frozen layers made of each image in one file, to which new images are added.
//!
//! The file has its key, the width of a row, and then the records. Each is a row followed by its id, so one that was cut short has no id.
//! Rows stay on disk, so memory does not grow with the data. The system caches what fits.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use candor_images::near_duplicates::Hash;
use candor_nets::Rows;
use candor_training::{RowId, RowStore};

use super::Entry;

const ID_BYTES: usize = size_of::<Hash>() + size_of::<u32>();
/// The file is written again once more than one record in so many is of an image that has gone.
const MOST_STALE: usize = 4;

pub(super) struct RowFile {
    entry: Entry,
    /// There are none until the first row arrives, since that tells the width.
    records: Option<Records>,
}

struct Records {
    file: File,
    /// Where the first record begins.
    start: u64,
    row_bytes: usize,
    count: usize,
    positions: HashMap<RowId, usize>,
}

impl RowFile {
    /// Rows of images that are not wanted may be dropped.
    pub(super) fn open(entry: Entry, is_wanted: impl Fn(&Hash) -> bool) -> Result<Self> {
        let mut records = Records::open(&entry);
        if let Some(old) = &records {
            let mut live =
                Vec::from_iter(old.positions.iter().filter(|(id, _)| is_wanted(&id.image)));
            if (old.count - live.len()) * MOST_STALE > old.count {
                live.sort_by_key(|&(_, position)| position);
                let copy = |file: &mut dyn Write| {
                    let mut record = vec![0; old.row_bytes + ID_BYTES];
                    file.write_all(&(old.row_bytes as u64).to_le_bytes())?;
                    for &(_, &position) in &live {
                        old.read_at(position, 0, &mut record)?;
                        file.write_all(&record)?;
                    }
                    Ok(())
                };
                entry.create(copy)?;
                records = Records::open(&entry);
            }
        }
        Ok(Self { entry, records })
    }
}

impl Records {
    /// A file that cannot be read is only a miss.
    fn open(entry: &Entry) -> Option<Self> {
        let (mut file, mut width) = (entry.open()?, [0; size_of::<u64>()]);
        file.read_exact(&mut width).ok()?;
        let row_bytes = u32::try_from(u64::from_le_bytes(width))
            .ok()
            .filter(|&bytes| bytes > 0)? as usize;
        let start = file.stream_position().ok()?;
        let count =
            ((file.metadata().ok()?.len() - start) / (row_bytes + ID_BYTES) as u64) as usize;
        let mut records = Self {
            file,
            start,
            row_bytes,
            count,
            positions: HashMap::new(),
        };
        for position in 0..count {
            let mut id = [0; ID_BYTES];
            records.read_at(position, row_bytes, &mut id).ok()?;
            let (image, view) = (*id.first_chunk()?, u32::from_le_bytes(*id.last_chunk()?));
            records.positions.insert(RowId { image, view }, position);
        }
        Some(records)
    }

    fn seek(&self, position: usize, offset: usize) -> io::Result<&File> {
        let record = position as u64 * (self.row_bytes + ID_BYTES) as u64;
        (&self.file).seek(SeekFrom::Start(self.start + record + offset as u64))?;
        Ok(&self.file)
    }

    fn read_at(&self, position: usize, offset: usize, bytes: &mut [u8]) -> io::Result<()> {
        self.seek(position, offset)?.read_exact(bytes)
    }

    fn append(&mut self, ids: &[RowId], rows: &Rows) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(rows.bytes().len() + ids.len() * ID_BYTES);
        for (id, row) in ids.iter().zip(rows.bytes().chunks(self.row_bytes)) {
            [row, &id.image, &id.view.to_le_bytes()]
                .into_iter()
                .for_each(|part| bytes.extend_from_slice(part));
        }
        // This writes over any record that a killed run left unfinished.
        self.seek(self.count, 0)?.write_all(&bytes)?;
        self.positions.extend(ids.iter().copied().zip(self.count..));
        self.count += ids.len();
        Ok(())
    }
}

impl RowStore for RowFile {
    fn width(&self) -> Option<usize> {
        Some(self.records.as_ref()?.row_bytes / size_of::<f32>())
    }

    fn find(&self, id: RowId) -> Option<usize> {
        self.records.as_ref()?.positions.get(&id).copied()
    }

    fn add(&mut self, ids: &[RowId], rows: &Rows) -> Result<()> {
        if self.width() != Some(rows.width()) {
            let row_bytes = (rows.width() * size_of::<f32>()) as u64;
            self.entry
                .create(|file| Ok(file.write_all(&row_bytes.to_le_bytes())?))?;
            self.records = Records::open(&self.entry);
        }
        let records = self
            .records
            .as_mut()
            .context("the run's cache changed while it was in use")?;
        let written = records.append(ids, rows);
        written.with_context(|| format!("cannot write {}", self.entry.path.display()))
    }

    fn read(&self, position: usize, row: &mut [u8]) -> Result<()> {
        let read = self
            .records
            .as_ref()
            .context("the cache has no rows")?
            .read_at(position, 0, row);
        read.with_context(|| format!("cannot read {}", self.entry.path.display()))
    }
}
