"""Asks a costly model only about the rows that a cheap one doubts."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from candor import _native
from candor._arrays import to_numpy
from candor._figures import Interval
from candor._score import Score, measured_alike


@dataclass(frozen=True)
class Cascade:
    """A way to answer with several models, and how it did."""

    threshold: float | None
    """A row moves on when 1 − its confidence is above this. It is None if one model is cheapest."""
    consensus: str | None
    """Who answers when all are unsure: "most-confident" or "last"."""
    alone: int | None
    """The position of the model to ask about everything, if no cascade is cheaper."""
    rows: int
    asked: list[int]
    """How many of the rows each model was asked about."""
    accuracy: float
    cost: float
    best_model_accuracy: float
    best_model_cost: float
    accuracy_gain_interval: Interval
    """For its accuracy less the best model's."""

    def route(self, confidences: ArrayLike) -> NDArray[np.intp]:
        """For each row of the models' confidences, the position of the model whose answer stands."""
        values = to_numpy(confidences).astype(np.float64)
        if values.ndim != 2 or values.shape[1] != len(self.asked):
            raise ValueError(
                f"confidences has the shape {values.shape}, "
                f"but must have a column for each of the {len(self.asked)} models"
            )
        if self.threshold is None or self.consensus is None:
            return np.full(len(values), self.alone, dtype=np.intp)
        return _native.route(values, self.threshold, self.consensus).astype(np.intp)


def cascade(
    models: Iterable[Score],
    *,
    costs: Iterable[float],
    threshold: float | None = None,
    seed: int = 0,
) -> Cascade:
    """Finds the cheapest way to be as accurate as the best of several models.

    Args:
        models: Their scores on the same rows, in the order in which they are asked.
        costs: Each model's cost for one row, in any unit.
        threshold: One to measure on all rows. Without it, one is chosen on a random half of the
            rows, and the figures are of the other half, where it can fall a little short.
        seed: Which rows are in each half.
    """
    measured, prices = measured_alike(models), [float(cost) for cost in costs]
    if len(measured) < 2 or len(prices) != len(measured):
        raise ValueError(
            f"a cascade needs two or more models and a cost for each, "
            f"and has {len(measured)} and {len(prices)}"
        )
    if not all(0 < price < 1e30 for price in prices):
        raise ValueError(f"costs is {prices}, but must be numbers above 0")
    found = json.loads(_native.choose_cascade(measured, prices, threshold, seed))
    chosen, gain = found["chosen"], found["gain"]
    rules = chosen["plan"].get("cascade")
    return Cascade(
        threshold=rules and rules["thresholds"][0],
        consensus=rules and rules["consensus"],
        alone=chosen["plan"].get("alone"),
        rows=found["rows"],
        asked=found["asked"],
        accuracy=chosen["accuracy"],
        cost=chosen["cost"],
        best_model_accuracy=found["best"]["accuracy"],
        best_model_cost=found["best"]["cost"],
        accuracy_gain_interval=Interval(
            gain["difference"] - gain["margin"], gain["difference"] + gain["margin"]
        ),
    )
