//! The CPU's fast paths, against Burn's own operations.

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::tensor::Gradients;
use candor_bundle::architecture::Backbone::*;
use candor_bundle::architecture::Stem;

use super::*;
use crate::weights::save_exactly;
use crate::{Network, Weights};

/// Moves every norm's numbers off their neutral start, or folding would have nothing to do.
struct Unsettle<'a>(&'a mut Random);

impl ModuleMapper for Unsettle<'_> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        parameter.map(|values| match D {
            1 => values.clone() + self.0.parameter(values.dims(), 16, &values.device()).val(),
            _ => values,
        })
    }
}

/// Each parameter's gradient, and each running statistic.
struct Collect(Gradients, Vec<Tensor<1>>);

impl ModuleVisitor for Collect {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let values = parameter.val();
        let found = values
            .is_require_grad()
            .then(|| values.grad(&self.0))
            .flatten();
        let found = found.map_or_else(|| values.into_data(), Tensor::into_data);
        self.1
            .push(Tensor::<D>::from_data(found, &Device::flex()).flatten(0, D - 1));
    }
}

/// The length of their difference, relative to that of the second.
fn distance<const D: usize>(found: Tensor<D>, expected: Tensor<D>) -> f32 {
    let length = |of: Tensor<D>| of.square().sum().sqrt().into_scalar::<f32>();
    length(found - expected.clone()) / length(expected)
}

fn cases() -> impl Iterator<Item = (String, Stages, Rows)> {
    // Odd sides leave tiles and windows hanging over the edge.
    let cases = [
        (Resnet18, Stem::Imagenet, 75),
        (Resnet18, Stem::Small, 21),
        (Resnet50, Stem::Imagenet, 45),
        (Resnext50, Stem::Imagenet, 45),
        (Densenet121, Stem::Imagenet, 67),
        (Googlenet, Stem::Imagenet, 67),
    ];
    cases.into_iter().map(|(backbone, stem, side)| {
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
        let network = Network::untrained(backbone, stem, 2, random, device);
        let stages = network.valid().body().clone().map(&mut Unsettle(random));
        let mut image =
            |_| Vec::from_iter((0..3 * side * side).map(|_| random.uniform() as f32 - 0.5));
        (
            format!("{backbone}, {side} px"),
            stages,
            (0..3).map(&mut image).collect(),
        )
    })
}

#[test]
fn frozen_stages_give_what_burns_own_operations_do() {
    let device = &Device::flex();
    for (name, stages, rows) in cases() {
        let found = stages
            .frozen(device)
            .apply(rows.clone())
            .into_tensor(device);
        let distance = distance(found, stages.plain(rows.into_tensor(device)));
        assert!(distance < 1e-5, "{name}: {distance}");
    }
}

/// One step of some layers, on a copy of them: the output, the input's gradient, and each gradient and running statistic of theirs.
fn step(
    layers: &[Layer],
    input: &Tensor<4>,
    of_output: &Tensor<4>,
    run: fn(&[Layer], Tensor<4>) -> Tensor<4>,
) -> Vec<Tensor<1>> {
    let (own, device) = (in_training(layers), Device::flex().autodiff());
    let input = Tensor::<4>::from_data(input.to_data(), &device).require_grad();
    let output = run(&own, input.clone());
    let gradients = (output.clone() * Tensor::from_data(of_output.to_data(), &device))
        .sum()
        .backward();
    let first = [
        output.into_data(),
        input.grad(&gradients).unwrap().into_data(),
    ];
    let first = first.map(|data| Tensor::<4>::from_data(data, &Device::flex()).flatten(0, 3));
    let mut found = Collect(gradients, first.into());
    // This takes in the running statistics' updates.
    own.valid();
    own.visit(&mut found);
    found.1
}

fn in_training(layers: &[Layer]) -> Vec<Layer> {
    let layers = layers.to_vec();
    match layers.num_params() {
        0 => layers,
        _ => layers.copy_with(save_exactly(&layers)).unwrap().train(),
    }
}

fn by_our_kernels(layers: &[Layer], maps: Tensor<4>) -> Tensor<4> {
    training::run(layers, maps.permute(TO_CHANNELS_LAST)).permute(TO_CHANNELS_FIRST)
}

/// What Burn gives in training, where batch norm reads the batch's own statistics.
fn by_burn(layers: &[Layer], input: &Tensor<4>) -> Tensor<4> {
    let input = Tensor::from_data(input.to_data(), &Device::flex().autodiff());
    Tensor::from_data(
        layer::run(&in_training(layers), input).into_data(),
        &Device::flex(),
    )
}

/// Compares each of our operations with Burn's on the very same input, and gives the layers' output.
///
/// A whole stage cannot be compared so closely. Rounding would put some value on the other side of a ReLU, or make another the largest of its window.
fn compare(name: &str, layers: &[Layer], mut maps: Tensor<4>, random: &mut Random) -> Tensor<4> {
    for unit in
        layers.chunk_by(|first, next| matches!((first, next), (Layer::Norm(_), Layer::Relu(_))))
    {
        let mut outputs = |branches: &[Vec<Layer>]| {
            Vec::from_iter(
                branches
                    .iter()
                    .map(|branch| compare(name, branch, maps.clone(), random)),
            )
        };
        maps = match unit {
            [Layer::Sum(branches)] => outputs(branches).into_iter().reduce(Tensor::add).unwrap(),
            [Layer::Join(branches)] => Tensor::cat(outputs(branches), 1),
            [Layer::Conv(_) | Layer::Norm(_) | Layer::MaxPool(_), ..] => {
                let before_relu = by_burn(&unit[..1], &maps);
                let mut of_output = random
                    .parameter(before_relu.dims(), 1, &Device::flex())
                    .val();
                // A ReLU has no gradient at 0, so none is sent back through a value that rounding could put on either side.
                if unit.len() > 1 {
                    of_output =
                        of_output.mask_fill(before_relu.clone().abs().lower_scalar(1e-4), 0.0);
                }
                let [ours, burns] =
                    [by_our_kernels, layer::run].map(|run| step(unit, &maps, &of_output, run));
                assert_eq!(ours.len(), burns.len());
                for (tensor, (ours, burns)) in ours.into_iter().zip(burns).enumerate() {
                    let distance = distance(ours, burns);
                    assert!(
                        distance < 1e-4,
                        "{name}, input {:?}, tensor {tensor}: {distance}",
                        maps.dims()
                    );
                }
                layer::run(&unit[1..], before_relu)
            }
            _ => layer::run(unit, maps),
        };
    }
    maps
}

#[test]
fn each_operation_in_training_gives_burns_own_output_gradients_and_statistics() {
    for (name, stages, rows) in cases() {
        let (random, device) = (&mut Random::new(1, "test"), Device::flex());
        let compare_all = |maps| {
            (stages.stages.iter()).fold(maps, |maps, stage| {
                compare(&name, &stage.layers, maps, random)
            })
        };
        let expected = stages.on_maps(rows.clone().into_tensor(&device), compare_all);
        let whole = stages.copy_with(save_exactly(&stages)).unwrap().train();
        let found = whole.forward(rows.into_tensor(&device.clone().autodiff()), None);
        let distance = distance(Tensor::from_data(found.into_data(), &device), expected);
        assert!(distance < 1e-3, "{name}: {distance}");
    }
}
