#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod text_and_chart;
