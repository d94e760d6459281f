//! Working memory that is used again, since clearing new memory would keep all but one thread waiting.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

static SPARE: Mutex<Vec<Vec<f32>>> = Mutex::new(Vec::new());

/// It starts with whatever its last user left.
pub(crate) struct Scratch {
    buffer: Vec<f32>,
    size: usize,
}

impl Scratch {
    pub(crate) fn new(size: usize) -> Self {
        // Sizes are rounded up, so that few kinds of buffer are ever kept.
        let rounded = size.next_multiple_of(size.next_power_of_two().div_ceil(8));
        let spare = SPARE.lock().ok().and_then(|mut spare| {
            let position = spare.iter().rposition(|buffer| buffer.len() == rounded)?;
            Some(spare.remove(position))
        });
        Self {
            buffer: spare.unwrap_or_else(|| vec![0.0; rounded]),
            size,
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        /// 160 MB, which is one step's worth for the default recipe.
        const MOST_KEPT: usize = 40_000_000;
        if let Ok(mut spare) = SPARE.lock() {
            spare.push(std::mem::take(&mut self.buffer));
            while spare.iter().map(Vec::len).sum::<usize>() > MOST_KEPT {
                spare.remove(0);
            }
        }
    }
}

impl Deref for Scratch {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.buffer[..self.size]
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[..self.size]
    }
}
