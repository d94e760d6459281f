//! ResNeXt-50's forward pass, whose convolutions are grouped, beside PyTorch's.

use std::path::Path;
use std::time::Instant;

use candor_bundle::architecture::{Backbone, Stem};
use candor_nets::{Device, Net, Network, Random, Rows};
use serde_json::Value;

use crate::native::run_script;
use crate::{ROUNDS, SIDE, median, report};

pub(crate) fn compare(python: &Path) {
    let (device, random) = (&Device::flex(), &mut Random::new(0, "bench"));
    let network = Network::untrained(Backbone::Resnext50, Stem::Imagenet, 1000, random, device);
    let image = |_| Vec::from_iter((0..3 * SIDE * SIDE).map(|_| random.uniform() as f32));
    let (images, frozen) = (
        Rows::from_iter((0..Rows::BATCH).map(image)),
        network.frozen(device),
    );
    let speed = |_| {
        let start = Instant::now();
        frozen.apply(images.clone());
        Rows::BATCH as f64 / start.elapsed().as_secs_f64()
    };
    // The first pass also packs the weights.
    speed(0);
    let round = |_| {
        let ours = median((0..3).map(speed).collect());
        (ours, run_script(python, "resnext.py", Path::new("."), SIDE))
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    for (peer, key) in [
        ("PyTorch", "pytorch"),
        ("PyTorch with channels last", "channels_last"),
    ] {
        let pair = |(ours, theirs): &(f64, Value)| [*ours, theirs[key].as_f64().unwrap()];
        report(&format!("ResNeXt-50, to {peer}"), rounds.iter().map(pair));
    }
}
