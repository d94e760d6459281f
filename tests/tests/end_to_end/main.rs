//! Candor as its users meet it: the `candor` command, and the page in a real browser.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod browser;
mod candor;
mod download;
mod fallback;
mod page;
mod parity;
mod predict;
mod train;
