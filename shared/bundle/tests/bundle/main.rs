#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod archive;
mod format_1;
mod independent_members;
mod manifest;
mod method;
mod recommend;
mod test_predictions;
