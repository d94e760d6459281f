"""Judges a model's confidence on labelled rows."""

import base64
import html
import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from candor import _native
from candor._arrays import Scores
from candor._classes import Classes
from candor._doubts import read_labelled
from candor._figures import (
    ClassGap,
    Difference,
    Interval,
    NoiseFloor,
    PositiveClass,
    record,
    value_of,
)

_MANY_ROWS = 50_000


class Score:
    """Every figure of one model on some labelled rows. A notebook shows its diagram and verdict.

    `ece` and `verdict` are about the answer's confidence. `positive` and `miscalibrated_classes`
    are about the classes' own probabilities.
    """

    def __init__(
        self, scores: Scores, labels: NDArray[np.uintp], classes: Classes, bins: int
    ) -> None:
        self._names = dict(zip(classes.names, classes.labels, strict=True))
        quick = _native.headline(scores, labels, bins) if len(labels) >= _MANY_ROWS else None
        if quick:
            # The other figures wait until they are asked for, by when the user's array may change.
            scores = replace(scores, values=scores.values.copy())
        self._arguments = (scores, labels, classes.names, classes.judged(), bins)
        figures = json.loads(quick) if quick else self._figures
        own = {name: value_of(value) for name, value in figures.items()}
        self.classes: list[Any] = classes.labels
        self.rows: int = own["rows"]
        self.accuracy: float = own["accuracy"]
        self.accuracy_interval: Interval = own["accuracy_interval"]
        self.ece: float = own["ece"]
        self.ece_interval: Interval = own["ece_interval"]
        self.ece_debiased: float = own["ece_debiased"]
        self.ece_l2: float = own["ece_l2"]
        self.ece_l2_debiased: float = own["ece_l2_debiased"]
        self.mce: float = own["mce"]
        self.noise_floor: NoiseFloor = own["noise_floor"]
        self.verdict: str = own["verdict"]

    @cached_property
    def _measured(self) -> _native.Measured:
        return _native.Measured(*self._arguments)

    @cached_property
    def _figures(self) -> dict[str, Any]:
        parts = json.loads(self._measured.figures())
        return {name: value for part in parts for name, value in part.items()}

    @property
    def nll(self) -> float:
        """The log loss, in nats."""
        return float(self._figures["nll"])

    @property
    def nll_interval(self) -> Interval:
        return Interval(*value_of(self._figures["nll_interval"]))

    @property
    def brier(self) -> float:
        """The Brier score, summed over the classes."""
        return float(self._figures["brier"])

    @property
    def brier_interval(self) -> Interval:
        return Interval(*value_of(self._figures["brier_interval"]))

    @property
    def class_wise_ece(self) -> float:
        return float(self._figures["class_wise_ece"])

    @property
    def miscalibrated_classes(self) -> list[ClassGap]:
        """The classes whose probability is further off than chance explains, the clearest first."""
        gaps = self._figures["miscalibrated_classes"]
        return [record(ClassGap, gap, label=self._names[gap["class"]]) for gap in gaps]

    @property
    def positive(self) -> PositiveClass | None:
        """The figures of the positive class's probability, where there are two classes."""
        own = self._figures.get("positive")
        return record(PositiveClass, own, label=self._names[own["class"]]) if own else None

    @cached_property
    def _sorted(self) -> dict[str, Any]:
        """Sorting the rows takes longer than all else, so it waits until a figure needs it."""
        return dict(json.loads(self._measured.scorecard()))

    @property
    def smooth_ece(self) -> float:
        return float(self._sorted["smooth_ece"])

    @property
    def top_label_brier(self) -> float:
        return float(self._sorted["top_label_brier"])

    @property
    def auroc(self) -> float | None:
        """The chance that a right answer is surer than a wrong one, if there are both."""
        area: float | None = self._sorted["auroc"]
        return area

    @property
    def auroc_interval(self) -> Interval | None:
        interval: Interval | None = value_of(self._sorted["auroc_interval"])
        return interval

    @property
    def aurc(self) -> float:
        return float(self._sorted["aurc"])

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as `candor score --json` gives it."""
        return self._sorted | self._figures

    def diagram(self) -> str:
        """The reliability diagram, as an SVG file. With two classes it is the positive one's."""
        return self._measured.diagrams()[0]

    def _figures_line(self) -> str:
        low, high = self.accuracy_interval
        return (
            f"Accuracy {self.accuracy:.1%} ({low:.1%} to {high:.1%}), log loss {self.nll:.4f} "
            f"and Brier score {self.brier:.4f}, on {self.rows:,} rows."
        )

    def __repr__(self) -> str:
        return "\n".join([*self._measured.sentences(), self._figures_line()])

    def _repr_html_(self) -> str:
        sentences = [*self._measured.sentences(), self._figures_line()]
        words = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in sentences)
        # As images, so that the diagrams' styles do not reach the rest of the notebook.
        images = "".join(
            '<img alt="Reliability diagram" style="display: inline-block; margin: 0 8px 8px 0" '
            f'src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
            for svg in self._measured.diagrams()
        )
        return f'<div style="max-width: 48rem">{words}{images}</div>'


def score(
    labels: ArrayLike,
    *,
    logits: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    classes: Iterable[Any] | None = None,
    positive: Any = None,
    bins: int = 15,
) -> Score:
    """Measures how far a model's confidence can be trusted.

    Args:
        labels: Each row's true class, as a number or a name.
        logits: Rows × classes, or for two classes the positive one's log odds.
        probabilities: The same as probabilities, in place of `logits`.
        classes: The label of each column. Without it, numbers from 0 are positions, and other
            labels follow a data frame's columns, or else their sorted order.
        positive: The one of two classes whose probability matters.
        bins: How many bins divide the confidences.

    Raises:
        ValueError: With the row and the cause, for input that cannot be scored.
    """
    if bins < 1:
        raise ValueError(f"bins is {bins}, but must be at least 1")
    return Score(*read_labelled(labels, logits, probabilities, classes, positive), bins)


def measured_alike(scores: Iterable[Score]) -> list[_native.Measured]:
    all_scores = list(scores)
    if not all(isinstance(own, Score) for own in all_scores):
        raise TypeError("pass each model as the result of candor.score")
    if any(own.classes != all_scores[0].classes for own in all_scores):
        raise ValueError("the scores must have the same classes, in the same order")
    return [own._measured for own in all_scores]


def compare(model: Score, baseline: Score) -> Difference:
    """`model`'s figures less `baseline`'s, with intervals that pair their answers row by row."""
    ours, theirs = measured_alike([model, baseline])
    return record(Difference, json.loads(ours.difference(theirs)))
