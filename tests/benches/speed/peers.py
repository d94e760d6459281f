"""Times timm's ResNet-18 in PyTorch and ONNX Runtime, and prints images a second as JSON.

Its arguments are a file to write the ONNX model to, the number of threads and the input's side.
"""

import json
import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import timm
import torch
from torch import nn

CLASSES = 10
FORWARD_BATCH = 64
TRAINING_BATCH = 128


def speed(work: Callable[[], object], images: int, repeats: int) -> float:
    work()
    return images / statistics.median(timeit.repeat(work, number=1, repeat=repeats))


def forward(network: nn.Module, images: torch.Tensor, repeats: int = 7) -> float:
    network.eval()
    with torch.inference_mode():
        return speed(lambda: network(images), len(images), repeats)


def train(network: nn.Module, inputs: torch.Tensor, repeats: int) -> float:
    optimiser = torch.optim.AdamW(network.train().parameters(), fused=True)
    labels = torch.randint(CLASSES, (len(inputs),))

    def step() -> None:
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(inputs), labels).backward()
        optimiser.step()

    return speed(step, len(inputs), repeats)


def in_pytorch(side: int, layout: torch.memory_format) -> dict[str, float]:
    def batch(*shape: int) -> torch.Tensor:
        return torch.randn(shape).to(memory_format=layout)

    whole = timm.create_model("resnet18", num_classes=CLASSES).to(memory_format=layout)
    last_stage = nn.Sequential(whole.layer4, whole.global_pool, whole.fc)
    return {
        "forward": forward(whole, batch(FORWARD_BATCH, 3, side, side)),
        "last_stage": train(last_stage, batch(TRAINING_BATCH, 256, side // 16, side // 16), 7),
        "whole": train(whole, batch(TRAINING_BATCH, 3, side, side), 3),
    }


def in_onnx_runtime(file: Path, threads: int, side: int) -> float:
    images = torch.randn(FORWARD_BATCH, 3, side, side)
    # Its last norms would start at zero, and be optimised away with their convolutions.
    network = timm.create_model("resnet18", num_classes=CLASSES, zero_init_last=False).eval()
    axes = {"images": {0: "batch"}}
    torch.onnx.export(
        network, (images,), file, input_names=list(axes), dynamic_axes=axes, dynamo=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options)
    return speed(lambda: session.run(None, {"images": images.numpy()}), len(images), 7)


def main(file: Path, threads: int, side: int) -> None:
    torch.set_num_threads(threads)
    speeds = {
        "pytorch": in_pytorch(side, torch.contiguous_format),
        "channels_last": in_pytorch(side, torch.channels_last),
        "onnx_runtime": in_onnx_runtime(file, threads, side),
    }
    print(json.dumps(speeds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
