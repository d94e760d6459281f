use candor_bundle::files::BundleFiles;
use candor_bundle::format::{MANIFEST_FILE, TEST_ANSWERS_FILE};
use serde_json::json;

use crate::manifest::manifest_with;

fn bundle() -> BundleFiles {
    let (mut manifest, mut files) = (
        manifest_with("/seed", json!(0)).unwrap(),
        BundleFiles::default(),
    );
    manifest
        .files
        .keys()
        .for_each(|name| files.add(name, b"abc".into()));
    files.seal(&mut manifest);
    files
}

/// An archive with a copy of the files in each of these folders.
fn reopened(files: &BundleFiles, folders: &[&str]) -> Result<BundleFiles, String> {
    let mut all = BundleFiles::default();
    for folder in folders {
        files
            .0
            .iter()
            .for_each(|(name, contents)| all.add(&format!("{folder}{name}"), contents.clone()));
    }
    all.add("../notes.txt", Vec::new());
    BundleFiles::from_archive(&all.to_archive().unwrap()).map_err(|cause| cause.to_string())
}

#[test]
fn an_archive_gives_its_outermost_bundle_and_nothing_else() {
    for folders in [
        &[""][..],
        &["bundle/", "__MACOSX/bundle/._"],
        &["mine/replaced-run/bundle/", "mine/bundle/"],
    ] {
        assert_eq!(
            reopened(&bundle(), folders).unwrap().0,
            bundle().0,
            "{folders:?}"
        );
    }
}

#[test]
fn a_faulty_archive_is_refused_and_no_file_outgrows_its_manifest() {
    let refusal = |files: &BundleFiles, folders: &[&str]| reopened(files, folders).err().unwrap();
    assert!(refusal(&bundle(), &[]).contains(MANIFEST_FILE));
    assert!(refusal(&bundle(), &["a/", "b/"]).contains("several models"));

    let mut files = bundle();
    files.add(TEST_ANSWERS_FILE, vec![0; 1000]);
    assert_eq!(
        reopened(&files, &[""]).unwrap().0[TEST_ANSWERS_FILE].len(),
        4
    );
    files.0.remove(TEST_ANSWERS_FILE);
    assert!(refusal(&files, &[""]).starts_with(TEST_ANSWERS_FILE));
    let huge = manifest_with("/files/test-answers.json/bytes", json!(u64::MAX)).unwrap();
    files.add(MANIFEST_FILE, serde_json::to_vec(&huge).unwrap());
    assert!(refusal(&files, &[""]).contains("larger than the limit"));
}
