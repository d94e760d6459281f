//! Runs the examples in `docs/deploying.md` as they are written.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::browser::WebGpu;
use crate::candor::{DEFAULT_RUN, candor, copy_of_bundle, json_lines, predict, succeed};
use crate::exported::{examples, tool};
use crate::module::{install, visit};

fn blocks(language: &str) -> Vec<&'static str> {
    let parts = include_str!("../../../docs/deploying.md").split("```");
    let blocks =
        Vec::from_iter(parts.filter_map(|part| part.strip_prefix(language)?.strip_prefix('\n')));
    assert!(!blocks.is_empty(), "{language}");
    blocks
}

#[test]
#[cfg(unix)]
#[ignore = "needs the page, ONNX Runtime, npm and Chromium: run `cargo xtask check`"]
fn every_example_gives_predicts_answer() {
    let project = tempfile::tempdir().unwrap();
    let here = |name: &str| project.path().join(name);
    for folder in ["runs", "inbox", "bin"] {
        fs::create_dir(here(folder)).unwrap();
    }
    fs::rename(copy_of_bundle(&DEFAULT_RUN).path(), here("runs/mine")).unwrap();
    std::os::unix::fs::symlink(candor().get_program(), here("bin/candor")).unwrap();
    for (number, example) in examples(&DEFAULT_RUN).iter().enumerate() {
        image::open(example)
            .unwrap()
            .save(here(&format!("inbox/{number}.jpg")))
            .unwrap();
    }
    fs::copy(here("inbox/6.jpg"), here("photo.jpg")).unwrap();
    let expected = &json_lines(&succeed(predict(&DEFAULT_RUN).arg(here("photo.jpg"))))[0];
    let label = expected["label"].as_str().unwrap();

    let path = format!("{}:{}", here("bin").display(), env::var("PATH").unwrap());
    let run = |program: &Path, flag: &str, script: &str| {
        succeed(
            Command::new(program)
                .args([flag, script])
                .env("PATH", &path)
                .current_dir(project.path()),
        )
    };
    let printed = String::from_iter(
        blocks("sh")
            .into_iter()
            .map(|script| run(Path::new("sh"), "-ec", script)),
    );
    assert!(
        printed.contains("\"file\":\"inbox/6.jpg\"")
            && here("sorted/review").is_dir()
            && here("maps/6.png").is_file()
    );
    for script in blocks("python") {
        let printed = run(&tool("CANDOR_ORT_PYTHON"), "-c", script);
        assert!(printed.starts_with(label), "{printed}");
    }

    install(project.path());
    fs::write(here("index.html"), blocks("html")[0]).unwrap();
    let (_host, page) = visit(project.path(), WebGpu::Missing);
    page.until(&format!(
        "document.querySelector('p').innerText.startsWith('{label}')"
    ));
}
