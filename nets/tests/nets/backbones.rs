use candor_bundle::architecture::Backbone::*;
use candor_bundle::architecture::{STAGES, Stem};
use candor_nets::{Cnn, Device, Encoder, Net, Network, Random, Rows, Weights};

#[test]
fn parameter_counts_are_the_published_ones() {
    let count = |backbone, stem, classes| {
        Network::blank(backbone, stem, classes, &Device::flex()).parameters()
    };
    for (backbone, on_cifar100, on_imagenet) in [
        (Resnet18, Some(11_220_132), 11_689_512),
        (Resnet34, Some(21_328_292), 21_797_672),
        (Resnet50, Some(23_705_252), 25_557_032),
        (Resnet101, Some(42_697_380), 44_549_160),
        (Resnext50, None, 25_028_904),
        (Densenet121, Some(7_048_548), 7_978_856),
        (Densenet169, Some(12_643_172), 14_149_480),
        (Googlenet, None, 6_624_904),
    ] {
        assert_eq!(
            count(backbone, Stem::Imagenet, 1000),
            on_imagenet,
            "{backbone}"
        );
        assert_eq!(
            on_cifar100.map(|_| count(backbone, Stem::Small, 100)),
            on_cifar100,
            "{backbone}"
        );
    }
}

#[test]
fn a_network_split_after_any_stage_computes_the_same() {
    let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
    // An odd side makes each family round its maps' sizes in its own way.
    let image = Rows::from_iter([Vec::from_iter(
        (0..3 * 37 * 37).map(|_| random.uniform() as f32),
    )]);
    for backbone in [Resnet18, Densenet121, Googlenet] {
        for stem in [Stem::Imagenet, Stem::Small] {
            let network = Network::untrained(backbone, stem, 3, random, device);
            let whole = network.apply(image.clone(), device);
            for stages in 0..=STAGES {
                let (first, rest) = network.clone().split(stages);
                assert_eq!(
                    rest.apply(first.apply(image.clone(), device), device),
                    whole,
                    "{backbone}, {stages}"
                );
            }
        }
    }
}

#[test]
fn multiply_adds_are_the_published_ones() {
    // torchvision's table of weights gives billions of them at 224 px, with the classifier's.
    for (backbone, published) in [
        (Resnet18, 1.814),
        (Resnet50, 4.089),
        (Resnext50, 4.230),
        (Densenet121, 2.834),
        (Googlenet, 1.498),
    ] {
        let network = Network::blank(backbone, Stem::Imagenet, 1, &Device::flex());
        let cnn = Cnn::new(backbone, Stem::Imagenet, network);
        let counted = (cnn.multiply_adds(224) + 1000 * cnn.features() as u64) as f64 / 1e9;
        assert!((counted - published).abs() < 1e-3, "{backbone}: {counted}");
    }
}
