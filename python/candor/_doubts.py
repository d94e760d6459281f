"""Reads labelled scores, and looks for signs that they do not mean what they were passed as."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from candor._arrays import Scores, read_scores
from candor._classes import Classes, Labels

# With fewer rows, a pattern may be chance.
_ENOUGH_ROWS = 20


class CalibrationWarning(UserWarning):
    """There is too little data for the result to be trusted, or the input looks mixed up."""


def read_labelled(
    labels: ArrayLike,
    logits: ArrayLike | None,
    probabilities: ArrayLike | None,
    classes: Iterable[Any] | None,
    positive: Any,
) -> tuple[Scores, NDArray[np.uintp], Classes]:
    """The scores in the classes' order, each row's position among them, and the classes."""
    given = read_scores(logits, probabilities)
    read = Labels.read(labels, given)
    found = Classes.find(read, given, classes, positive)
    scores, positions = found.align(given), found.positions(read)
    if len(positions) >= _ENOUGH_ROWS:
        _warn_of_probabilities(given)
        if scores.width == 1 and positive is None:
            _check_lone_column(given, scores.values[:, 0], positions == 1, found.labels[1])
    return scores, positions, found


def _warn_of_probabilities(scores: Scores) -> None:
    first = scores.values[:200]
    are_fractions = scores.are_logits and ((first >= 0) & (first <= 1)).all()
    if are_fractions and (scores.width == 1 or np.allclose(first.sum(axis=1), 1, atol=0.05)):
        message = "these logits look like probabilities; if they are, pass them as probabilities="
        warnings.warn(message, CalibrationWarning, stacklevel=4)


def _check_lone_column(
    given: Scores, values: NDArray[Any], is_second: NDArray[Any], second: Any
) -> None:
    advice = "If it is one class's probability, say which with positive="
    if not given.are_logits and given.values.min() >= 0.5:
        raise ValueError(
            f"the column never falls below 0.5, so it could be the answer's confidence. {advice}"
        )
    own, others = values[is_second], values[~is_second]
    if min(len(own), len(others)) > 1 and np.isfinite(values).all():
        error = np.sqrt(own.var(ddof=1) / len(own) + others.var(ddof=1) / len(others))
        if others.mean() - own.mean() > 3 * error:
            raise ValueError(
                f"the column is lower for the rows of {second!r} than for the others, "
                f"so it seems to be the other class's. {advice}"
            )
