"""Measures how far a classifier's confidence can be trusted, and corrects it.

`score` judges a model, `Calibrator` corrects it, and `compare` and `cascade` take several scores.
`candor.sklearn` has a classifier for scikit-learn.
"""

from candor._calibrator import METHODS, Calibrator
from candor._cascade import Cascade, cascade
from candor._doubts import CalibrationWarning
from candor._figures import (
    ClassCoverage,
    ClassGap,
    Difference,
    Interval,
    NoiseFloor,
    PositiveClass,
    SetScore,
    Threshold,
)
from candor._score import Score, compare, score

__all__ = [
    "METHODS",
    "CalibrationWarning",
    "Calibrator",
    "Cascade",
    "ClassCoverage",
    "ClassGap",
    "Difference",
    "Interval",
    "NoiseFloor",
    "PositiveClass",
    "Score",
    "SetScore",
    "Threshold",
    "cascade",
    "compare",
    "score",
]
