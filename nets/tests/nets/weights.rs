use candor_bundle::architecture::{Backbone, Stem};
use candor_nets::Precision::{F16, Int8};
use candor_nets::{Device, Head, Net, Network, Random, Rows, Weights, WeightsError};

fn head(classes: usize, seed: u64, purpose: &str) -> Head {
    Head::new(
        [512, classes],
        &[],
        0.0,
        &mut Random::new(seed, purpose),
        &Device::flex(),
    )
}

#[test]
fn weights_depend_only_on_the_seed_and_the_purpose() {
    let file = |seed, purpose| head(3, seed, purpose).save(F16).unwrap();
    assert_eq!(file(1, "head 1"), file(1, "head 1"));
    assert_ne!(file(1, "head 1"), file(2, "head 1"));
    assert_ne!(file(1, "head 1"), file(1, "head 2"));
}

#[test]
fn weights_are_stored_as_f16() {
    let file = head(3, 0, "test").save(F16).unwrap();
    assert!((2 * 513 * 3..2 * 513 * 3 + 300).contains(&file.len()));
    let logits = |head: Head| head.apply(Rows::from_iter([[1.0; 512]]), &Device::flex());
    let loaded = logits(head(3, 1, "test").load(file).unwrap());
    assert_eq!(loaded, logits(head(3, 0, "test").rounded(F16).unwrap()));
    assert_ne!(loaded, logits(head(3, 0, "test")));
}

#[test]
fn weights_only_fit_their_own_network() {
    let head = |classes| head(classes, 0, "test");
    let file = head(3).save(F16).unwrap();
    assert!(matches!(
        head(4).load(file.clone()),
        Err(WeightsError::Mismatch(_))
    ));
    assert!(matches!(
        head(3).load(file[..100].to_vec()),
        Err(WeightsError::Format(_))
    ));
    assert!(matches!(
        vec![head(3)].load(vec![head(3); 2].save(F16).unwrap()),
        Err(WeightsError::Extra(_))
    ));
    let resnet = Network::pretrained(
        Backbone::Resnet18,
        Stem::Imagenet,
        &file,
        &mut Random::new(0, "test"),
        &Device::flex(),
    );
    assert!(matches!(resnet, Err(WeightsError::Missing(_))));
}

#[test]
fn int8_halves_a_backbone_and_rounding_twice_changes_nothing() {
    let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
    let network = Network::untrained(Backbone::Resnet18, Stem::Imagenet, 10, random, device);
    let file = network.save(Int8).unwrap();
    assert!((11_170_000..11_300_000).contains(&file.len()));
    let loaded = network.copy_with(file.clone()).unwrap();
    assert!(loaded.save(Int8).unwrap() == file);

    let image = Rows::from_iter([Vec::from_iter(
        (0..3 * 32 * 32).map(|_| random.uniform() as f32),
    )]);
    let [exact, rounded] = [network, loaded].map(|each| each.body().apply(image.clone(), device));
    let pairs = || exact.iter().flatten().zip(rounded.iter().flatten());
    let error: f32 = pairs().map(|(a, b)| (a - b).abs()).sum();
    let size: f32 = pairs().map(|(a, _)| a.abs()).sum();
    assert!(error > 0.0 && error < 0.02 * size, "{error} of {size}");
}
