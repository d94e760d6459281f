"""The small records that results are made of. Their fields have the command line's JSON names."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

_Record = TypeVar("_Record")


class Interval(NamedTuple):
    """A 95% interval."""

    low: float
    high: float


class NoiseFloor(NamedTuple):
    """The ECE that these same probabilities would show by chance if they were calibrated."""

    median: float
    p95: float


def value_of(json: Any) -> Any:
    if isinstance(json, dict) and json.keys() == {"low", "high"}:
        # JSON has no infinity, which is the upper end for one row.
        return Interval(json["low"], float("inf") if json["high"] is None else json["high"])
    if isinstance(json, dict) and json.keys() == {"median", "p95"}:
        return NoiseFloor(**json)
    return json


def record(kind: type[_Record], json: dict[str, Any], **others: Any) -> _Record:
    any_kind: Any = kind
    names = [own.name for own in fields(any_kind) if own.name not in others]
    return kind(**{name: value_of(json[name]) for name in names}, **others)


@dataclass(frozen=True)
class PositiveClass:
    """How well the probability of one of two classes foretells that class."""

    label: Any
    share: float
    share_interval: Interval
    mean_probability: float
    ece: float
    ece_interval: Interval
    noise_floor: NoiseFloor
    verdict: str
    """One of "too-high", "too-low", "mixed" and "not-distinguishable"."""
    brier: float
    """As scikit-learn's `brier_score_loss`, which is half of `Score.brier`."""


@dataclass(frozen=True)
class ClassGap:
    """The rows in which a class's probability is most clearly wrong, and its share of them."""

    label: Any
    rows: int
    mean_probability: float
    share: float


@dataclass(frozen=True)
class Difference:
    """One model's figures less another's. An interval that spans 0 may be chance."""

    accuracy: float
    accuracy_interval: Interval
    ece: float
    ece_interval: Interval
    top_label_brier: float
    top_label_brier_interval: Interval


@dataclass(frozen=True)
class Threshold:
    """The confidence from which answers are accepted, and the certify rows that it rests on."""

    threshold: float
    target_error: float
    accepted: int
    mistakes: int
    bound: float
    promise: str
    """What is guaranteed, with its conditions."""

    def __str__(self) -> str:
        return self.promise


@dataclass(frozen=True)
class ClassCoverage:
    """How conformal sets did on the rows of one true class."""

    label: Any
    rows: int
    covered: float
    covered_interval: Interval
    mean_size: float


@dataclass(frozen=True)
class SetScore:
    """How conformal sets did on labelled rows."""

    kind: str
    coverage: float
    covered: float
    expected: Interval
    """The coverage that chance allows."""
    mean_size: float
    empty: float
    by_class: list[ClassCoverage] = field(repr=False)
    """From the least covered."""
    summary: str = field(repr=False)

    def __str__(self) -> str:
        return self.summary
