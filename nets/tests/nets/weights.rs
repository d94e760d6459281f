use candor_nets::{Device, Head, Net, Network, Random, Rows, Weights, WeightsError};
use candor_shared::architecture::{Backbone, Stem};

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
    let file = |seed, purpose| head(3, seed, purpose).save().unwrap();
    assert_eq!(file(1, "head 1"), file(1, "head 1"));
    assert_ne!(file(1, "head 1"), file(2, "head 1"));
    assert_ne!(file(1, "head 1"), file(1, "head 2"));
}

#[test]
fn weights_are_stored_as_f16() {
    let file = head(3, 0, "test").save().unwrap();
    assert!((2 * 513 * 3..2 * 513 * 3 + 300).contains(&file.len()));
    let logits = |head: Head| head.apply(Rows::from_iter([[1.0; 512]]), &Device::flex());
    let loaded = logits(head(3, 1, "test").load(file).unwrap());
    assert_eq!(loaded, logits(head(3, 0, "test").rounded().unwrap()));
    assert_ne!(loaded, logits(head(3, 0, "test")));
}

#[test]
fn weights_only_fit_their_own_network() {
    let head = |classes| head(classes, 0, "test");
    let file = head(3).save().unwrap();
    assert!(matches!(
        head(4).load(file.clone()),
        Err(WeightsError::Mismatch(_))
    ));
    assert!(matches!(
        head(3).load(file[..100].to_vec()),
        Err(WeightsError::Format(_))
    ));
    assert!(matches!(
        vec![head(3)].load(vec![head(3); 2].save().unwrap()),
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
