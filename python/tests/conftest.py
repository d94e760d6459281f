"""Simulated models, whose true probabilities are known."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
from numpy.typing import NDArray


class Rows(NamedTuple):
    labels: NDArray[Any]
    logits: NDArray[Any]
    probabilities: NDArray[Any]


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


@pytest.fixture
def many() -> Callable[..., Rows]:
    """A model of five classes that is too sure, and by `bias` too fond of the first."""

    def draw(rows: int, seed: int = 0, sharpness: float = 2.0, bias: float = 1.0) -> Rows:
        random = np.random.default_rng(seed)
        truth = 2 * random.normal(size=(rows, 5))
        labels = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
        logits = sharpness * (truth + [bias, 0, 0, 0, 0])
        return Rows(labels, logits, softmax(logits))

    return draw


@pytest.fixture
def two() -> Callable[..., Rows]:
    """A model with 10% positives, whose probability of them is too high."""

    def draw(rows: int, seed: int = 0) -> Rows:
        random = np.random.default_rng(seed)
        truth = random.normal(-3.0, 1.6, size=rows)
        labels = (truth + random.logistic(size=rows) > 0).astype(int)
        logits = 0.8 * truth + 0.3
        return Rows(labels, logits, 1 / (1 + np.exp(-logits)))

    return draw


@pytest.fixture
def program() -> Path:
    if "CANDOR_PROGRAM" not in os.environ:
        pytest.skip("needs the command line: run `cargo xtask check`")
    return Path(os.environ["CANDOR_PROGRAM"])
