//! Each target gives bytes to a parser, and then uses what it accepts as the product would.
#![allow(clippy::unwrap_used, reason = "a target fails by panicking")]

mod layout;

use std::fs;
use std::sync::LazyLock;

use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::{TestLogits, TestPredictions};
use candor_calibration::calibrators::Calibrator;
use candor_calibration::files::PredictionFile;
use candor_calibration::metrics::{BinCount, Scorecard};
use candor_page_core::address::Address;
use candor_page_core::choices::Side;
use candor_page_core::lab::{Question, headline};
use candor_page_core::record::Record;
use candor_page_core::routing::Routing;
use candor_page_core::settings::Settings;

/// It gives nothing if the parser refused the bytes.
pub type Target = fn(&[u8]) -> Option<()>;

/// Each has a folder of that name in `seeds/`.
pub const TARGETS: [(&str, Target); 6] = [
    ("predictions", predictions),
    ("manifest", manifest),
    ("archive", archive),
    ("recipe", recipe),
    ("layout", layout::data_set),
    ("address", address),
];

fn predictions(bytes: &[u8]) -> Option<()> {
    let file = PredictionFile::read(bytes, None).ok()?;
    file.doubts();
    let mut written = Vec::new();
    file.write_csv(&mut written).unwrap();
    if let Some(labels) = &file.labels {
        assert_eq!(file.answers_beside(&file).unwrap().len(), labels.len());
        let scores = Scorecard::new(&file.rows, labels, BinCount::default()).unwrap();
        assert!((0.0..=1.0).contains(&scores.headline.equal_width.ece));
        let rows = Vec::from_iter(file.rows.iter().zip(labels.iter().copied()));
        // One for each input, since fitting them all is slow.
        let calibrator = Calibrator::ALL[bytes.len() % Calibrator::ALL.len()];
        if let Ok((fitted, _)) = calibrator.fit(&rows) {
            let answer = fitted.apply(&file.rows[0]).unwrap().answer;
            assert_eq!(answer.class, file.rows[0].answer.class);
            assert!((0.0..=1.0).contains(&answer.confidence.get()));
        }
    }
    Some(())
}

/// A manifest, and on the last line its test answers.
fn manifest(bytes: &[u8]) -> Option<()> {
    let (manifest, answers) = str::from_utf8(bytes).ok()?.trim_end().rsplit_once('\n')?;
    let manifest = Manifest::from_json(manifest.as_bytes()).ok()?;
    let (postprocessor, image) = (manifest.postprocessor(), &manifest.reference_output);
    for method in manifest.methods() {
        let answer = postprocessor.answer(image, method);
        assert!(answer.class < manifest.classes.len());
        assert!((0.0..=1.0).contains(&answer.confidence.get()));
        postprocessor.accepts(image, method);
        if let Ok(rule) = manifest.decision.of(method).sets() {
            rule.set(&postprocessor.scaled(image, method));
        }
    }
    let test_answers = TestPredictions::from_file(answers.as_bytes(), &manifest).ok()?;
    show(
        &Address::parse("#/lab")?,
        &Record::of_bundle(&manifest, &test_answers),
        None,
    );
    Some(())
}

fn archive(bytes: &[u8]) -> Option<()> {
    let files = BundleFiles::from_archive(bytes).ok()?;
    assert!(
        files
            .0
            .keys()
            .all(|name| !name.contains(['/', '\\', ':']) && name != "..")
    );
    Some(())
}

fn recipe(bytes: &[u8]) -> Option<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |contents: &[u8]| {
        fs::write(&file, contents).unwrap();
        trainer::fuzzing::recipe(file.path())
    };
    let saved = read(bytes).ok()?;
    assert_eq!(read(saved.as_bytes()).unwrap(), saved);
    Some(())
}

fn address(bytes: &[u8]) -> Option<()> {
    static RUN: LazyLock<(Record, TestLogits)> = LazyLock::new(|| {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../format-1/run.zip");
        let files = BundleFiles::from_archive(&fs::read(file).unwrap())
            .unwrap()
            .0;
        let manifest = Manifest::from_json(&files["manifest.json"]).unwrap();
        let test_answers =
            TestPredictions::from_file(&files["test-answers.json"], &manifest).unwrap();
        let logits = TestLogits::from_file(
            &files["test-logits.safetensors"],
            &manifest,
            test_answers.labels().len(),
        );
        (Record::of_bundle(&manifest, &test_answers), logits.unwrap())
    });
    let address = Address::parse(str::from_utf8(bytes).ok()?)?;
    assert_eq!(Address::parse(&address.to_string()).unwrap(), address);
    show(&address, &RUN.0, Some(&RUN.1));
    Some(())
}

/// Computes what the Lab and the Cascade view would show.
fn show(address: &Address, record: &Record, logits: Option<&TestLogits>) {
    let settings = Settings::read(address, record);
    for side in Side::BOTH {
        let answers = Question::new(side, &settings)
            .answers(record, || logits)
            .unwrap();
        headline(&answers, &record.labels[..settings.images], settings.bins).unwrap();
    }
    if let Some((chain, rules)) = record.chain.as_ref().zip(settings.cascade) {
        assert_eq!(
            Routing::new(chain, &rules).answers.len(),
            record.labels.len()
        );
    }
}

#[test]
fn no_seed_or_finding_fails_and_some_of_each_kind_are_accepted() {
    for (name, target) in TARGETS {
        let seeds = fs::read_dir(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let accepted = seeds.filter_map(|seed| target(&fs::read(seed.unwrap().path()).unwrap()));
        assert!(accepted.count() > 0, "{name}");
    }
}
