#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod file;
mod merge;

use candor_review::file::{Label, Reason, Row};

fn row(photo: u8, label: Label, reason: Reason) -> Row {
    Row {
        file: format!("inbox/{photo}.jpg"),
        fingerprint: format!("{photo:02x}").repeat(32),
        label,
        reason,
        recorded: None,
    }
}
