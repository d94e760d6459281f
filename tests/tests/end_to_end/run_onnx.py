"""Checks an exported model, and runs it on Pillow's pixels as a user would.

Usage: run_onnx.py MODEL PHOTO...

The first line of JSON describes the file. Each further line is a photo's answer.
"""

import json
import sys
import time
from typing import Any

import numpy as np
import onnx
import onnxruntime
from PIL import Image, ImageOps

BATCH = 16


def pixels(path: str) -> Any:
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))


def describe(graph: Any) -> dict[str, Any]:
    """The operators of the main graph, and of the branches that run only on a condition."""
    branches = [field.g for node in graph.node if node.op_type == "If" for field in node.attribute]
    conditional = [node for branch in branches for node in branch.node]
    assert all(node.domain == "" for node in [*graph.node, *conditional])
    return {
        "always": sorted({node.op_type for node in graph.node}),
        "on_a_condition": sorted({node.op_type for node in conditional}),
    }


def main(model: str, photos: list[str]) -> None:
    onnx.checker.check_model(model, full_check=True)
    about = describe(onnx.load(model).graph)
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(model)
    names = [output.name for output in session.get_outputs()]
    rows: list[Any] = []
    if len(session.get_inputs()[0].shape) == 3:
        rows = [session.run(names, {"image": pixels(photo)}) for photo in photos]
    else:
        for first in range(0, len(photos), BATCH):
            batch = np.stack([pixels(photo) for photo in photos[first : first + BATCH]])
            rows += zip(*session.run(names, {"image": batch}))
    about["seconds"] = time.perf_counter() - start
    print(json.dumps(about | session.get_modelmeta().custom_metadata_map))
    for row in rows:
        print(json.dumps({name: value.tolist() for name, value in zip(names, row)}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
