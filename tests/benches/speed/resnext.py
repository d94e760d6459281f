"""Times the forward pass of timm's ResNeXt-50 in PyTorch, and prints images a second as JSON.

Its last two arguments are the number of threads and the input's side.
"""

import json
import sys

import timm
import torch
from peers import FORWARD_BATCH, forward


def in_pytorch(side: int, layout: torch.memory_format) -> float:
    network = timm.create_model("resnext50_32x4d").to(memory_format=layout)
    images = torch.randn(FORWARD_BATCH, 3, side, side).to(memory_format=layout)
    return forward(network, images, repeats=3)


def main(threads: int, side: int) -> None:
    torch.set_num_threads(threads)
    layouts = {"pytorch": torch.contiguous_format, "channels_last": torch.channels_last}
    print(json.dumps({name: in_pytorch(side, layout) for name, layout in layouts.items()}))


if __name__ == "__main__":
    main(int(sys.argv[-2]), int(sys.argv[-1]))
