"""Writes random weights, and what torchvision and timm compute with them, into a folder."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from timm.optim import AdaBelief
from torch import Tensor, nn, optim
from torchvision import models

BACKBONES: dict[str, Callable[[], nn.Module]] = {
    "resnet18": models.resnet18,
    "resnet34": models.resnet34,
    "resnet50": models.resnet50,
    "resnet101": models.resnet101,
    "resnext50": models.resnext50_32x4d,
    "densenet121": models.densenet121,
    "densenet169": models.densenet169,
    "googlenet": lambda: models.googlenet(aux_logits=False, init_weights=False),
}


def use_small_stem(network: nn.Module) -> None:
    if isinstance(network, models.ResNet):
        first, dropped = "conv1", ["maxpool"]
    elif isinstance(network, models.DenseNet):
        first = "features.conv0"
        dropped = ["features.norm0", "features.relu0", "features.pool0"]
    else:
        first, dropped = "conv1.conv", ["maxpool1", "maxpool2"]
    network.set_submodule(first, nn.Conv2d(3, 64, 3, padding=1, bias=False))
    for name in dropped:
        network.set_submodule(name, nn.Identity())


def fit_statistics(network: nn.Module, images: Tensor) -> None:
    """Batch norm starts as the identity, which would hide a mix-up of its tensors."""
    for name, layer in network.named_modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            # Weak residual branches keep a deep random network from amplifying rounding.
            is_residual = name.startswith("layer") and "downsample" not in name
            nn.init.uniform_(layer.weight, *((0.1, 0.3) if is_residual else (0.5, 1.5)))
            nn.init.uniform_(layer.bias, -0.2, 0.5)
    network.train()(images)


def train(
    network: nn.Module, optimiser: optim.Optimizer, inputs: Tensor, steps: int
) -> dict[str, object]:
    labels = torch.arange(len(inputs)) % 3
    losses = []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(network.train()(inputs), labels)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return {
        "inputs": inputs.flatten(1).tolist(),
        "labels": labels.tolist(),
        "learning_rate": optimiser.defaults["lr"],
        "weight_decay": optimiser.defaults["weight_decay"],
        "losses": losses,
    }


def write_backbone(path: Path, network: nn.Module, side: int) -> None:
    images = torch.randn(4, 3, side, side)
    with torch.no_grad():
        fit_statistics(network, torch.randn(8, 3, side, side))
        logits = network.eval()(images).flatten().tolist()
    save_file(network.state_dict(), path.with_suffix(".safetensors"))
    # The features stand in for logits, since GoogLeNet's dropout cannot be repeated.
    network.fc = network.classifier = network.dropout = nn.Identity()
    optimiser = optim.SGD(network.parameters(), 1e-3, momentum=0.9)
    record = train(network, optimiser, images, steps=2)
    path.with_suffix(".json").write_text(json.dumps(record | {"logits": logits}))


def write_optimiser(path: Path, kind: Callable[..., optim.Optimizer]) -> None:
    head, features = nn.Linear(6, 3), torch.randn(12, 6)
    weights = {"layers.0.weight": head.weight.T.contiguous(), "layers.0.bias": head.bias}
    save_file(weights, path.with_suffix(".safetensors"))
    record = train(head, kind(head.parameters(), lr=0.02, weight_decay=0.01), features, steps=100)
    logits = head(features).flatten().tolist()
    path.with_suffix(".json").write_text(json.dumps(record | {"logits": logits}))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for name, build in BACKBONES.items():
        write_backbone(folder / f"{name}-imagenet", build(), side=75)
        small = build()
        use_small_stem(small)
        write_backbone(folder / f"{name}-small", small, side=32)
    write_optimiser(folder / "sgd", lambda *a, **k: optim.SGD(*a, **k, momentum=0.9))
    write_optimiser(folder / "adamw", optim.AdamW)
    write_optimiser(
        folder / "adabelief",
        lambda *a, **k: AdaBelief(*a, **k, eps=1e-8, decoupled_decay=True, rectify=False),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
