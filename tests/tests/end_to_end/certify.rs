//! Certifying a trained model on new photos.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::candor::{candor, copy_of_bundle, fail, json_lines, predict, said, succeed};
use crate::dinov2::{accepted, train};
use crate::photos::{add, evaluate};

fn certify(model: &Path, data: &Path) -> Command {
    let mut command = candor();
    command
        .args(["certify", "--target-error=0.1", "--model"])
        .arg(model)
        .arg("--data")
        .arg(data);
    command
}

#[test]
fn each_photo_serves_one_attempt_and_the_old_model_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for (class, name) in ["red", "green"].into_iter().enumerate() {
        add(&at("photos"), name, class, 0..20);
        add(&at("few"), name, class, 20..30);
        add(&at("mislabelled"), name, 1 - class, 100..120);
        // These hold the few too, and some of the training photos.
        add(&at("new"), name, class, 18..45);
    }
    said(train(folder.path()).arg("--set=bundle.parts=[]"));
    let (run, manifest) = (&at("runs/default"), "bundle/manifest.json");
    let (before, apart) = (fs::read(run.join(manifest)).unwrap(), copy_of_bundle(run));

    fail(
        &mut certify(run, &at("photos")),
        &["different photos is 0,", "40 are refused"],
    );
    fail(
        &mut certify(run, &at("few")),
        &[
            "different photos is 20,",
            "at least 29",
            "does not count as an attempt",
        ],
    );
    let failure = fail(
        &mut certify(run, &at("mislabelled")),
        &["the model is as it was"],
    );
    assert!(failure.contains("needs a better model"), "{failure}");
    assert_eq!(fs::read(run.join(manifest)).unwrap(), before);

    let outcome = json_lines(&succeed(certify(run, &at("new")).arg("--json"))).remove(0);
    assert_eq!([&outcome["attempt"], &outcome["images"]], [2, 50]);
    let refused = outcome["refused"].as_array().unwrap().iter();
    let refused = Vec::from_iter(refused.map(|file| file.as_str().unwrap()));
    assert_eq!(refused.len(), 4);
    let new = accepted(predict(run).arg(at("new"))) - accepted(predict(run).args(refused));
    assert!(new >= 29 && outcome["certify"]["accepted"] == new);
    assert_eq!(
        fs::read(run.join("replaced-run").join(manifest)).unwrap(),
        before
    );
    assert!(
        fs::read_to_string(run.join("report.html"))
            .unwrap()
            .contains("Certified on new photos")
    );
    for used in ["new", "mislabelled"] {
        fail(&mut certify(run, &at(used)), &["different photos is 0,"]);
    }
    assert_eq!(evaluate(run, &at("few"))["seen_images"], 20);

    add(&at("one"), "red", 0, 200..240);
    fail(&mut certify(run, &at("one")), &["no new photo of green"]);
    for (class, name) in ["green", "red"].into_iter().enumerate() {
        add(&at("changed"), name, class, 300..320);
    }
    assert!(fail(&mut certify(run, &at("changed")), &[]).contains("Do not rely on the threshold"));
    let [_, log] = said(train(folder.path()).arg("--set=bundle.parts=[]"));
    assert!(log.contains("certified-2.zip"), "{log}");
    assert!(accepted(predict(&run.join("certify-attempts/certified-2.zip")).arg(at("few"))) > 10);

    // A bundle by itself cannot tell what it was trained on, but its attempts are still recorded.
    let bare = &apart.path().join("bundle");
    assert!(succeed(&mut certify(bare, &at("new"))).contains("cannot tell"));
    let certified = &apart.path().join("bundle-certified.zip");
    assert_eq!(accepted(predict(bare).arg(at("few"))), 0);
    assert!(accepted(predict(certified).arg(at("few"))) > 10);
    assert!(said(predict(certified).arg(at("few")))[1].contains("could not check"));
    for model in [bare, certified] {
        fail(&mut certify(model, &at("new")), &["different photos is 0,"]);
    }
}
