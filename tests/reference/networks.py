"""Writes what PyTorch, torchvision, timm and transformers compute, for the tests in nets/ and trainer/.

Weights are too large to keep, so both sides make them from the same formula.
"""

import gzip
import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
from timm.optim import AdaBelief
from torch import Tensor, nn, optim
from torchvision import models
from transformers import Dinov2Model

FOLDER = Path(__file__).parent
BACKBONES: dict[str, Callable[[], nn.Module]] = {
    "resnet18": lambda: timm.create_model("resnet18"),
    "resnet34": models.resnet34,
    "resnet50": lambda: timm.create_model("resnet50"),
    "resnet101": models.resnet101,
    "resnext50": models.resnext50_32x4d,
    "densenet121": models.densenet121,
    "densenet169": models.densenet169,
    "googlenet": lambda: models.googlenet(aux_logits=False, init_weights=False),
}
# One of each family gets the small stem too.
WITH_SMALL_STEM = ["resnet18", "densenet121", "googlenet"]
IMAGES, CLASSES = 4, 10
# The step's size is chosen to lower the loss by about this much. A larger step overshoots, and
# its result then depends on rounding: GoogLeNet's differs by 5% between f32 and f64.
FALL = 0.01


def uniform(seed: int, shape: list[int], low: float, high: float) -> Tensor:
    """SplitMix64 of each position, as `uniform` in nets/tests/nets/pytorch.rs has it."""
    bits = np.arange(math.prod(shape), dtype=np.uint64) + np.uint64(seed << 32)
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    values = low + (high - low) * (bits >> np.uint64(40)).astype(np.float64) / 2**24
    return torch.from_numpy(values.astype(np.float32)).reshape(shape).double()


def value_range(name: str, shape: list[int]) -> tuple[float, float]:
    if len(shape) > 1:
        bound = round(math.sqrt(4 / math.prod(shape[1:])), 4)
        return -bound, bound
    if name.endswith(("bias", "running_mean")):
        return -0.2, 0.3
    # Weak residual branches keep a deep random network from amplifying rounding.
    is_residual = name.startswith("layer") and "downsample" not in name
    return (0.1, 0.3) if is_residual and name.endswith("weight") else (0.5, 1.5)


def fill(network: nn.Module) -> list[object]:
    """Sets every tensor, and lists their names, shapes and ranges in the order of their seeds."""
    tensors = network.double().state_dict()
    listed: list[object] = []
    for name, tensor in tensors.items():
        if not name.endswith("num_batches_tracked"):
            shape = list(tensor.shape)
            low, high = value_range(name, shape)
            listed.append([name, shape, low, high])
            tensor.copy_(uniform(len(listed), shape, low, high))
    return listed


def use_small_stem(network: nn.Module) -> None:
    if isinstance(network, models.DenseNet):
        first = "features.conv0"
        dropped = ["features.norm0", "features.relu0", "features.pool0"]
    elif isinstance(network, models.GoogLeNet):
        first, dropped = "conv1.conv", ["maxpool1", "maxpool2"]
    else:
        first, dropped = "conv1", ["maxpool"]
    network.set_submodule(first, nn.Conv2d(3, 64, 3, padding=1, bias=False))
    for name in dropped:
        network.set_submodule(name, nn.Identity())


def loss_of(network: nn.Module, inputs: Tensor) -> Tensor:
    return nn.functional.cross_entropy(network.train()(inputs), torch.arange(len(inputs)) % 3)


def train(
    network: nn.Module, optimiser: optim.Optimizer, inputs: Tensor, steps: int
) -> dict[str, object]:
    losses = []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = loss_of(network, inputs)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return {
        "input_shape": [len(inputs), inputs[0].numel()],
        "learning_rate": optimiser.defaults["lr"],
        "weight_decay": optimiser.defaults["weight_decay"],
        "losses": losses,
    }


def rounded(values: Tensor) -> list[float]:
    return [float(f"{value:.7g}") for value in values.flatten().tolist()]


def backbone(network: nn.Module, side: int) -> dict[str, object]:
    last = "classifier" if isinstance(network, models.DenseNet) else "fc"
    network.set_submodule(last, nn.Linear(network.get_submodule(last).in_features, CLASSES))
    tensors, images = fill(network), uniform(0, [IMAGES, 3, side, side], -2, 2)
    logits = rounded(network.eval()(images))
    # The features stand in for logits, since GoogLeNet's dropout cannot be repeated.
    network.fc = network.classifier = network.dropout = nn.Identity()
    loss_of(network, images).backward()
    slope = sum(float(each.grad.square().sum()) for each in network.parameters())
    optimiser = optim.SGD(network.parameters(), float(f"{FALL / slope:.2g}"), momentum=0.9)
    return train(network, optimiser, images, steps=2) | {"tensors": tensors, "logits": logits}


def optimised(kind: Callable[..., optim.Optimizer]) -> dict[str, object]:
    head, features = nn.Linear(6, 3).double(), uniform(0, [12, 6], -2, 2)
    # Burn keeps a linear layer's weights transposed.
    tensors = [["layers.0.weight", [6, 3], -0.5, 0.5], ["layers.0.bias", [3], -0.5, 0.5]]
    head.load_state_dict(
        {"weight": uniform(1, [6, 3], -0.5, 0.5).T, "bias": uniform(2, [3], -0.5, 0.5)}
    )
    record = train(head, kind(head.parameters(), lr=0.02, weight_decay=0.01), features, steps=100)
    return record | {"tensors": tensors, "logits": rounded(head(features))}


def synthetic_picture(side: int) -> Tensor:
    """As trainer/src/run/initial_weights/tests.rs has it, in a batch of one."""
    c, h, w = torch.meshgrid(*(torch.arange(n).double() for n in (3, side, side)), indexing="ij")
    return (torch.sin(0.11 * h + c) * torch.cos(0.07 * w * (c + 1)))[None].float()


def pretrained_logits(name: str) -> list[float]:
    return rounded(timm.create_model(name, pretrained=True).eval()(synthetic_picture(96)))


def dinov2_features(side: int) -> list[float]:
    network = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    tokens = network(synthetic_picture(side)).last_hidden_state[0]
    return rounded(torch.cat([tokens[0], tokens[1:].mean(dim=0)]))


def main() -> None:
    cases = {f"{name}-imagenet": backbone(build(), side=67) for name, build in BACKBONES.items()}
    for name in WITH_SMALL_STEM:
        network = BACKBONES[name]()
        use_small_stem(network)
        cases[f"{name}-small"] = backbone(network, side=21)
    cases["sgd"] = optimised(lambda *a, **k: optim.SGD(*a, **k, momentum=0.9))
    cases["adamw"] = optimised(optim.AdamW)
    cases["adabelief"] = optimised(
        lambda *a, **k: AdaBelief(*a, **k, eps=1e-8, decoupled_decay=True, rectify=False)
    )
    (FOLDER / "networks.json.gz").write_bytes(gzip.compress(json.dumps(cases).encode(), mtime=0))
    logits = {"logits": {"timm/resnet18.a1_in1k": pretrained_logits("resnet18.a1_in1k")}}
    (FOLDER / "timm-logits.json").write_text(json.dumps(logits) + "\n")
    features = {side: dinov2_features(side) for side in (112, 224)}
    (FOLDER / "dinov2-features.json").write_text(json.dumps(features) + "\n")


if __name__ == "__main__":
    main()
