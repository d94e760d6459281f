"""A scikit-learn classifier whose probabilities Candor corrects."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict
from sklearn.utils import assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from candor._calibrator import Calibrator

__all__ = ["CalibratedClassifier"]

_FOLDS = 5


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits a classifier on all rows, and a calibrator on its cross-validated scores.

    Args:
        estimator: A classifier with `predict_proba` or `decision_function`. Wrap one that is
            already fitted in `FrozenEstimator`, and fit on rows that it has not seen.
        method: One of `candor.METHODS`.
        cv: As in `cross_val_predict`. The default is five stratified folds, or fewer if a class
            has fewer rows.
        n_jobs: How many folds to fit at once.

    Attributes:
        estimator_: The fitted classifier.
        calibrator_: The fitted `candor.Calibrator`, which can be saved or given a threshold.
        classes_: The label of each column of `predict_proba`.
    """

    def __init__(
        self, estimator: Any, *, method: str = "auto", cv: Any = None, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.cv = cv
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> "CalibratedClassifier":
        """`groups` is for a `cv` such as `GroupKFold`."""
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        X, labels = indexable(X, labels)
        estimator = clone(self.estimator).fit(X, labels)
        method = _method_of(estimator)
        if isinstance(estimator, FrozenEstimator):
            scores = getattr(estimator, method)(X)
        else:
            cv = _folds_for(labels) if self.cv is None else self.cv
            scores = cross_val_predict(
                self.estimator, X, labels, groups=groups, cv=cv, n_jobs=self.n_jobs, method=method
            )
        self.calibrator_ = Calibrator(self.method).fit(
            labels,
            classes=estimator.classes_.tolist(),
            positive=estimator.classes_[1] if scores.ndim == 1 else None,
            **_by_name(method, scores),
        )
        self.estimator_, self.classes_ = estimator, estimator.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(estimator, name):
                setattr(self, name, getattr(estimator, name))
            elif hasattr(self, name):
                delattr(self, name)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The corrected probabilities, with a column for each of `classes_`."""
        check_is_fitted(self)
        method = _method_of(self.estimator_)
        scores = getattr(self.estimator_, method)(X)
        return self.calibrator_.predict_proba(**_by_name(method, scores))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class after the correction."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _method_of(estimator: Any) -> str:
    return "predict_proba" if hasattr(estimator, "predict_proba") else "decision_function"


def _by_name(method: str, scores: NDArray[Any]) -> dict[str, Any]:
    return {"probabilities" if method == "predict_proba" else "logits": scores}


def _folds_for(labels: NDArray[Any]) -> int:
    classes, sizes = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]}; a classifier needs two or more")
    return max(2, min(_FOLDS, int(sizes.min())))
