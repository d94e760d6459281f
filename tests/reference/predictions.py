"""Writes simulated predictions, and their figures by NumPy, SciPy, scikit-learn and torchmetrics."""

import json
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_auc_score
from torchmetrics.functional.classification import multiclass_calibration_error

FOLDER = Path(__file__).parent
ROWS, CLASSES, BINS = 800, 5, 15

Floats: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int64]


def calibration_errors(confidences: Floats, right: Floats) -> tuple[float, float]:
    """The ECE and the MCE, in bins that include their upper edge."""
    bins = np.maximum(np.ceil(confidences * BINS) - 1, 0)
    members = [bins == number for number in np.unique(bins)]
    gaps = np.array([abs(confidences[own].mean() - right[own].mean()) for own in members])
    return float(gaps @ [own.mean() for own in members]), float(gaps.max())


def calibrated(logits: Floats, labels: Labels) -> dict[str, float]:
    """Fits on the first half of the rows, and scores the second."""
    fit, rest = slice(ROWS // 2), slice(ROWS // 2, None)
    right = (logits.argmax(1) == labels).astype(np.float64)
    temperature = minimize_scalar(
        lambda t: log_loss(labels[fit], softmax(logits[fit] / t, axis=1)),
        bounds=(0.5, 20),
        options={"xatol": 1e-9},
    ).x
    raw, scaled = (softmax(logits / t, axis=1).max(1) for t in (1, temperature))
    isotonic = IsotonicRegression(out_of_bounds="clip").fit(raw[fit], right[fit])
    return {
        "raw_ece": calibration_errors(raw[rest], right[rest])[0],
        "temperature": temperature,
        "temperature_ece": calibration_errors(scaled[rest], right[rest])[0],
        "top_label_isotonic_ece": calibration_errors(isotonic.predict(raw[rest]), right[rest])[0],
    }


def figures(logits: Floats, labels: Labels) -> dict[str, object]:
    probabilities = softmax(logits, axis=1)
    confidences, right = probabilities.max(1), (logits.argmax(1) == labels).astype(np.float64)
    ece, mce = calibration_errors(confidences, right)
    peer = multiclass_calibration_error(
        torch.from_numpy(probabilities), torch.from_numpy(labels), CLASSES, BINS
    )
    assert abs(float(peer) - ece) < 1e-5, "torchmetrics bins these rows in another way"
    return {
        "rows": ROWS,
        "accuracy": right.mean(),
        "ece": ece,
        "mce": mce,
        "auroc": roc_auc_score(right, confidences),
        "nll": log_loss(labels, probabilities),
        "brier": np.square(probabilities - np.eye(CLASSES)[labels]).sum(1).mean(),
        "fit_on_first_half_score_on_rest": calibrated(logits, labels),
    }


def main() -> None:
    random, expected = np.random.default_rng(0), {}
    # Each model's labels follow its logits divided by a true temperature.
    for name, temperature in [("overconfident.npz", 2.0), ("underconfident.npz", 0.6)]:
        logits = random.normal(0, 2 * temperature, (ROWS, CLASSES)).astype(np.float32)
        labels = (logits / temperature + random.gumbel(size=logits.shape)).argmax(1)
        np.savez_compressed(FOLDER / name, logits=logits, labels=labels)
        expected[name] = figures(logits.astype(np.float64), labels)
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    main()
