//! The fit loop, against gradient descent written out by hand.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use candor_nets::{
    Device, Fit, FitData, FitError, FitSettings, Head, LabelledExamples, Loss, Net, Optimiser,
    Random, Rows, Schedule,
};

/// Gives the logits `[weight × x, 0]`.
#[derive(Module, Debug)]
struct OneWeight {
    weight: Param<Tensor<2>>,
}

impl Net for OneWeight {
    fn forward(&self, rows: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        Tensor::cat(vec![rows.clone() * self.weight.val(), rows.zeros_like()], 1)
    }
}

const SGD: FitSettings = FitSettings {
    loss: Loss::CROSS_ENTROPY,
    optimiser: Optimiser::Sgd,
    schedule: Schedule::Plateau {
        patience: 5,
        stop_after: 3,
    },
    learning_rate: 0.5,
    momentum: 0.9,
    weight_decay: 0.1,
    epochs: 3,
    batch_size: 8,
    min_steps: 0,
};

fn roles([train, validation]: [LabelledExamples; 2]) -> FitData {
    let validation = Some(validation);
    FitData { train, validation }
}

pub(crate) fn run_to_end<M: Net>(
    mut fit: Fit<M>,
    data: [LabelledExamples; 2],
) -> Result<Fit<M>, FitError> {
    while !fit.is_finished() {
        fit = fit.run_epoch(roles(data), |_| ())?;
    }
    Ok(fit)
}

/// Trains on x = 1 with class 0, and returns the kept weight and the number of epochs that ran.
fn train(validation_class: usize, settings: FitSettings) -> Result<(f32, usize), FitError> {
    let device = &Device::flex();
    let network = OneWeight {
        weight: Param::from_data([[0.0]], device),
    };
    // The second row has the opposite label, and lies outside the subset.
    let examples = &Rows::from_iter([[1.0], [1.0]]);
    let data = [
        LabelledExamples {
            examples,
            labels: &[0, 1],
        },
        LabelledExamples {
            examples,
            labels: &[validation_class],
        },
    ];
    let fit = run_to_end(
        Fit::new(network, &[0], settings, Random::new(0, "test"), device),
        data,
    )?;
    let epochs = fit.losses().len();
    Ok((fit.finish().weight.val().into_scalar(), epochs))
}

fn gradient_at(weight: f64) -> f64 {
    1.0 / (1.0 + (-weight).exp()) - 1.0
}

#[test]
fn a_fit_takes_its_least_steps_even_if_it_stops_early() {
    let device = &Device::flex();
    let examples = &Rows::from_iter([[1.0]; 30]);
    // Validation has the opposite label, so the first epoch is the best.
    let data = [&[0; 30][..], &[1]].map(|labels| LabelledExamples { examples, labels });
    for (images, min_steps, expected) in [(30, 0, 16), (30, 16, 16), (30, 17, 32), (1, 100, 100)] {
        let network = OneWeight {
            weight: Param::from_data([[0.0]], device),
        };
        let settings = FitSettings {
            epochs: 50,
            learning_rate: 0.01,
            weight_decay: 0.0,
            min_steps,
            ..SGD
        };
        let (images, random) = (Vec::from_iter(0..images), Random::new(0, "test"));
        let fit = run_to_end(Fit::new(network, &images, settings, random, device), data);
        assert_eq!(fit.unwrap().steps()[0], expected);
    }
}

#[test]
fn sgd_has_undampened_momentum_and_coupled_decay() {
    let (mut weight, mut velocity) = (0.0, 0.0);
    for _ in 0..3 {
        velocity = 0.9 * velocity + gradient_at(weight) + 0.1 * weight;
        weight -= 0.5 * velocity;
    }
    assert!((f64::from(train(0, SGD).unwrap().0) - weight).abs() < 1e-6);
}

#[test]
fn adamw_and_adabelief_follow_their_papers() {
    for optimiser in [Optimiser::AdamW, Optimiser::AdaBelief] {
        let (mut weight, mut mean, mut variance) = (0.0, 0.0, 0.0);
        for step in 1..=3 {
            let gradient = gradient_at(weight);
            mean = 0.9 * mean + 0.1 * gradient;
            variance = match optimiser {
                Optimiser::AdamW => 0.999 * variance + 0.001 * gradient * gradient,
                _ => 0.999 * variance + 0.001 * (gradient - mean).powi(2) + 1e-8,
            };
            let deviation = (variance / (1.0 - 0.999_f64.powi(step))).sqrt() + 1e-8;
            weight -= 0.5 * (0.1 * weight + mean / (1.0 - 0.9_f64.powi(step)) / deviation);
        }
        let (found, _) = train(0, FitSettings { optimiser, ..SGD }).unwrap();
        assert!(
            (f64::from(found) - weight).abs() < 1e-4,
            "{optimiser:?}: {found} for {weight}"
        );
    }
}

#[test]
fn early_stopping_keeps_the_best_epoch() {
    // Validation wants the opposite class, so the first step, of 0.5 × 0.5, is the best.
    assert_eq!(
        train(1, FitSettings { epochs: 50, ..SGD }).unwrap(),
        (0.25, 4)
    );
}

#[test]
fn a_loss_that_is_no_number_stops_the_fit() {
    let error = train(
        0,
        FitSettings {
            learning_rate: 1e38,
            epochs: 50,
            ..SGD
        },
    )
    .unwrap_err();
    assert!(error.to_string().contains("learning rate"));
}

#[test]
fn a_fit_that_stops_after_every_epoch_ends_as_an_unbroken_one() {
    let (draw, device) = (&mut Random::new(0, "data"), &Device::flex());
    let examples = &Rows::from_iter((0..20).map(|_| [(); 4].map(|()| draw.uniform() as f32)));
    let labels = [3, 2].map(|classes| Vec::from_iter((0..20).map(|image| image % classes)));
    let data = [0, 1].map(|split| LabelledExamples {
        examples,
        labels: &labels[split],
    });
    for optimiser in [Optimiser::Sgd, Optimiser::AdaBelief] {
        let schedule = Schedule::Plateau {
            patience: 0,
            stop_after: 4,
        };
        let new_fit = || {
            let mut random = Random::new(0, "test");
            let head = Head::new([4, 3], &[5], 0.2, &mut random, device);
            Fit::new(
                head,
                &Vec::from_iter(0..20),
                FitSettings {
                    optimiser,
                    schedule: schedule.clone(),
                    epochs: 12,
                    ..SGD
                },
                random,
                device,
            )
        };
        let mut broken = new_fit();
        while !broken.is_finished() {
            broken = new_fit()
                .resume(broken.run_epoch(roles(data), |_| ()).unwrap().checkpoint())
                .unwrap();
        }
        let outcome = |fit: Fit<Head>| {
            (
                fit.losses().to_vec(),
                fit.finish().apply(examples.clone(), device),
            )
        };
        assert_eq!(
            outcome(broken),
            outcome(run_to_end(new_fit(), data).unwrap())
        );
    }
}
