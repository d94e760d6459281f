//! What happens to a model after it is deployed. The trainer and the page share all of it.
//!
//! | To | Start at |
//! |---|---|
//! | Keep what a model made of one new photo | [`sorted::Sorted`] |
//! | Write or read a person's labels | [`file::write`] and [`file::read`] |
//! | Combine several reviews | [`merge::merge`] |
//! | Tell whether the photos have changed, and whether the bound holds | [`monitor::Monitoring`] |

pub mod file;
pub mod merge;
pub mod monitor;
pub mod sorted;
