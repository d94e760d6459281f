//! The pretrained networks, against what `tests/reference/networks.py` wrote.

use std::collections::BTreeMap;
use std::path::Path;

use candor_nets::{Net, Rows};

use super::*;

#[test]
fn resnet_18s_logits_match_timm() -> Result<()> {
    logits_match_timm(
        Backbone::Resnet18,
        &candor_test_support::reference("timm-logits.json"),
        0.02895,
    )
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_resnet_50s_logits_match_timm() -> Result<()> {
    logits_match_timm(
        Backbone::Resnet50,
        &candor_test_support::real("timm-logits.json"),
        0.12540,
    )
}

#[test]
fn dinov2s_features_match_transformers_at_two_sizes() -> Result<()> {
    let expected = fs::read(candor_test_support::reference("dinov2-features.json"))?;
    let expected: BTreeMap<usize, Vec<f32>> = serde_json::from_slice(&expected)?;
    assert_eq!(expected.len(), 2);
    let (exact, device) = (
        Dinov2::load(on_hub(EncoderKind::Dinov2)?.weights()?)?,
        &Device::flex(),
    );
    assert_eq!(exact.parameters(), 22_056_576);
    let stored = exact.save(Precision::Int8)?;
    assert!(stored.len() < 23_000_000, "{}", stored.len());
    let encoders = [
        (exact.frozen(device), 1e-3),
        (Dinov2::load(stored)?.frozen(device), 0.1),
    ];
    for (side, expected) in expected {
        for (encoder, allowed) in &encoders {
            let ours = encoder.apply(Rows::from_iter([synthetic_picture(side)]));
            assert_eq!(ours.width(), expected.len());
            let error = largest(ours.iter().flatten().zip(&expected).map(|(a, b)| a - b))
                / largest(expected.iter().copied());
            println!("DINOv2 at {side} px: off by {error:.1e} of the largest feature");
            assert!(error < *allowed);
        }
    }
    Ok(())
}

/// By size, with NaN above all.
fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values
        .map(f32::abs)
        .max_by(f32::total_cmp)
        .unwrap_or(f32::NAN)
}

/// As the script has it.
fn synthetic_picture(side: usize) -> Vec<f32> {
    let value = |i: usize| {
        let [c, h, w] = [i / (side * side), i / side % side, i % side].map(|index| index as f64);
        ((0.11 * h + c).sin() * (0.07 * w * (c + 1.0)).cos()) as f32
    };
    (0..3 * side * side).map(value).collect()
}

/// `drift` is how far timm's own logits move when PyTorch rounds its weights to f16.
fn logits_match_timm(backbone: Backbone, expected: &Path, drift: f32) -> Result<()> {
    let expected: serde_json::Value = serde_json::from_slice(&fs::read(expected)?)?;
    let input = Rows::from_iter([synthetic_picture(96)]);
    let stem = Stem::Imagenet;
    let pretrained = on_hub(EncoderKind::Cnn { backbone, stem })?;
    let (random, device) = (&mut Random::new(0, "test"), &Device::flex());

    let model = format!("timm/{}", pretrained.name);
    let expected: Vec<f32> = serde_json::from_value(expected["logits"][model].clone())?;
    let network =
        Network::pretrained(backbone, stem, &pretrained.weights()?, random, device)?.network;
    let worst = |network: &Network| {
        let logits = network.apply(input.clone(), device);
        let differences = Vec::from_iter(
            logits
                .iter()
                .flatten()
                .zip(&expected)
                .map(|(a, b)| (a - b).abs()),
        );
        assert_eq!(differences.len(), 1000);
        differences.into_iter().max_by(f32::total_cmp)
    };
    let (exact, rounded) = (worst(&network), worst(&network.rounded(Precision::F16)?));
    println!("{backbone}: off by {exact:?}, and by {rounded:?} in f16");
    assert!(exact.is_some_and(|worst| worst < 1e-3));
    assert!(rounded.is_some_and(|worst| (worst - drift).abs() < 1e-3));
    Ok(())
}
