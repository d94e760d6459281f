"""Works out which class each column of scores and each label means."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from candor import _native
from candor._arrays import Scores, row_error, to_numpy

_SIDES = dict.fromkeys(["neg", "negative", "false", "no", "0"], False) | dict.fromkeys(
    ["pos", "positive", "true", "yes", "1"], True
)


def name_of(label: Any) -> str:
    """A class's name in a saved file. The labels 1 and 1.0 are one class."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def _key(label: Any) -> str:
    name = name_of(label)
    return {"False": "0", "True": "1"}.get(name, name)


def _some(classes: list[Any]) -> str:
    return ", ".join(map(repr, classes[:5])) + (", …" if len(classes) > 5 else "")


@dataclass(frozen=True)
class Labels:
    """Each distinct label once, and which of them each row has."""

    distinct: list[Any]
    rows: NDArray[np.uintp]

    @staticmethod
    def read(given: ArrayLike, scores: Scores) -> "Labels":
        labels = to_numpy(given)
        if labels.ndim == 2 and labels.shape[1] == 1:
            labels = labels[:, 0]
        if labels.shape != (len(scores.values),):
            raise ValueError(
                f"labels has the shape {labels.shape}, but must be one label for each of the "
                f"{len(scores.values)} rows of scores. For one-hot rows, pass their argmax(1)"
            )
        if labels.dtype.kind in "iu" and labels.min() >= 0 and labels.max() < max(scores.width, 2):
            # The usual labels are positions already, and sorting them would take longer than scoring.
            return Labels(list(range(max(scores.width, 2))), labels.astype(np.uintp))
        if labels.dtype.kind == "U" and isinstance(given, list | tuple):
            # NumPy would turn a NaN among names into the name "nan".
            labels = np.array(given, dtype=object).reshape(-1)
        positions: dict[Any, int] = {}
        rows = [positions.setdefault(label, len(positions)) for label in labels.tolist()]
        read = Labels(list(positions), np.array(rows, dtype=np.uintp))
        for label in read.distinct:
            if label is None or str(label) in ("nan", "<NA>", "NaT", ""):
                raise read.error(label, "is missing; leave out the rows that have no label")
            if isinstance(label, float) and not label.is_integer():
                raise read.error(label, "is neither a name nor a whole number")
        return read

    def error(self, label: Any, cause: str) -> ValueError:
        position = next(at for at, own in enumerate(self.distinct) if own is label)
        return row_error(int(np.argmax(self.rows == position)), f"the label {label!r} {cause}")

    def are_numbers(self) -> bool:
        return all(isinstance(label, int | float | np.number) for label in self.distinct)

    def among(self, classes: list[Any]) -> NDArray[np.uintp]:
        """Each row's position among `classes`. Where those are names, a number is a position."""
        places = {_key(own): at for at, own in enumerate(classes)}
        if self.are_numbers() and not any(key.lstrip("-").isdigit() for key in places):
            places = {str(at): at for at in range(len(classes))}
        found = [places.get(_key(label), len(classes)) for label in self.distinct]
        if found == list(range(len(found))) and len(found) <= len(classes):
            return self.rows
        rows = np.array(found, dtype=np.uintp)[self.rows]
        if rows.max() == len(classes):
            label = self.distinct[int(self.rows[rows.argmax()])]
            advice = "Pass classes=, with the label of each column"
            raise self.error(label, f"is not among the classes {_some(classes)}. {advice}")
        return rows


@dataclass(frozen=True)
class Classes:
    """The label of each column."""

    labels: list[Any]
    positive: int | None
    """The position of the class that a lone column is for, if the user has said or shown it."""
    headings: list[Any] | None = None
    """The columns of the frame that it was found from, in the classes' order."""
    is_lone: bool = False
    """Whether it was found from one column, and so has never seen the order of two."""

    @staticmethod
    def find(
        labels: Labels, scores: Scores, given: Iterable[Any] | None, positive: Any
    ) -> "Classes":
        width = max(scores.width, 2)
        if given is not None:
            classes = np.array(list(given), dtype=object).tolist()
            if len({_key(own) for own in classes}) != width or len(classes) != width:
                raise ValueError(
                    f"classes must be {width} different labels, one for each class, "
                    f"and is {_some(classes)}"
                )
        elif scores.width == 1:
            classes = _two_classes(labels, scores, positive)
        else:
            classes = _of_columns(labels, scores)
        keys, headings = [_key(own) for own in classes], scores.headings
        if positive is not None and (width != 2 or _key(positive) not in keys):
            raise ValueError(
                f"positive={positive!r} must be one of two classes, and they are {_some(classes)}"
            )
        position = None if positive is None else keys.index(_key(positive))
        if scores.width == 1:
            return Classes(classes, 1 if position is None else position, is_lone=True)
        if headings and (columns := _columns_of(classes, headings)):
            headings = [headings[column] for column in columns]
        return Classes(classes, position, headings)

    @property
    def names(self) -> list[str]:
        """Classes that are only positions take the headings' names, to match later files by."""
        names = [name_of(label) for label in self.labels]
        named = [_native.class_in(str(heading)) for heading in self.headings or []]
        if names == [str(at) for at in range(len(names))] and len(set(named) - {""}) == len(names):
            return named
        return names

    def positions(self, labels: Labels) -> NDArray[np.uintp]:
        """Each row's position among the classes."""
        if self.positive == 0 and labels.are_numbers() and isinstance(self.labels[0], str):
            raise ValueError(
                f"the label 1 could mean the positive class {self.labels[0]!r} or the second "
                f"column's {self.labels[1]!r}; pass the labels as names"
            )
        return labels.among(self.labels)

    def judged(self) -> int | None:
        """The one of two classes whose probability is judged."""
        if len(self.labels) != 2 or self.positive is not None:
            return self.positive
        usual = _native.usual_positive(self.names)
        return 1 if usual is None else usual

    def align(self, scores: Scores) -> Scores:
        """The scores with their columns in these classes' order."""
        if max(scores.width, 2) != len(self.labels):
            raise ValueError(
                f"there are {len(self.labels)} classes, and each row has {scores.width} scores. "
                "Even one row needs the shape (1, classes)"
            )
        if scores.width == 1:
            return scores if self._class_of_lone(scores) == 1 else scores.of_other_class()
        if scores.headings is None:
            if self.is_lone and _native.usual_positive(self.names) is None:
                raise ValueError(
                    f"it was fitted on one column, so nothing says which of two is "
                    f"{self.labels[1]!r}; pass that class's column alone"
                )
            return scores
        if self.headings and sorted(map(str, self.headings)) == sorted(map(str, scores.headings)):
            return scores.in_order([scores.headings.index(own) for own in self.headings])
        columns = _columns_of(self.labels, scores.headings) or _columns_of(
            self.names, scores.headings
        )
        if columns is None:
            raise ValueError(
                f"the columns {_some(scores.headings)} are not the classes {_some(self.labels)}. "
                "If they are in the classes' order, pass the frame's to_numpy()"
            )
        return scores.in_order(columns)

    def _class_of_lone(self, scores: Scores) -> int | None:
        if scores.headings and (named := _class_named(scores.headings[0], self.labels)) is not None:
            return named
        if self.positive is None and _native.usual_positive(self.names) is None:
            raise ValueError(
                f"one number a row could be for {self.labels[0]!r} or for {self.labels[1]!r}; "
                "pass a column for each, or fit with positive="
            )
        return self.judged()


