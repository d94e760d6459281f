//! `candor predict` in a pipeline: a stream of paths, probabilities, a threshold, sorted copies and heat maps.

use std::fs;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use image::imageops::replace;
use serde_json::Value;

use crate::candor::{
    DEFAULT_RUN, DEMO_RUN, TINY_RUN, bundled_predictions, candor, fail, json_lines, predict, said,
    succeed, test_pictures,
};
use crate::exported::examples;

fn with_input<'a>(command: &'a mut Command, input: &[u8]) -> &'a mut Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    command.arg("-").stdin(file)
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
        .collect()
}

#[test]
fn each_path_is_answered_before_the_next_is_written_and_a_bad_one_too() {
    let mut child = predict(&TINY_RUN)
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut paths, mut lines) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    let mut ask = |path: &Path| -> Value {
        writeln!(paths, "{}", path.display()).unwrap();
        serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()
    };
    let (photo, empty) = (&examples(&TINY_RUN)[0], tempfile::tempdir().unwrap());
    assert_eq!(ask(Path::new("gone.png"))["decision"], "unreadable");
    assert!(
        ask(empty.path())["error"]
            .as_str()
            .unwrap()
            .contains("holds no images")
    );
    assert_eq!(
        ask(photo),
        json_lines(&succeed(predict(&TINY_RUN).arg(photo)))[0]
    );
    drop(paths);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_list_may_be_saved_in_any_way_but_a_photo_is_no_list() {
    let answers = |input: &[u8]| {
        succeed(with_input(
            predict(&TINY_RUN).current_dir(TINY_RUN.join("bundle")),
            input,
        ))
    };
    let clean = answers(b"example-1.png\nexample-2.png\n");
    assert_eq!(clean.lines().count(), 2);
    let untidy = "\u{feff}\"example-1.png\" \r\n\r\n example-2.png";
    assert_eq!(answers(untidy.as_bytes()), clean);
    assert_eq!(
        answers(&Vec::from_iter(
            untidy.encode_utf16().flat_map(u16::to_le_bytes)
        )),
        clean
    );
    for input in [
        fs::read(&examples(&TINY_RUN)[0]).unwrap(),
        vec![b'a'; 200_000],
    ] {
        assert_eq!(
            fail(
                with_input(&mut predict(&TINY_RUN), &input),
                &["standard input", "one a line"]
            ),
            ""
        );
    }
}

#[test]
fn probabilities_sum_to_one_and_give_the_answer_its_confidence() {
    for method in ["assessor", "base", "isotonic"] {
        for line in json_lines(&succeed(
            predict(&TINY_RUN)
                .args(["--probabilities", "--method", method])
                .args(examples(&TINY_RUN)),
        )) {
            let all = line["probabilities"].as_object().unwrap();
            assert_eq!(
                (all.len(), &all[line["label"].as_str().unwrap()]),
                (10, &line["confidence"])
            );
            assert!(
                (all.values()
                    .map(|value| value.as_f64().unwrap())
                    .sum::<f64>()
                    - 1.0)
                    .abs()
                    < 1e-9
            );
        }
    }
    let csv = fail(
        candor()
            .args([
                "predict",
                "--csv",
                "--probabilities",
                "--model",
                ".",
                "bundle/example-1.png",
                "gone.png",
            ])
            .current_dir(&*TINY_RUN),
        &["gone.png"],
    );
    assert!(csv.starts_with("file,label,confidence,decision,none_of_these,prob_airplane,"));
    assert_eq!(
        Vec::from_iter(csv.lines().map(|line| line.split(',').count())),
        [15; 3]
    );
}

#[test]
fn a_threshold_of_ones_own_decides_and_voids_the_bound() {
    let [lines, notes] = said(
        predict(&DEFAULT_RUN)
            .args(["--threshold=0.99", "--method=base"])
            .args(examples(&DEFAULT_RUN)),
    );
    assert!(
        notes.contains("bound is void") && !notes.contains("95% confidence"),
        "{notes}"
    );
    assert!(lines.contains("accepted") && lines.contains("review"));
    for line in json_lines(&lines) {
        let is_sure =
            line["confidence"].as_f64().unwrap() >= 0.99 && line["none_of_these"] == false;
        assert_eq!(
            (line["decision"] == "accepted", line["threshold"].as_f64()),
            (is_sure, Some(0.99))
        );
    }
}

