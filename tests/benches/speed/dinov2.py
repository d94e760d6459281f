"""Times DINOv2 in PyTorch and ONNX Runtime, and prints images a second as JSON.

Its arguments are a folder for the models' files, the number of threads and the input's side.
"""

import json
import sys
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from peers import speed
from torch import Tensor, nn
from transformers import Dinov2Model

BATCH = 16
REPEATS = 3


class Features(nn.Module):  # type: ignore[misc]
    """The class token beside the mean patch token, with the positions resized only once."""

    def __init__(self, network: Dinov2Model, side: int) -> None:
        super().__init__()
        self.network = network
        tokens = torch.zeros(1, 1 + (side // 14) ** 2, network.config.hidden_size)
        positions = network.embeddings.interpolate_pos_encoding(tokens, side, side).detach()
        network.embeddings.interpolate_pos_encoding = lambda *_: positions

    def forward(self, images: Tensor) -> Tensor:
        tokens = self.network(images).last_hidden_state
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)


def in_onnx_runtime(file: Path, threads: int, images: Tensor) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options)
    return speed(lambda: session.run(None, {"images": images.numpy()}), len(images), REPEATS)


def main(folder: Path, threads: int, side: int) -> None:
    torch.set_num_threads(threads)
    pretrained = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    network, images = Features(pretrained, side).eval(), torch.randn(BATCH, 3, side, side)
    exact, int8 = folder / f"dinov2-{side}.onnx", folder / f"dinov2-{side}-int8.onnx"
    if not exact.exists():
        pretrained.save_pretrained(folder)
        axes = {"images": {0: "batch"}}
        torch.onnx.export(
            network, (images[:2],), exact, input_names=list(axes), dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(exact, int8, op_types_to_quantize=["MatMul"], per_channel=True)
    with torch.inference_mode():
        in_pytorch = speed(lambda: network(images), len(images), REPEATS)
    speeds = {
        "pytorch": in_pytorch,
        "onnx_runtime": in_onnx_runtime(exact, threads, images),
        "onnx_runtime_int8": in_onnx_runtime(int8, threads, images),
    }
    print(json.dumps(speeds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
