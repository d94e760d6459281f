"""Turns what users pass into the plain arrays that the compiled part reads."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Scores:
    """Rows of float32 or float64 in C order. A row of one number is for the second of two classes."""

    values: NDArray[Any]
    are_logits: bool
    headings: list[Any] | None
    """A data frame's columns or a series' name, unless they only count from 0."""

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def in_order(self, columns: list[int]) -> "Scores":
        if columns == sorted(columns):
            return self
        return replace(self, values=np.ascontiguousarray(self.values[:, columns]))

    def of_other_class(self) -> "Scores":
        """Makes a lone column the other class's. An invalid value stays as it is, to be reported."""
        values = self.values.astype(np.float64)
        if self.are_logits:
            return replace(self, values=-values)
        return replace(self, values=np.where((values >= 0) & (values <= 1), 1 - values, values))


def row_error(row: int, cause: str) -> ValueError:
    return ValueError(f"row {row}, counting from 0: {cause}")


def to_numpy(values: Any) -> NDArray[Any]:
    if hasattr(values, "detach"):
        # NumPy has no bfloat16, and cannot read a tensor that needs a gradient.
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()
    if np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [to_numpy(row) for row in values]
    try:
        return np.asarray(values)
    except ValueError:
        sizes = [np.size(row) for row in values]
        for row, size in enumerate(sizes):
            if size != sizes[0]:
                raise row_error(row, f"it has {size} values, and row 0 has {sizes[0]}") from None
        raise


def read_scores(logits: ArrayLike | None, probabilities: ArrayLike | None) -> Scores:
    if (logits is None) == (probabilities is None):
        raise TypeError("pass the model's scores as either logits= or probabilities=")
    name, given = ("probabilities", probabilities) if logits is None else ("logits", logits)
    values = to_numpy(given)
    if values.ndim == 1:
        values = values[:, np.newaxis]
    if values.ndim != 2 or values.size == 0:
        raise ValueError(
            f"{name} has the shape {values.shape}, but must be one or more rows × classes, "
            "or for two classes one number a row"
        )
    headings = list(getattr(given, "columns", []))
    if isinstance(series_name := getattr(given, "name", None), str):
        headings = [series_name]
    is_named = headings != list(range(len(headings)))
    return Scores(_floats(values), logits is not None, headings if is_named else None)


def _floats(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind not in "fiub":
        values = np.array([_numbers(row, cells) for row, cells in enumerate(values.tolist())])
    is_short = values.dtype.kind == "f" and values.dtype.itemsize <= 4
    return np.require(values, np.float32 if is_short else np.float64, ["C", "A"])


def _numbers(row: int, cells: list[Any]) -> list[float]:
    try:
        return [float(cell) for cell in cells]
    except (TypeError, ValueError):
        raise row_error(row, f"{str(cells)[:100]} is not a row of numbers") from None