#[test]
fn sorting_copies_every_photo_once_and_replaces_nothing() {
    let inbox = tempfile::tempdir().unwrap();
    for (day, photo) in examples(&DEFAULT_RUN).iter().enumerate() {
        fs::create_dir(inbox.path().join(day.to_string())).unwrap();
        fs::copy(photo, inbox.path().join(format!("{day}/IMG_1.png"))).unwrap();
    }
    let sorted = inbox.path().join("sorted");
    fs::create_dir_all(sorted.join("review")).unwrap();
    fs::write(sorted.join("review/IMG_1.png"), "mine").unwrap();
    let sort = || {
        json_lines(&succeed(
            predict(&DEFAULT_RUN)
                .arg("--sort")
                .arg(&sorted)
                .arg(inbox.path()),
        ))
    };
    let lines = sort();
    assert!(lines.iter().any(|line| line["decision"] == "review"));
    for line in &lines {
        let [file, copy, label] =
            ["file", "copy", "label"].map(|field| Path::new(line[field].as_str().unwrap()));
        assert_eq!(fs::read(file).unwrap(), fs::read(copy).unwrap());
        let folder = if line["decision"] == "accepted" {
            label
        } else {
            Path::new("review")
        };
        assert_eq!(copy.parent().unwrap(), sorted.join(folder));
    }
    assert_eq!(sort(), lines);
    fail(
        predict(&DEFAULT_RUN).arg("--heat").args([inbox.path(); 2]),
        &["name another folder"],
    );
    assert_eq!((lines.len(), files_under(inbox.path()).len()), (10, 21));
    assert_eq!(fs::read(sorted.join("review/IMG_1.png")).unwrap(), b"mine");
}

#[test]
fn a_heat_map_is_bright_where_the_object_is() {
    const CORNERS: [(u32, u32); 4] = [(0, 0), (1, 0), (0, 1), (1, 1)];
    let labels = bundled_predictions(&DEMO_RUN, "member-2");
    let trucks = test_pictures(&DEMO_RUN)
        .zip(labels)
        .filter(|(_, row)| row.0 == 9);
    let folder = tempfile::tempdir().unwrap();
    // Each truck fills one corner. The others are grey, so their brightness in the map is their heat.
    for (number, (truck, _)) in trucks.take(24).enumerate() {
        let (x, y) = CORNERS[number % 4];
        let mut photo = image::RgbImage::from_pixel(52, 52, image::Rgb([128; 3]));
        replace(&mut photo, &truck, (x * 20).into(), (y * 20).into());
        photo
            .save(folder.path().join(format!("{number}-{x}{y}.png")))
            .unwrap();
    }
    let is_bright_there = |line: &&serde_json::Value| {
        let files = ["file", "heat"].map(|field| line[field].as_str().unwrap());
        let [photo, map] = files.map(|file| {
            image::open(file)
                .unwrap()
                .resize_exact(2, 2, image::imageops::FilterType::Triangle)
                .into_rgb8()
        });
        let light = |&at: &(u32, u32)| 1000 * u32::from(map[at][0]) / u32::from(photo[at][0]);
        let (x, y) = CORNERS.into_iter().max_by_key(light).unwrap();
        files[0].ends_with(&format!("{x}{y}.png"))
    };
    for method in ["assessor", "member-2"] {
        let [lines, notes] = said(
            predict(&DEMO_RUN)
                .args(["--method", method, "--heat"])
                .arg(folder.path().join("maps"))
                .arg(folder.path()),
        );
        assert!(notes.contains("Some part is always bright"));
        let mut lines = json_lines(&lines);
        assert_eq!(lines.len(), 24);
        // A map is for the answer, so it need not show a truck that was taken for something else.
        lines.retain(|line| line["label"] == "truck");
        let found = lines.iter().filter(is_bright_there).count();
        // Chance would find a quarter of them, and a map with its axes swapped half.
        assert!(
            lines.len() >= 8 && 3 * found >= 2 * lines.len(),
            "{method}: {found} of {}",
            lines.len()
        );
    }
}
