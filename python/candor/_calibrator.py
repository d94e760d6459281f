"""Corrects a model's probabilities, and certifies a threshold and conformal sets for them."""

import json
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from candor import _native
from candor._arrays import Scores, read_scores
from candor._classes import Classes, Labels
from candor._doubts import CalibrationWarning, read_labelled
from candor._figures import ClassCoverage, SetScore, Threshold, record

METHODS: tuple[str, ...] = ("auto", *_native.methods())


class _Fit(NamedTuple):
    calibration: _native.Calibration
    classes: Classes


class Calibrator:
    """Corrects every class's probability. That may change the predicted class.

    Args:
        method: One of `METHODS`. "auto" takes the one with the lowest cross-validated log loss on
            the rows to fit on.

    Every method takes the model's scores as `logits=` or `probabilities=`, as `score` does.
    """

    def __init__(self, method: str = "auto") -> None:
        self.method = method
        self._fit: _Fit | None = None

    def fit(
        self,
        labels: ArrayLike,
        *,
        logits: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        classes: Iterable[Any] | None = None,
        positive: Any = None,
    ) -> "Calibrator":
        """Fits it on rows that the model was not trained on. Any threshold or sets are dropped."""
        scores, positions, found = read_labelled(labels, logits, probabilities, classes, positive)
        calibration, warning = _native.Calibration.fit(
            scores,
            positions,
            found.names,
            None if found.positive is None else found.names[found.positive],
            None if self.method == "auto" else self.method,
        )
        self._fit = _Fit(calibration, found)
        if warning:
            warnings.warn(warning, CalibrationWarning, stacklevel=2)
        absent = np.flatnonzero(
            np.bincount(positions.astype(np.intp), minlength=len(found.labels)) == 0
        )
        if len(absent) and self._about["may_change_the_answer"]:
            message = (
                f"no row is of the class {found.labels[absent[0]]!r}, so {self.method_} lowers "
                "its probability; fit on rows of every class"
            )
            warnings.warn(message, CalibrationWarning, stacklevel=2)
        return self

    @property
    def method_(self) -> str:
        """The method that was fitted."""
        return str(self._about["method"])

    @property
    def classes_(self) -> NDArray[Any]:
        """The label of each column of `predict_proba`."""
        return np.array(self._fitted.classes.labels)

    @property
    def temperature_(self) -> float | None:
        """The temperature that the method starts from, if it has one."""
        temperature: float | None = self._about["temperature"]
        return temperature

    @property
    def threshold_(self) -> Threshold | None:
        """What `certify_threshold` found."""
        about = self._about
        bound = about["threshold"]
        return record(Threshold, bound, promise=about["promise"]) if bound else None

    def predict_proba(
        self, *, logits: ArrayLike | None = None, probabilities: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """The corrected probabilities, with a column for each of `classes_`, even for two."""
        scores = self._scores(logits, probabilities)
        return self._fitted.calibration.probabilities(scores).reshape(len(scores.values), -1)

    def predict(
        self, *, logits: ArrayLike | None = None, probabilities: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Each row's predicted label."""
        positions, _ = self._fitted.calibration.answers(self._scores(logits, probabilities))
        return self.classes_[positions]

    def certify_threshold(
        self,
        labels: ArrayLike,
        *,
        logits: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        target_error: float = 0.05,
    ) -> Threshold:
        """Finds the lowest confidence from which at most `target_error` of the answers are wrong.

        That holds with 95% confidence for one attempt, on rows that are drawn as these were, each
        on its own, if nothing was trained, fitted or chosen on these.

        Raises:
            ValueError: If these rows cannot show it, with how many would.
        """
        calibration, classes = self._fitted
        rows = self._labelled(labels, logits, probabilities)
        self._fit = _Fit(calibration.with_threshold(*rows, target_error), classes)
        about = self._about
        return record(Threshold, about["threshold"], promise=about["promise"])

    def accepts(
        self, *, logits: ArrayLike | None = None, probabilities: ArrayLike | None = None
    ) -> NDArray[np.bool_]:
        """Whether each row's answer reaches the certified threshold. The others need a person."""
        if self.threshold_ is None:
            raise ValueError("it has no threshold; call certify_threshold first")
        return self._fitted.calibration.answers(self._scores(logits, probabilities))[1]

    def certify_sets(
        self,
        labels: ArrayLike,
        *,
        logits: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        coverage: float = 0.9,
        kind: Literal["plain", "by-class", "adaptive"] = "plain",
    ) -> "Calibrator":
        """Makes conformal sets, which hold the true class for a share `coverage` of rows.

        That holds on average, for rows that are drawn as these were, if nothing was trained, fitted
        or chosen on these. With "by-class" it holds for each class.
        """
        calibration, classes = self._fitted
        rows = self._labelled(labels, logits, probabilities)
        self._fit = _Fit(calibration.with_sets(*rows, kind, coverage), classes)
        if short := [classes.labels[at] for at in self._about["always_included"]]:
            message = f"too few rows are of {short}, so every set has them; label more of those"
            warnings.warn(message, CalibrationWarning, stacklevel=2)
        return self

    def predict_sets(
        self, *, logits: ArrayLike | None = None, probabilities: ArrayLike | None = None
    ) -> NDArray[np.bool_]:
        """For each row and each of `classes_`, whether the class is in the row's set."""
        scores = self._scores(logits, probabilities)
        return self._fitted.calibration.sets(scores).reshape(len(scores.values), -1)

    def score_sets(
        self,
        labels: ArrayLike,
        *,
        logits: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> SetScore:
        """How often the sets hold the true class, over all rows and class by class."""
        calibration, classes = self._fitted
        text, words = calibration.score_sets(*self._labelled(labels, logits, probabilities))
        figures, named = json.loads(text), dict(zip(classes.names, classes.labels, strict=True))
        by_class = [
            record(ClassCoverage, own, label=named[own["class"]]) for own in figures["by_class"]
        ]
        return record(SetScore, figures, by_class=by_class, summary="\n".join(words))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as JSON, with any threshold and sets. `candor calibrate --load` reads that."""
        Path(path).write_bytes(self._fitted.calibration.to_json().encode())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Calibrator":
        """Reads a file that `save` or `candor calibrate --save` wrote."""
        with open(path, "rb") as file:
            contents = file.read(_native.MAX_SAVED_BYTES + 1)
        try:
            calibration = _native.Calibration.from_json(contents)
        except ValueError as cause:
            raise ValueError(f"{path}: {cause}") from None
        about = json.loads(calibration.about())
        if about["columns"] == "confidence":
            raise ValueError(
                f"{path}: it was fitted on confidences alone, so it does not know the model's "
                "columns. Fit it on a score for every class, or use `candor calibrate --load`"
            )
        names, positive = about["classes"], about["positive"]
        calibrator = Calibrator(about["method"])
        position = None if positive is None else names.index(positive)
        classes = Classes(_labels_of(names), position, is_lone=about["columns"] == "one")
        calibrator._fit = _Fit(calibration, classes)
        return calibrator

    def __getstate__(self) -> dict[str, Any]:
        fit = self._fit and (self._fit.calibration.to_json(), self._fit.classes)
        return {"method": self.method, "fit": fit}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.method, self._fit = state["method"], None
        if state["fit"]:
            text, classes = state["fit"]
            self._fit = _Fit(_native.Calibration.from_json(text.encode()), classes)

    def __repr__(self) -> str:
        fitted = f", fitted as {self.method_!r}" if self._fit else ""
        return f"<Calibrator({self.method!r}){fitted}>"

    @property
    def _fitted(self) -> _Fit:
        if self._fit is None:
            raise ValueError("the calibrator is not fitted; call fit, or use Calibrator.load")
        return self._fit

    @property
    def _about(self) -> dict[str, Any]:
        return dict(json.loads(self._fitted.calibration.about()))

    def _scores(self, logits: ArrayLike | None, probabilities: ArrayLike | None) -> Scores:
        return self._fitted.classes.align(read_scores(logits, probabilities))

    def _labelled(
        self, labels: ArrayLike, logits: ArrayLike | None, probabilities: ArrayLike | None
    ) -> tuple[Scores, NDArray[np.uintp]]:
        scores = self._scores(logits, probabilities)
        return scores, self._fitted.classes.positions(Labels.read(labels, scores))


def _labels_of(names: list[str]) -> list[Any]:
    """A file holds every class as text."""
    if sorted(names) == ["False", "True"]:
        return [name == "True" for name in names]
    try:
        numbers = [int(name) for name in names]
    except ValueError:
        return list(names)
    return list(numbers) if list(map(str, numbers)) == names else list(names)
