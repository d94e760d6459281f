//! Cascades of independent members, in the trainer and in `predict`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::candor::{
    DEFAULT_RUN, DEMO_RUN, TINY, TINY_RUN, bundled_predictions, candor, copy_of_bundle, fail,
    json_lines, predict, predictions, read_json, said, shared_run, succeed, test_pictures,
};
use crate::exported::Comparison;
use crate::photos::add;

/// The demo in a few seconds. A limit on the cost makes both members answer some images.
pub(crate) static TINY_DEMO: LazyLock<PathBuf> = LazyLock::new(|| {
    let own = [
        "--set=cascade.later_members=[{encoder=dinov2,size=70}]",
        "--set=cascade.max_cost=0.95",
        "--set=calibration.recommend=member-2",
    ];
    shared_run("tiny-demo", &[&TINY[..3], &own].concat())
});

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_demo_recommends_its_strong_member_and_its_cascade_pays() {
    let results = read_json(&DEMO_RUN.join("results.json"));
    assert_eq!(results["recommended_method"], "member-2");
    let mut methods = results["methods"].as_array().unwrap().iter();
    let strong = methods.find(|row| row["method"] == "member-2").unwrap();
    assert!(number(&strong["accuracy"]) >= 0.9);
    let cascade = &results["cascade"];
    let (gain, cost) = (&cascade["accuracy_gain"], number(&cascade["cost"]));
    assert!(
        number(&gain["difference"]) + number(&gain["margin"]) >= -0.005,
        "{gain}"
    );
    assert!(
        cost <= 0.7 * number(&cascade["members"][1]["cost"]),
        "{cost}"
    );
    let on_subsets = &results["cascade_on_subsets"]["members"][1]["training_images"];
    assert!((100..3000).contains(&on_subsets.as_u64().unwrap()));
    for method in ["base", "average", "assessor"] {
        assert_eq!(
            predictions(&DEMO_RUN, method),
            predictions(&DEFAULT_RUN, method)
        );
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_the_demo_knows_everyday_photos_and_flags_other_things() {
    let folder = candor_test_support::real("everyday-photos");
    let [known, unknown] = ["known", "unknown"]
        .map(|name| json_lines(&succeed(predict(&DEMO_RUN).arg(folder.join(name)))));
    let share = |lines: &[Value], holds: fn(&Value) -> bool| {
        lines.iter().filter(|line| holds(line)).count() as f64 / lines.len() as f64
    };
    let is_right = |line: &Value| {
        let class = Path::new(line["file"].as_str().unwrap()).parent().unwrap();
        class.ends_with(line["label"].as_str().unwrap())
    };
    let right = share(&known, is_right);
    let [doubted, flagged] =
        [&known, &unknown].map(|lines| share(lines, |line| line["none_of_these"] == true));
    let is_accepted = |line: &Value| line["decision"] == "accepted";
    let [trusted, accepted] = [&known, &unknown].map(|lines| share(lines, is_accepted));
    let trusted_right = share(
        &Vec::from_iter(known.iter().filter(|line| is_accepted(line)).cloned()),
        is_right,
    );
    println!(
        "Known: {right:.3} right, {doubted:.3} flagged, {trusted:.3} accepted, and {trusted_right:.3} of those right. Unknown: {flagged:.3} flagged, {accepted:.3} accepted."
    );
    assert!(right >= 0.78 && doubted <= 0.35 && flagged >= 0.8 && accepted <= 0.1);
}

#[test]
fn predict_asks_the_second_member_only_where_the_first_doubts_and_keeps_the_order() {
    let folder = tempfile::tempdir().unwrap();
    for (number, picture) in test_pictures(&TINY_DEMO).enumerate() {
        picture
            .save(folder.path().join(format!("{number:03}.png")))
            .unwrap();
    }
    let results = read_json(&TINY_DEMO.join("results.json"));
    for method in ["cascade", "member-2"] {
        let [lines, log] = said(
            predict(&TINY_DEMO)
                .args(["--method", method])
                .arg(folder.path()),
        );
        let (lines, expected) = (json_lines(&lines), bundled_predictions(&TINY_DEMO, method));
        assert_eq!(lines.len(), 100);
        for (line, (_, class, confidence)) in lines.iter().zip(expected) {
            assert_eq!(line["label"], results["classes"][class]);
            assert!(
                (number(&line["confidence"]) - confidence).abs() < 1e-3,
                "{line}"
            );
        }
        if method == "cascade" {
            let asked = lines
                .iter()
                .filter(|line| line["members_asked"] == 2)
                .count();
            assert!(
                (1..100).contains(&asked) && results["cascade"]["members"][1]["asked"] == asked
            );
            assert!(
                log.contains(&format!("reached DINOv2 at 70 px: {asked} of 100.")),
                "{log}"
            );
        }
    }
    fs::write(folder.path().join("050a.png"), "no picture").unwrap();
    let mut csv = candor();
    csv.args(["predict", "--csv", "--method=cascade", "--model"])
        .arg(&*TINY_DEMO);
    let rows = fail(csv.arg(folder.path()), &["050a.png"]);
    let rows = Vec::from_iter(rows.lines().skip(1));
    assert!(rows.len() == 101 && rows.is_sorted() && rows[51].contains("unreadable"));
}

#[test]
fn a_members_own_methods_read_no_other_members_weights() {
    let photo = TINY_DEMO.join("bundle/example-1.png");
    for (spoiled, method, run) in [
        ("member-2", "average", &*TINY_RUN),
        ("backbone", "member-2", &*TINY_DEMO),
    ] {
        let copy = copy_of_bundle(&TINY_DEMO);
        let file = copy.path().join(format!("bundle/{spoiled}.safetensors"));
        fs::write(&file, vec![0; file.metadata().unwrap().len() as usize]).unwrap();
        let answer = |run: &Path| succeed(predict(run).args(["--method", method]).arg(&photo));
        assert_eq!(answer(copy.path()), answer(run));
        fail(
            predict(copy.path()).arg("--method=cascade").arg(&photo),
            &[spoiled, "damaged"],
        );
    }
}

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn own_photos_get_dinov2_at_two_sizes_whose_weights_are_stored_once() {
    let folder = tempfile::tempdir().unwrap();
    for (class, name) in ["red", "green"].into_iter().enumerate() {
        add(&folder.path().join("photos"), name, class, 0..20);
        add(&folder.path().join("new"), name, class, 20..50);
    }
    add(&folder.path().join("other"), "blue", 2, 0..5);
    let run = |arguments: &str| {
        said(
            candor()
                .args(arguments.split(' '))
                .current_dir(folder.path()),
        )
        .concat()
    };
    let train = "--data=photos --anything-else=other --set=bundle.parts=[cascade]";
    assert!(
        run(train).contains("It answers by DINOv2 at 224 px"),
        "so few photos cannot vouch for a cascade"
    );
    run(&format!("{train} --set=calibration.recommend=cascade"));
    let manifest = || read_json(&folder.path().join("runs/default/bundle/manifest.json"));
    let (encoders, files) = (&manifest()["encoders"], &manifest()["files"]);
    let sizes = [0, 1].map(|encoder| &encoders[encoder]["preprocessing"]["input_size"]);
    assert_eq!(
        (sizes, &manifest()["recommended_method"]),
        ([&json!(112), &json!(224)], &json!("cascade"))
    );
    assert!(
        encoders[0]["weights"] == encoders[1]["weights"]
            && number(&files["member-2.safetensors"]["bytes"]) < 2e6
    );
    let refused = json_lines(&succeed(
        predict(&folder.path().join("runs/default")).arg(folder.path().join("other")),
    ));
    assert!(
        refused
            .iter()
            .all(|line| line["none_of_these"] == true && line["members_asked"] == 2)
    );
    let photos = ["other/blue/0.png", "photos/red/0.png"].map(|file| folder.path().join(file));
    let both = Comparison::new(&folder.path().join("runs/default"), &[], &photos);
    assert!(
        both.assert_same().megabytes < 27.0,
        "both members share one copy of the weights"
    );

    assert!(!run("predict --csv new").contains(",accepted,"));
    run("certify --data=new --target-error=0.2");
    assert!(run("predict --csv new").contains(",accepted,"));
    assert!(
        manifest()["decision"]["abstention"].is_null(),
        "only the cascade was certified"
    );
}

#[test]
fn the_demo_gives_way_to_data_a_recipe_weights_and_the_papers_keys() {
    // With no weights to be had, it stops as soon as it knows which networks it needs.
    let (cache, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let missing = "--set=cascade.later_members=[{encoder=dinov2,size=168,weights=nowhere}]";
    for (arguments, causes) in [
        (missing, &["nowhere", "a listed member's weights"][..]),
        ("--set=cascade.max_cost=0.5", &["HF_HUB_OFFLINE"]),
        (
            "--set=cascade.max_cost=0.5 --set=cascade.score=paper",
            &["trains none"],
        ),
        (
            "--set=cascade.max_cost=0.5 --set=sweep.thresholds=[0.1]",
            &["trains none"],
        ),
        ("--set=cascade.max_cost=0.5 --data=sample", &["trains none"]),
        (
            "--set=cascade.max_cost=0.5 --weights=scratch",
            &["trains none"],
        ),
        (
            "--set=cascade.max_cost=0.5 --recipe=cifar100-tuned",
            &["trains none"],
        ),
        (
            "--recipe=demo --set=cascade.consensus=last",
            &["cascade.consensus is for the second paper's"],
        ),
    ] {
        let mut train = candor();
        train
            .env("HF_HUB_OFFLINE", "1")
            .env("CANDOR_CACHE_DIR", cache.path())
            .env("HF_HUB_CACHE", cache.path());
        fail(
            train
                .args(arguments.split(' '))
                .arg("--out")
                .arg(out.path()),
            causes,
        );
    }
}
