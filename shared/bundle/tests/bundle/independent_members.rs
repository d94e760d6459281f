use candor_bundle::architecture::{Architecture, EncoderKind, Parts};
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::postprocessing::{Calibration, ThresholdData};
use candor_bundle::test_predictions::TestPredictions;
use candor_bundle::v1;
use candor_calibration::calibrators::{CalibrationError, Calibrator};
use candor_calibration::cascade::{Goal, Route};
use candor_calibration::metrics::{BinCount, Outcome, Reliability};
use candor_images::preprocessing::Preprocessing;
use candor_test_support::{fraction, logits, random};
use rand::RngExt;
use serde_json::json;

use crate::manifest::{manifest, outputs};

/// Each member's lead for class 0, and its novelty.
fn image([(lead, novelty), (later_lead, later_novelty)]: [(f32, f32); 2]) -> Outputs {
    let mut image = outputs(&[lead, 0.0]);
    (image.novelty, image.later_members) = (novelty, Vec::new());
    image.push_member(Outputs::new(logits(&[later_lead, 0.0]), later_novelty));
    image
}

/// The second member sees all that the first does, and more. Both are three times too sure. Their novelties reach 1 and 10.
fn draw(images: usize, seed: u64) -> Vec<(Outputs, usize)> {
    let mut random = random(seed);
    let one = |_| {
        let label = random.random_range(0..2);
        // Twelve uniform draws add up to a nearly normal one.
        let mut clue = || {
            1.0 - 2.0 * label as f32 + (0..12).map(|_| random.random::<f32>()).sum::<f32>() - 6.0
        };
        let (shared, more) = (clue(), clue() + clue());
        (
            image([
                (6.0 * shared, random.random()),
                (6.0 * (shared + more), 10.0 * random.random::<f32>()),
            ]),
            label,
        )
    };
    (0..images).map(one).collect()
}

fn labelled(images: &[(Outputs, usize)]) -> Vec<(&Outputs, usize)> {
    images
        .iter()
        .map(|(image, label)| (image, *label))
        .collect()
}

fn fitted() -> Manifest {
    let (mut model, validation, certify) = (manifest(0), draw(3000, 0), draw(3000, 1));
    let mut networks: Architecture = model.architecture.with_only(Parts::FIRST_MEMBER);
    networks.add_independent_member(
        EncoderKind::Dinov2,
        Preprocessing::new(EncoderKind::Dinov2, 32, 56),
        None,
    );
    let first = Vec::from_iter(
        validation
            .iter()
            .map(|(image, label)| image.held_out(*label)),
    );
    let calibration = Calibration::fit::<CalibrationError>(&first, |rows| {
        Calibration::REQUIRED
            .iter()
            .map(|kind: &Calibrator| Ok(kind.fit(rows)?.0))
            .collect()
    });
    networks.members[0].calibration = calibration.ok();
    (
        networks.members[0].multiply_adds,
        networks.members[1].multiply_adds,
    ) = (Some(1), Some(10));
    let images = ThresholdData {
        validation: &labelled(&validation),
        certify: &labelled(&certify),
        lost: 0,
    };
    (model
        .decision
        .fit_cascade(&mut networks.members, images.validation, Goal::Cheapest))
    .unwrap();
    model
        .decision
        .certify(&networks.members, &images, fraction(0.03));
    (model.architecture, model.recommended_method) = (networks, Method::Cascade);
    model.reference_output = image([(1.0, 0.0); 2]);
    model
}

