//! The JavaScript module: from its packed file, from a site, and in Teach's snippet.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use image::imageops::FilterType;
use serde_json::Value;

use crate::browser::{Page, Server, WebGpu};
use crate::candor::{DEFAULT_RUN, TINY_RUN, copy_of_bundle, json_lines, predict, succeed};
use crate::cascade::TINY_DEMO;
use crate::exported::{examples, export, tool};
use crate::host::{Host, SUB_PATH, publish};
use crate::teach::folder_of;

static PACKED: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, source) = (
        Path::new(env!("CARGO_TARGET_TMPDIR")),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../web/module"),
    );
    let said = succeed(npm(folder).args(["pack", "--silent"]).arg(source));
    folder.join(said.trim())
});

fn npm(folder: &Path) -> Command {
    let npm = tool("CANDOR_NPM");
    let path = std::env::var_os("PATH").unwrap();
    let path = npm
        .parent()
        .map(Path::to_owned)
        .into_iter()
        .chain(std::env::split_paths(&path));
    let mut command = Command::new(&npm);
    command
        .current_dir(folder)
        .env("PATH", std::env::join_paths(path).unwrap());
    command
}

pub(crate) fn install(project: &Path) {
    fs::write(project.join("package.json"), "{}").unwrap();
    succeed(
        npm(project)
            .args(["install", "--offline", "--no-audit"])
            .arg(&*PACKED),
    );
}

pub(crate) fn visit(project: &Path, webgpu: WebGpu) -> (Host, Page) {
    let host = Host::start(project);
    let page = Page::at(format!("http://{}{SUB_PATH}", host.address), webgpu, "");
    (host, page)
}

/// What an expression resolves to, or the message that it rejects with.
fn awaited(page: &Page, expression: &str) -> Value {
    let json = page.run(&format!("(async () => {expression})().catch(error => error.message).then(value => JSON.stringify(value) ?? 'null')"));
    serde_json::from_str(json.as_str().unwrap()).unwrap()
}

#[track_caller]
fn assert_close(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            assert!(
                found.keys().eq(expected.keys()),
                "{found:?} for {expected:?}"
            );
            let fields = found.iter().filter(|(name, _)| *name != "file");
            fields.for_each(|(name, value)| assert_close(value, &expected[name]));
        }
        (Value::Number(a), Value::Number(b)) => assert!(
            (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-3,
            "{a} for {b}"
        ),
        _ => assert_eq!(found, expected),
    }
}

