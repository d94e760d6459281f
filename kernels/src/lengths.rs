//! Checks the lengths of slices. The kernels walk theirs with `zip` and `chunks`, which would pass over a wrong one in silence.

/// Gives the number of parts of `size` in a slice, and panics unless it is a whole number of them.
#[track_caller]
pub(crate) fn whole<T>(name: &str, slice: &[T], size: usize) -> usize {
    let length = slice.len();
    assert!(
        size > 0 && length.is_multiple_of(size),
        "{name} has {length} numbers, which is no multiple of {size}"
    );
    length / size
}

#[track_caller]
pub(crate) fn exactly<T>(name: &str, slice: &[T], length: usize) {
    assert!(
        slice.len() == length,
        "{name} has {} numbers, but must have {length}",
        slice.len()
    );
}
