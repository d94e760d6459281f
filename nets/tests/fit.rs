//! The fit loop, against gradient descent written out by hand.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use candor_nets::{
    Classifier, Device, Diverged, FitEvent, FitSettings, Labelled, LinearHead, Optimiser, Random,
    ResNet, Rows, Schedule, Weights, fit, logits,
};

/// Gives the logits `[weight × x, 0]`.
#[derive(Module, Debug)]
struct OneWeight {
    weight: Param<Tensor<2>>,
}

impl Classifier for OneWeight {
    fn forward(&self, rows: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        Tensor::cat(vec![rows.clone() * self.weight.val(), rows.zeros_like()], 1)
    }
}

const SGD: FitSettings = FitSettings {
    optimiser: Optimiser::Sgd {
        momentum: 0.9,
        weight_decay: 0.1,
    },
    schedule: Schedule::Plateau {
        patience: 5,
        stop_after: 3,
    },
    learning_rate: 0.5,
    epochs: 3,
    batch_size: 8,
};

/// Trains on x = 1 with class 0, and returns the kept weight and the number of epochs that ran.
fn train(validation_class: usize, settings: &FitSettings) -> Result<(f32, usize), Diverged> {
    let device = &Device::flex();
    let network = OneWeight {
        weight: Param::from_data([[0.0]], device),
    };
    // The second row has the opposite label, and lies outside the subset.
    let rows = Rows::from_iter([vec![1.0], vec![1.0]]);
    let train = Labelled {
        rows: &rows,
        labels: &[0, 1],
        subset: Some(&[0]),
    };
    let validation = Labelled {
        subset: Some(&[validation_class]),
        ..train
    };
    let mut epochs = 0;
    let count = |event: FitEvent<_>| epochs += usize::from(matches!(event, FitEvent::Epoch { .. }));
    let fitted = fit(
        network,
        [train, validation],
        settings,
        &mut Random::new(0, "test"),
        device,
        count,
    )?;
    Ok((fitted.weight.val().into_scalar(), epochs))
}

#[test]
fn sgd_takes_pytorchs_steps() {
    let (mut weight, mut velocity) = (0.0_f32, 0.0);
    for _ in 0..3 {
        let gradient = 1.0 / (1.0 + (-weight).exp()) - 1.0 + 0.1 * weight;
        velocity = 0.9 * velocity + gradient;
        weight -= 0.5 * velocity;
    }
    assert!((train(0, &SGD).unwrap().0 - weight).abs() < 1e-6);
}

#[test]
fn early_stopping_keeps_the_best_epoch() {
    // Validation wants the opposite class, so the first step, of 0.5 × 0.5, is the best.
    assert_eq!(train(1, &FitSettings { epochs: 50, ..SGD }), Ok((0.25, 4)));
}

#[test]
fn a_loss_that_is_no_number_stops_the_fit() {
    let error = train(
        0,
        &FitSettings {
            learning_rate: 1e38,
            epochs: 50,
            ..SGD
        },
    )
    .unwrap_err();
    assert!(error.to_string().contains("learning rate"));
}

#[test]
fn weights_depend_only_on_the_seed_and_the_purpose() {
    let head =
        |seed, purpose| LinearHead::new(3, &mut Random::new(seed, purpose), &Device::flex()).save();
    assert_eq!(head(1, "head 1"), head(1, "head 1"));
    assert_ne!(head(1, "head 1"), head(2, "head 1"));
    assert_ne!(head(1, "head 1"), head(1, "head 2"));
}

#[test]
fn weights_are_stored_as_f16_and_only_fit_their_own_network() {
    let device = &Device::flex();
    let head = |classes, seed| LinearHead::new(classes, &mut Random::new(seed, "test"), device);
    let file = head(3, 0).save();
    assert!((2 * 513 * 3..2 * 513 * 3 + 300).contains(&file.len()));

    let features = Rows::from_iter([vec![1.0; ResNet::FEATURES]]);
    let loaded = head(3, 1).load(file.clone()).unwrap();
    assert_eq!(
        logits(&loaded, &features, device),
        logits(&head(3, 0).rounded(), &features, device)
    );

    assert!(
        head(4, 0)
            .load(file.clone())
            .unwrap_err()
            .to_string()
            .contains("do not fit")
    );
    assert!(
        head(3, 0)
            .load(file[..100].to_vec())
            .unwrap_err()
            .to_string()
            .contains("not a whole")
    );
    assert!(
        ResNet::pretrained(file, device)
            .unwrap_err()
            .to_string()
            .contains("has no weights for")
    );
    let two_heads = vec![head(3, 0); 2].save();
    assert!(
        vec![head(3, 0)]
            .load(two_heads)
            .unwrap_err()
            .to_string()
            .contains("such as 1.")
    );
}
