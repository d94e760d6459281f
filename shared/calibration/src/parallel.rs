//! Shares a pass over many rows among the processor's cores.
//!
//! Its threads end with the pass. A pool would hang in a Python process that has forked.

use std::ops::Range;
use std::sync::LazyLock;
use std::thread;

/// A thread is worth starting for so many numbers.
const NUMBERS_IN_A_PART: usize = 50_000;
/// A row costs as much as so many more numbers.
const ROW_OVERHEAD: usize = 10;
const MOST_PARTS: usize = 16;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// What `work` makes of each part of the rows, in order. The parts do not depend on the number of cores, so sums do not either.
pub(crate) fn in_parts<T: Send>(
    rows: usize,
    numbers_in_a_row: usize,
    work: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    let parts = match cfg!(target_family = "wasm") {
        true => 1,
        false => (rows.saturating_mul(numbers_in_a_row + ROW_OVERHEAD) / NUMBERS_IN_A_PART)
            .clamp(1, MOST_PARTS),
    };
    if parts == 1 {
        return vec![work(0..rows)];
    }
    let threads = parts.min(*CORES);
    let share = |thread: usize| {
        let own = thread * parts / threads..(thread + 1) * parts / threads;
        Vec::from_iter(own.map(|part| work(part * rows / parts..(part + 1) * rows / parts)))
    };
    thread::scope(|scope| {
        let others = Vec::from_iter((1..threads).map(|thread| scope.spawn(move || share(thread))));
        let mut all = share(0);
        for other in others {
            all.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        all
    })
}

/// Each row's result, or the first row's error.
pub(crate) fn try_map<T: Send, E: Send>(
    rows: usize,
    numbers_in_a_row: usize,
    work: impl Fn(usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let mut all = Vec::with_capacity(rows);
    for part in in_parts(rows, numbers_in_a_row, |part| {
        part.map(&work).collect::<Result<Vec<_>, _>>()
    }) {
        all.extend(part?);
    }
    Ok(all)
}
