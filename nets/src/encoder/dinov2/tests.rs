use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::layers::HIDDEN;
use super::*;
use crate::Random;

/// Each tensor's name and shape.
fn layout() -> Vec<(String, Vec<usize>)> {
    let mut all = Vec::new();
    let mut layer = |name: String, shape: &[usize]| {
        all.push((format!("{name}.weight"), shape.to_vec()));
        all.push((format!("{name}.bias"), vec![shape[0]]));
    };
    layer("layernorm".to_owned(), &[WIDTH]);
    layer(
        "embeddings.patch_embeddings.projection".to_owned(),
        &[WIDTH, 3, PATCH, PATCH],
    );
    for block in 0..12 {
        for (name, shape) in [
            ("norm1", &[WIDTH][..]),
            ("norm2", &[WIDTH]),
            ("attention.attention.query", &[WIDTH; 2]),
            ("attention.attention.key", &[WIDTH; 2]),
            ("attention.attention.value", &[WIDTH; 2]),
            ("attention.output.dense", &[WIDTH; 2]),
            ("mlp.fc1", &[HIDDEN, WIDTH]),
            ("mlp.fc2", &[WIDTH, HIDDEN]),
        ] {
            layer(format!("encoder.layer.{block}.{name}"), shape);
        }
    }
    for scale in 0..24 {
        let name = format!(
            "encoder.layer.{}.layer_scale{}.lambda1",
            scale / 2,
            1 + scale % 2
        );
        all.push((name, vec![WIDTH]));
    }
    all.push(("embeddings.cls_token".to_owned(), vec![1, 1, WIDTH]));
    all.push(("embeddings.mask_token".to_owned(), vec![1, WIDTH]));
    all.push((
        "embeddings.position_embeddings".to_owned(),
        vec![1, 1370, WIDTH],
    ));
    all
}

/// Every tensor is cut from one run of random numbers, at a place of its own.
fn file(layout: &[(String, Vec<usize>)]) -> Result<Vec<u8>, WeightsError> {
    let mut random = Random::new(0, "weights");
    let large =
        Vec::from_iter((0..WIDTH * HIDDEN + 1000).map(|_| 2.0 * random.uniform() as f32 - 1.0));
    let small = Vec::from_iter(large.iter().map(|value| value / 8.0));
    let tensors = layout.iter().enumerate().map(|(start, (name, shape))| {
        let values = if shape.len() == 1 { &large } else { &small };
        let bytes = bytemuck::cast_slice(&values[start..][..shape.iter().product()]);
        Ok((name, TensorView::new(Dtype::F32, shape.clone(), bytes)?))
    });
    Ok(safetensors::serialize(
        tensors.collect::<Result<Vec<_>, WeightsError>>()?,
        None,
    )?)
}

fn pictures(images: usize, side: usize) -> Rows {
    let mut random = Random::new(0, "pictures");
    let mut picture =
        |_| Vec::from_iter((0..3 * side * side).map(|_| 4.0 * random.uniform() as f32 - 2.0));
    (0..images).map(&mut picture).collect()
}

#[test]
fn the_kernels_give_what_burns_operations_do_at_any_size_and_in_any_batch()
-> Result<(), WeightsError> {
    let (encoder, device) = (Dinov2::load(file(&layout())?)?, &Device::flex());
    let (fast, plain) = (
        encoder.frozen(device),
        encoder.on_tensors(device, Places::Pooled),
    );
    // The first batch has two parts.
    for (images, side) in [(53, 42), (2, 70)] {
        let (pictures, last) = (pictures(images, side), [images - 2, images - 1]);
        let (ours, expected) = (
            fast.apply(pictures.clone()).select(&last),
            plain.apply(pictures.select(&last)),
        );
        assert_eq!(ours.width(), encoder.features());
        assert!(
            ours.row(0)
                .iter()
                .zip(ours.row(1))
                .any(|(a, b)| (a - b).abs() > 0.1)
        );
        let pairs = ours.values().iter().zip(expected.values());
        assert!(
            pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-3),
            "{side} px"
        );
    }
    Ok(())
}

#[test]
fn stored_weights_stay_as_they_are_when_stored_again() -> Result<(), WeightsError> {
    let stored = Dinov2::load(file(&layout())?)?.save(Precision::Int8)?;
    assert!(stored.len() < 23_000_000);
    assert!(Dinov2::load(stored.clone())?.save(Precision::Int8)? == stored);
    Ok(())
}

#[test]
fn another_networks_file_is_refused_by_the_tensor_at_fault() -> Result<(), WeightsError> {
    let (mut narrower, mut deeper) = (layout(), layout());
    narrower[0].1 = vec![192];
    deeper.push(("encoder.layer.12.norm1.bias".to_owned(), vec![WIDTH]));
    for (layout, cause) in [
        (&layout()[1..], "no weights for layernorm.weight"),
        (&narrower, "layernorm.weight has the shape [192], not [384]"),
        (&deeper, "such as encoder.layer.12.norm1.bias"),
    ] {
        let fault = Dinov2::load(file(layout)?)
            .err()
            .map(|fault| fault.to_string());
        assert!(
            fault.as_ref().is_some_and(|fault| fault.contains(cause)),
            "{fault:?}"
        );
    }
    Ok(())
}

#[test]
fn its_multiply_adds_are_those_published_for_a_vit_of_its_shape() {
    // DeiT-S has the same blocks and 14 patches across, and 4.6 billion (Touvron et al. 2021).
    assert_eq!(
        (super::layers::multiply_adds(14) as f64 / 1e8).round(),
        46.0
    );
}

#[test]
fn the_features_are_the_mean_over_the_places() -> Result<(), WeightsError> {
    let (encoder, device) = (Dinov2::load(file(&layout())?)?, &Device::flex());
    let [pooled, places] = [encoder.frozen(device), encoder.unpooled(device)]
        .map(|network| network.apply(pictures(2, 42)));
    assert_eq!(places.width(), 9 * pooled.width());
    for (feature, places) in pooled.values().iter().zip(places.values().chunks(9)) {
        assert!((places.iter().sum::<f32>() / 9.0 - feature).abs() < 1e-3);
    }
    Ok(())
}
