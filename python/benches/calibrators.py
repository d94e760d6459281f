"""Quality and time beside probmetrics, netcal, scikit-learn and torchmetrics, in one run.

Usage: calibrators.py FOLDER, which holds the published predictions as npz files.
"""

import statistics
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import candor
import numpy as np
import torch
from netcal import binning, scaling
from numpy.typing import NDArray
from probmetrics.calibrators import get_calibrator
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from torchmetrics.functional.classification import multiclass_calibration_error

HALVINGS = 5
Array = NDArray[Any]
# From probabilities and labels to fit on, and other probabilities, to their correction.
Method = Callable[[Array, Array, Array], Any]


class Result(NamedTuple):
    losses: Array
    briers: Array
    seconds: float


class Identity(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Hands stored probabilities to scikit-learn's calibration."""

    def fit(self, X: Array, y: Array) -> "Identity":
        self.classes_ = np.arange(X.shape[1])
        return self

    def predict_proba(self, X: Array) -> Array:
        return X

    def predict(self, X: Array) -> Any:
        return X.argmax(axis=1)


def methods(is_binary: bool) -> dict[tuple[str, str], Method]:
    def ours(name: str) -> Method:
        return lambda p, y, new: (
            candor.Calibrator(name).fit(y, probabilities=p).predict_proba(probabilities=new)
        )

    def probmetrics(name: str) -> Method:
        return lambda p, y, new: get_calibrator(name).fit(p, y).predict_proba(new)

    def sklearn(name: str) -> Method:
        return lambda p, y, new: (
            CalibratedClassifierCV(FrozenEstimator(Identity().fit(p, y)), method=name)
            .fit(p, y)
            .predict_proba(new)
        )

    def netcal(name: str) -> Method:
        kind = getattr(scaling, name, None) or getattr(binning, name)
        columns = 1 if is_binary else slice(None)
        # In single precision, its scaling methods never leave their starting point.
        return lambda p, y, new: (
            kind().fit(p[:, columns].astype(float), y).transform(new[:, columns].astype(float))
        )

    names = {
        ours: "auto temperature pts vector svs sms pts-sms",
        probmetrics: "ts-mix svs sms",
        netcal: "TemperatureScaling LogisticCalibration IsotonicRegression",
        sklearn: "temperature sigmoid isotonic",
    }
    if is_binary:
        names[ours] = "auto platt quadratic beta isotonic venn-abers"
        names[probmetrics] = "affine-scaling quadratic-scaling beta ivap"
        names[netcal] += " BetaCalibration"
    return {(make.__name__, name): make(name) for make in names for name in names[make].split()}


def measure(method: Method, probabilities: Array, labels: Array) -> Result:
    losses, briers, seconds = [], [], []
    for seed in range(HALVINGS):
        fit, test = np.array_split(np.random.default_rng(seed).permutation(len(labels)), 2)
        given = probabilities[fit], labels[fit], probabilities[test]
        start = time.perf_counter()
        found = np.asarray(method(*given), dtype=np.float64)
        seconds.append(time.perf_counter() - start)
        found = np.stack([1 - found, found], axis=1) if found.ndim == 1 else found
        truth = np.eye(found.shape[1])[labels[test]]
        losses.append(-np.log(np.maximum((found * truth).sum(axis=1), 1e-12)).mean())
        briers.append(((found - truth) ** 2).sum(axis=1).mean())
    return Result(np.array(losses), np.array(briers), statistics.median(seconds))


def compare(title: str, probabilities: Array, labels: Array) -> None:
    is_binary = probabilities.shape[1] == 2
    print(f"\n{title}: mean ± standard deviation over {HALVINGS} halvings, and the median time")
    results = {}
    for key, method in {("", "uncalibrated"): lambda p, y, new: new, **methods(is_binary)}.items():
        results[key] = own = measure(method, probabilities, labels)
        print(
            f"  {' '.join(key):34} log loss {own.losses.mean():.4f} ± {own.losses.std(ddof=1):.4f}"
            f"  Brier {own.briers.mean():.4f} ± {own.briers.std(ddof=1):.4f}  {own.seconds:8.4f} s",
            flush=True,
        )
    for peer in ("probmetrics", "netcal", "sklearn"):
        best = min(
            (key for key in results if key[0] == peer), key=lambda key: results[key].losses.mean()
        )
        theirs = results[best]
        for key, own in results.items():
            if key[0] == "ours":
                gaps = own.losses - theirs.losses
                print(
                    f"  {key[1]:12} beside {' '.join(best):30} log loss {gaps.mean():+.4f} ± "
                    f"{gaps.std(ddof=1):.4f}, at {theirs.seconds / own.seconds:.1f} times its speed"
                )


def count_within_noise(title: str, probabilities: Array, labels: Array) -> None:
    """The floor leaves out the fit's own error, so it matters how many rows there are to fit on."""
    for share in (0.5, 0.9):
        within, cut = 0, int(share * len(labels))
        for seed in range(20):
            fit, test = np.split(np.random.default_rng(seed).permutation(len(labels)), [cut])
            calibrator = candor.Calibrator().fit(labels[fit], probabilities=probabilities[fit])
            found = calibrator.predict_proba(probabilities=probabilities[test])
            positive = candor.score(labels[test], probabilities=found).positive
            within += positive is not None and positive.verdict == "not-distinguishable"
        print(f"  {title}, fitted on {share:.0%} of the rows: within noise {within} times in 20")


def compare_two_classes() -> None:
    """Real models on generated data, in which a tenth of the rows are positive."""
    X, y = make_classification(30_000, n_informative=8, weights=[0.9], random_state=0)
    for title, model in {
        "A logistic regression with balanced class weights": LogisticRegression(
            class_weight="balanced"
        ),
        "A random forest": RandomForestClassifier(random_state=0),
    }.items():
        probabilities = model.fit(X[:10_000], y[:10_000]).predict_proba(X[10_000:])
        compare(title, probabilities, y[10_000:])
        count_within_noise(title, probabilities, y[10_000:])


def simulated(rows: int, classes: int, scale: float) -> tuple[Array, Array]:
    random = np.random.default_rng(0)
    logits = scale * random.standard_normal((rows, classes), dtype=np.float32)
    labels = [
        (part / 2 + random.gumbel(size=part.shape)).argmax(1) for part in np.array_split(logits, 20)
    ]
    return logits, np.concatenate(labels)


def time_the_score() -> None:
    logits, labels = simulated(1_000_000, 10, 4)
    tensor, targets = torch.tensor(logits).softmax(1), torch.tensor(labels)
    probabilities = tensor.numpy()
    tasks: dict[str, Callable[[], object]] = {
        "with its checks": lambda: multiclass_calibration_error(tensor, targets, 10),
        "without them": lambda: multiclass_calibration_error(
            tensor, targets, 10, validate_args=False
        ),
    }
    print("\nThe score of 1,000,000 × 10 probabilities, beside torchmetrics' ECE alone")
    for name, peer in tasks.items():
        ratios = [
            timeit.timeit(peer, number=3)
            / timeit.timeit(lambda: candor.score(labels, probabilities=probabilities), number=3)
            for _ in range(7)
        ]
        print(
            f"  {name}: {statistics.median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f}) times its speed"
        )


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    time_the_score()
    compare_two_classes()
    for file in sorted(folder.glob("*.npz")):
        arrays = np.load(file)
        compare(file.name, arrays["predictions"], arrays["ground_truth"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
