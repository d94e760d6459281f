//! The page's main paths in Firefox and in WebKit, which is Safari's engine. `cargo xtask browsers` runs these.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

#[allow(dead_code, reason = "the tests in Chromium use the rest")]
#[path = "../end_to_end/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests in Chromium use the rest")]
#[path = "../end_to_end/candor.rs"]
mod candor;
mod paths;
mod webdriver;

use std::process::Command;

use serde_json::json;

use webdriver::Session;

fn program(variable: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("`cargo xtask browsers` names a program in {variable}"))
}

#[test]
#[ignore = "needs the page and Firefox: run `cargo xtask browsers`"]
fn firefox() {
    // These keep it from calling its maker's servers, or a proxy.
    let prefs = json!({ "network.proxy.type": 0, "network.dns.forceResolve": "127.0.0.1" });
    let options = json!({ "binary": program("FIREFOX"), "args": ["-headless"], "prefs": prefs });
    let session = Session::start(
        Command::new(program("GECKODRIVER")),
        &json!({ "moz:firefoxOptions": options }),
    );
    paths::take_all(&session, "firefox");
}

#[test]
#[ignore = "needs the page and WebKit: run `cargo xtask browsers`"]
fn webkit() {
    paths::take_all(
        &Session::start(Command::new(program("WEBKIT_DRIVER")), &json!({})),
        "webkit",
    );
}
