#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod abstention;
mod text_and_chart;
