//! A taught model is found again, whatever the browser or another tab does meanwhile.

use crate::browser::{Page, WebGpu};
use crate::candor::TINY_RUN;
use crate::teach::{STORED, assert_classes, folder_of};

/// As Safari's private windows do, it refuses Blobs. `closeAll()` is what iOS does to a background tab.
const SAFARI: &str = "
    const put = IDBObjectStore.prototype.put, transaction = IDBDatabase.prototype.transaction, connections = new Set();
    IDBObjectStore.prototype.put = function (value, key) { if (value instanceof Blob) throw new DOMException('', 'DataCloneError'); return put.call(this, value, key) };
    IDBDatabase.prototype.transaction = function (...all) { connections.add(this); return transaction.apply(this, all) };
    window.closeAll = () => connections.forEach(connection => connection.close());
    window.confirm = () => true";

fn taught() -> Page {
    let page = Page::open(&TINY_RUN, WebGpu::Missing, "#/lessons");
    page.reopen_with("?safari#/teach", SAFARI);
    let folder = folder_of(&[("car", 1, 4), ("frog", 6, 4)]);
    page.choose("teach-folder", &[folder.path()]);
    page.taught();
    // Two classes, eight photos, and the model's three parts.
    page.until(&format!("{STORED} == 13"));
    page
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_plain_address_offers_the_model_and_follows_another_tab() {
    let page = taught();
    page.go("#/lessons/quiz");
    page.find("question", " img");
    page.reopen_with("", "");
    page.find("run", " [value=taught]");
    page.click("taught-offer", " a");
    page.assert_says("Its record on 8 test images");

    let other = page.other_tab("#/teach");
    other
        .wait_for_element("[data-testid=teach-result]")
        .unwrap();
    page.run("new MutationObserver(() => window.error ??= document.querySelector('[data-testid=error]')).observe(document.body, { subtree: true, childList: true })");
    other
        .evaluate(
            "document.querySelector('[data-testid=remove-photo]').click()",
            false,
        )
        .unwrap();
    other
        .wait_for_element("[data-testid=teach-result][data-tested='7']")
        .unwrap();
    page.tab.activate().unwrap();
    page.assert_says("Its record on 7 test images");
    assert_eq!(page.run("!window.error"), true);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_closed_database_is_opened_again_and_a_failed_erasure_says_so() {
    let page = taught();
    page.run("closeAll()");
    page.click("remove-photo", "");
    assert_eq!(page.taught().1, 7);
    page.until(&format!("{STORED} == 12"));
    assert_eq!(page.count("[data-testid=not-stored]"), 0);

    page.run("window.clear = IDBObjectStore.prototype.clear; IDBObjectStore.prototype.clear = function () { this.transaction.abort() }");
    page.click("erase", "");
    assert!(page.text("error").starts_with("Nothing was erased"));
    assert_classes(&page, "car: 3 photos; frog: 4 photos");
    page.run("IDBObjectStore.prototype.clear = clear; closeAll()");
    page.click("erase", "");
    page.find("class", "[data-name='Class 1']");
    page.until(&format!("{STORED} == 0"));
    assert_eq!(page.count("[data-testid=error]"), 0);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_model_that_was_stored_as_blobs_and_without_suspects_opens_with_no_training() {
    let page = taught();
    let before = page.download("export");
    page.run(
        "new Promise(done => indexedDB.open(`candor ${location.pathname}`).onsuccess = ({ target }) => {
            const transaction = target.result.transaction('values', 'readwrite');
            transaction.oncomplete = done;
            transaction.objectStore('values').openCursor().onsuccess = ({ target: { result: record } }) => {
                if (!record) return;
                const { key, value } = record;
                if (key == 'report') { delete value[1].suspects; delete value[1].crowded }
                delete value.folder;
                record.update(value instanceof Uint8Array ? new Blob([value]) : value);
                record.continue() } })",
    );
    page.reopen_with(
        "?earlier#/teach",
        "const post = Worker.prototype.postMessage; window.asked = [];
         Worker.prototype.postMessage = function (request) { asked.push(...Object.keys(request)); post.call(this, request) }",
    );
    assert_eq!(page.taught().1, 8);
    assert!(page.download("export") == before);
    let asked = page.run("asked.join()").to_string();
    assert!(
        asked.contains("Unpack") && !asked.contains("Teach") && !asked.contains("Examine"),
        "{asked}"
    );
}
