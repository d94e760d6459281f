"""Writes random predictions into a folder, with the time that torchmetrics takes on them."""

import json
import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torchmetrics.functional import classification


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    return statistics.median(timeit.repeat(work, number=1, repeat=repeats))


def measure(probabilities: Tensor, labels: Tensor, repeats: int) -> dict[str, float]:
    classes = probabilities.shape[1]

    # Without its checks of the input, which is its fastest.
    def error(norm: str) -> float:
        return float(
            classification.multiclass_calibration_error(
                probabilities, labels, classes, n_bins=15, norm=norm, validate_args=False
            )
        )

    def every_figure() -> object:
        confidences, answers = probabilities.max(1)
        right = (answers == labels).long()
        one_hot = torch.nn.functional.one_hot(labels, classes)
        return (
            [error(norm) for norm in ("l1", "l2", "max")],
            right.float().mean(),
            torch.nn.functional.nll_loss(probabilities.log(), labels),
            (probabilities - one_hot).square().sum(1).mean(),
            classification.binary_auroc(confidences, right, validate_args=False),
        )

    return {
        "ece": error("l1"),
        "ece_seconds": median_seconds(lambda: error("l1"), repeats),
        "every_figure_seconds": median_seconds(every_figure, repeats),
    }


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    cases = []
    for rows, classes, repeats in [(10_000, 100, 101), (1_000_000, 10, 5)]:
        logits = 4 * torch.randn(rows, classes)
        labels = torch.multinomial((logits / 2).softmax(1), 1)[:, 0]
        probabilities = logits.softmax(1)
        file = f"{rows}.npz"
        np.savez(folder / file, probabilities=probabilities.numpy(), labels=labels.numpy())
        cases.append({"file": file, "repeats": repeats} | measure(probabilities, labels, repeats))
    (folder / "peer.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