#[test]
#[ignore = "needs the page, npm and Chromium: run `cargo xtask check`"]
fn the_packed_module_gives_predicts_answers_for_every_kind_of_picture() {
    let project = copy_of_bundle(&TINY_DEMO);
    install(project.path());
    fs::write(
        project.path().join("index.html"),
        "<!doctype html><img src=wide.jpg><video></video>",
    )
    .unwrap();
    let (wide, mut photos) = (project.path().join("wide.jpg"), examples(&TINY_DEMO));
    image::open(&photos[2])
        .unwrap()
        .resize_exact(301, 200, FilterType::Triangle)
        .save(&wide)
        .unwrap();
    photos.push(wide);
    let expected = json_lines(&succeed(
        predict(&TINY_DEMO)
            .args(["--method=cascade", "--probabilities"])
            .args(&photos),
    ));
    let (_host, page) = visit(project.path(), WebGpu::Missing);
    let run = |expression: &str| awaited(&page, expression);
    run("window.load = (await import('./node_modules/candor-classifier/candor.js')).load");
    run("window.file = async name => (await fetch(name)).blob()");
    assert_eq!(
        run(
            "(window.model = await load('bundle', { method: 'cascade', backend: 'webgpu' })).backend"
        ),
        "cpu"
    );
    run("window.ask = picture => model.classify(picture, { probabilities: true })");

    let all = run(
        "Promise.all([1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(async number => ask(await file(`bundle/example-${number}.png`))))",
    );
    (0..10).for_each(|photo| assert_close(&all[photo], &expected[photo]));
    assert_close(&run("ask(document.querySelector('img'))"), &expected[10]);
    assert_close(
        &run("ask(await createImageBitmap(await file('bundle/example-1.png')))"),
        &expected[0],
    );

    for (expression, words) in [
        (
            "ask(new File(['text'], 'notes.jpg'))",
            "cannot classify notes.jpg: this is not a JPEG",
        ),
        (
            "model.classify(document.querySelector('img'), { threshold: 0.9 })",
            "no option threshold",
        ),
        ("ask('wide.jpg')", "fetch an address first"),
        ("ask(document.querySelector('video'))", "no frame yet"),
        (
            "load('gone.zip')",
            "cannot load gone.zip: the server answered 404",
        ),
        (
            "load('bundle/manifest.json', { method: 'best' })",
            "no method `best`",
        ),
        ("load(await file('wide.jpg'))", "not a whole zip archive"),
        (
            "(model.close(), ask(await file('wide.jpg')))",
            "has been closed",
        ),
    ] {
        let message = run(expression);
        assert!(
            message
                .as_str()
                .is_some_and(|message| message.contains(words)),
            "{expression}: {message}"
        );
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn every_site_has_the_module_which_runs_on_webgpu_and_on_a_webcam() {
    let site = tempfile::tempdir().unwrap();
    publish(&[&TINY_RUN], site.path());
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Software,
        "candor-webcam.html",
    );
    page.until("/% sure|None of its classes/.test(document.querySelector('p').innerText)");
    page.run("document.querySelector('video').srcObject = null");
    let photo = &examples(&TINY_RUN)[0];
    fs::copy(photo, site.path().join("photo.png")).unwrap();
    let found = awaited(
        &page,
        "{
        const model = await (await import('./candor.js')).load('./', { backend: 'webgpu' });
        return [await model.classify(await (await fetch('photo.png')).blob()), model.backend] }",
    );
    assert_close(
        &found[0],
        &json_lines(&succeed(predict(&TINY_RUN).arg(photo)))[0],
    );
    assert_eq!(found[1], "webgpu");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn teach_exports_the_commands_onnx_file_and_a_snippet_that_works_on_another_host() {
    let (_server, address) = Server::start(&TINY_RUN);
    let (teach, project) = (
        Page::at(address, WebGpu::Missing, "#/teach"),
        tempfile::tempdir().unwrap(),
    );
    let photos = folder_of(&[("car", 1, 6), ("frog", 6, 6)]);
    teach.choose("teach-folder", &[photos.path()]);
    teach.taught();
    let [archive, onnx] = ["export", "export-onnx"].map(|button| {
        let (name, contents) = teach.download(button);
        fs::write(project.path().join(&name), contents).unwrap();
        project.path().join(name)
    });
    let commands = project.path().join("command.onnx");
    succeed(&mut export(&archive, &commands));
    assert!(fs::read(onnx).unwrap() == fs::read(commands).unwrap());

    fs::write(project.path().join("index.html"), teach.text("snippet")).unwrap();
    let (_host, page) = visit(project.path(), WebGpu::Missing);
    page.until("document.querySelector('output').innerText == 'Choose a photo.'");
    let frog = DEFAULT_RUN.join("bundle/example-7.png");
    page.tab
        .find_element("input")
        .unwrap()
        .set_input_files(&[frog.to_str().unwrap()])
        .unwrap();
    page.until("document.querySelector('output').innerText.startsWith('frog, ')");
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn serve_lets_other_pages_read_the_module_but_no_run() {
    let (_server, address) = Server::start(&TINY_RUN);
    let is_open = |file: &str| {
        ureq::get(format!("{address}{file}"))
            .config()
            .proxy(None)
            .build()
            .call()
            .unwrap()
            .headers()
            .contains_key("access-control-allow-origin")
    };
    let index = ureq::get(&address)
        .config()
        .proxy(None)
        .build()
        .call()
        .unwrap()
        .body_mut()
        .read_to_string()
        .unwrap();
    let run = index
        .split('"')
        .find(|part| part.starts_with("run-"))
        .unwrap();
    assert_eq!(
        ["candor.js", "", &format!("{run}manifest.json")].map(is_open),
        [true, false, false]
    );
}
