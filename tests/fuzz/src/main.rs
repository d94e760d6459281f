#![no_main]

use std::sync::LazyLock;

use candor_fuzz::{TARGETS, Target};

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("CANDOR_FUZZ_TARGET").expect("run `cargo xtask fuzz`");
    let found = TARGETS.into_iter().find(|&(other, _)| other == name);
    found.expect("there is a target of that name").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    CHOSEN(bytes);
});