def _plain(name: Any) -> str:
    text = _key(name).casefold()
    return text if text.lstrip("-").isdigit() else "".join(filter(str.isalnum, text))


def _class_named(heading: Any, classes: list[Any]) -> int | None:
    """The position of the class that a heading such as `spam_prob` or `pos` stands for."""
    rest = _native.class_in(str(heading))
    for spelt, name in [(_key, heading), (_plain, heading), (_plain, rest)]:
        found = [at for at, own in enumerate(classes) if spelt(own) == spelt(name) != ""]
        if len(found) == 1:
            return found[0]
    usual = _native.usual_positive([name_of(own) for own in classes])
    side = _SIDES.get(rest.casefold())
    return None if usual is None or side is None else usual if side else 1 - usual


def _columns_of(classes: list[Any], headings: list[Any]) -> list[int] | None:
    """Each class's column, if the headings name every class once."""
    columns: dict[int | None, int] = {}
    exact = {_key(own): at for at, own in enumerate(classes)}
    for column, heading in enumerate(headings):
        named = exact.get(_key(heading), exact.get(_native.class_in(str(heading))))
        named = _class_named(heading, classes) if named is None else named
        if named is None or columns.setdefault(named, column) != column:
            return None
    return [columns[at] for at in range(len(classes))] if len(columns) == len(classes) else None


def _two_classes(labels: Labels, scores: Scores, positive: Any) -> list[Any]:
    """The positive class comes second."""
    classes = list(labels.distinct)
    if len(classes) > 2:
        raise labels.error(
            classes[2],
            f"is a third class beside {_some(classes[:2])}, and one number a row suits only two. "
            "Pass a column for each class",
        )
    if {_key(label) for label in classes} <= {"0", "1"}:
        classes = [False, True] if isinstance(classes[0], bool) else [0, 1]
    if len(classes) == 1:
        raise ValueError(f"every label is {classes[0]!r}; pass classes=[negative, positive]")
    keys = [_key(label) for label in classes]
    if positive is not None:
        return classes[::-1] if keys[0] == _key(positive) else classes
    usual = _native.usual_positive(keys)
    if usual is None and scores.headings:
        usual = _class_named(scores.headings[0], classes)
    if usual is None:
        raise ValueError(
            f"one number a row could be for {classes[0]!r} or for {classes[1]!r}; "
            "say which with positive="
        )
    return [classes[1 - usual], classes[usual]]


def _of_columns(labels: Labels, scores: Scores) -> list[Any]:
    own = {_key(label): label for label in labels.distinct}
    headings = scores.headings or []
    if not labels.are_numbers() and headings:
        named = [_class_named(heading, labels.distinct) for heading in headings]
        if sorted(at for at in named if at is not None) == list(range(len(own))):
            others = (_native.class_in(str(heading)) or heading for heading in headings)
            return [
                other if at is None else labels.distinct[at]
                for at, other in zip(named, others, strict=True)
            ]
    positions = [str(column) for column in range(scores.width)]
    if labels.are_numbers() and (own.keys() <= set(positions) or len(own) != scores.width):
        return [own.get(key, int(key)) for key in positions]
    if len(own) != scores.width or (headings and not labels.are_numbers()):
        raise ValueError(
            f"nothing says which of the {scores.width} columns is which of the labels "
            f"{_some(labels.distinct)}. Pass classes=, with the label of each column"
        )
    # This is the order of scikit-learn's `classes_` and of torchvision's folders.
    classes = sorted(labels.distinct, key=None if labels.are_numbers() else str)
    if headings and _columns_of(classes, headings):
        return classes
    answers = scores.values.argmax(axis=1).astype(np.uintp)
    if _native.fits_another_order(labels.among(classes), answers, scores.width):
        raise ValueError(
            f"the answers fit another order of the columns than {_some(classes)}. "
            "Pass classes=, with the label of each column"
        )
    return classes