#[test]
fn the_cascade_is_calibrated_and_each_method_keeps_its_own_bound() {
    let (model, test) = (fitted(), draw(20_000, 2));
    let postprocessor = model.postprocessor();
    let mut accepted = Vec::new();
    for method in model.decision.deciders() {
        let outcome = |(image, label): &(Outputs, usize)| {
            Outcome::of(postprocessor.answer(image, method), *label)
        };
        let ece = Reliability::new(test.iter().map(outcome), BinCount::default())
            .unwrap()
            .ece();
        assert!(ece < 0.015, "{method}: {ece}");
        let own = Vec::from_iter(
            test.iter()
                .filter(|(image, _)| postprocessor.accepts(image, method))
                .map(outcome),
        );
        let wrong = own.iter().filter(|outcome| !outcome.correct).count();
        assert!(
            wrong as f64 <= 0.03 * own.len() as f64,
            "{method}: {wrong} of {}",
            own.len()
        );
        accepted.push(own.len());
    }
    assert!(
        accepted[0] > 2000 && accepted[1..].iter().all(|&own| own > accepted[0] + 4000),
        "{accepted:?}"
    );
}

#[test]
fn a_strange_image_moves_on_and_the_last_member_that_is_asked_judges_it() {
    let model = fitted();
    let postprocessor = model.postprocessor();
    for (novelties, member, flags) in [
        ([0.5, 5.0], 0, [false, false, false]),
        ([2.0, 5.0], 1, [true, false, false]),
        ([2.0, 20.0], 1, [true, true, true]),
        ([0.5, 20.0], 0, [false, true, false]),
    ] {
        let image = image([(40.0, novelties[0]), (-40.0, novelties[1])]);
        assert_eq!(postprocessor.route(&image), Some(Route::Accepted(member)));
        assert_eq!(postprocessor.answer(&image, Method::Cascade).class, member);
        let methods = [Method::ASSESSOR, Method::of_member(1), Method::Cascade];
        assert_eq!(
            methods.map(|method| postprocessor.is_none_of_these(&image, method)),
            flags
        );
        assert_eq!(
            methods.map(|method| !postprocessor.accepts(&image, method)),
            flags
        );

        let mut early = image.clone();
        (early.later_members, early.later_novelties) = Default::default();
        assert_eq!(
            methods.map(|method| postprocessor.can_answer(&early, method)),
            [true, false, member == 0]
        );
        let stored =
            TestPredictions::of_outputs(&[image], &[0], &model.methods(), postprocessor).unwrap();
        assert_eq!(stored.opinions()[0][0].is_strange, member == 1);
    }
}

#[test]
fn a_released_program_reads_it_as_its_first_member() {
    let model = fitted();
    let json = serde_json::to_vec(&model).unwrap();
    assert_eq!(Manifest::from_json(&json).as_ref(), Ok(&model));
    let old = v1::Manifest::from_json(&json).unwrap();
    assert_eq!(
        (old.recommended_method, old.rules.abstention),
        (v1::Method::ASSESSOR, model.decision.first.abstention)
    );
    let stored = TestPredictions::of_outputs(
        std::slice::from_ref(&model.reference_output),
        &[0],
        &model.methods(),
        model.postprocessor(),
    );
    let stored =
        TestPredictions::from_json(&serde_json::to_vec(&stored.unwrap()).unwrap(), &old).unwrap();
    assert!(
        old.methods()
            .into_iter()
            .all(|method| stored.answers(method, &old.rules.cascade).len() == 1)
    );
    assert!("member-2".parse::<v1::Method>().is_err());
}

#[test]
fn members_and_thresholds_that_do_not_fit_together_are_refused() {
    let whole = json!(fitted());
    for (pointer, value, cause) in [
        (
            "/members/1/calibration",
            json!(null),
            "lacks the temperature",
        ),
        (
            "/decision/cascade_calibration",
            json!(null),
            "lacks the temperature",
        ),
        ("/decision/others", json!({}), "thresholds do not fit"),
        ("/members/1/novelty", json!(null), "thresholds do not fit"),
        ("/members/1/encoder", json!(0), "shares layers"),
        (
            "/encoders/1/preprocessing/source_size",
            json!(64),
            "source size",
        ),
        (
            "/reference_output/later_novelties",
            json!([]),
            "lacks a member's novelty",
        ),
        ("/recommended_method", json!("member-3"), "does not hold"),
    ] {
        let mut damaged = whole.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        let message = Manifest::from_json(damaged.to_string().as_bytes())
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{pointer}: {message}");
    }
}
