"""The calibrators and the conformal sets, against other libraries and SciPy's optimiser."""

import pickle
import warnings

import candor
import numpy as np
import pandas as pd
import pytest
from betacal import BetaCalibration
from crepes import ConformalClassifier
from mapie.classification import SplitConformalClassifier
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.calibration import _SigmoidCalibration
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

FOR_TWO = ["binary-platt", "quadratic", "beta", "binary-isotonic", "venn-abers"]


def fitted(method, rows):
    return candor.Calibrator(method).fit(rows.labels, logits=rows.logits)


@pytest.mark.parametrize("method", ["vector", "svs", "sms"])
def test_scaling_reaches_the_minimum_of_its_objective(many, method):
    (labels, logits, _), (n, k) = many(600), (600, 5)
    calibrator = candor.Calibrator(method).fit(labels, logits=logits)
    uniform, penalty = (0, 0.5 / n) if method == "vector" else (1 / (n + 1), k / n)
    x = np.log((1 - uniform) * softmax(logits / calibrator.temperature_, axis=1) + uniform / k)
    off_diagonal = (1 - np.eye(k)) * (method == "sms")

    def outputs(w):
        return log_softmax(
            w[:k] + (1 + w[k : 2 * k]) * x + x @ (w[2 * k :].reshape(k, k) * off_diagonal).T, axis=1
        )

    def objective(w):
        penalties = penalty * (w[: 2 * k] ** 2).sum() + k * (k - 1) / n * (w[2 * k :] ** 2).sum()
        return penalties - outputs(w)[np.arange(n), labels].mean()

    expected = np.exp(outputs(minimize(objective, np.zeros(k * (k + 2)), tol=1e-8).x))
    assert calibrator.predict_proba(logits=logits) == pytest.approx(expected, abs=2e-3)
    assert (calibrator.predict(logits=logits) != logits.argmax(axis=1)).any()


def test_curves_for_two_classes_match_other_libraries(two):
    fit, test = two(3000), two(500, seed=1)
    labels, odds, p = fit
    squares = LogisticRegression(C=np.inf, tol=1e-9).fit(np.stack([odds, odds**2], 1), labels)
    inside = np.clip(test.logits, odds.min(), odds.max())
    for method, expected, tolerance in [
        ("platt", _SigmoidCalibration().fit(odds, labels).predict(test.logits), 1e-4),
        ("beta", BetaCalibration().fit(p, labels).predict(test.probabilities), 2e-3),
        (
            "isotonic",
            IsotonicRegression(out_of_bounds="clip").fit(p, labels).predict(test.probabilities),
            1 / 3001,
        ),
        # Ours has Platt's smoothed targets.
        ("quadratic", squares.predict_proba(np.stack([inside, inside**2], 1))[:, 1], 1e-2),
    ]:
        calibrator = candor.Calibrator(method).fit(labels, probabilities=p)
        found = calibrator.predict_proba(probabilities=test.probabilities)
        assert found[:, 1] == pytest.approx(expected, abs=tolerance), method


@pytest.mark.filterwarnings("ignore::candor.CalibrationWarning")
@pytest.mark.parametrize("seed", range(20))
def test_venn_abers_is_two_isotonic_regressions_for_each_row(seed):
    random = np.random.default_rng(seed)
    scores = random.integers(1, 2 + seed, size=3 + 5 * seed) / 32
    labels = (random.random(len(scores)) < 1.5 * scores).astype(int)
    labels[:2] = [0, 1]
    calibrator = candor.Calibrator("venn-abers").fit(labels, probabilities=scores)
    for score in np.arange(1, 2 * seed + 6) / 64:
        low, high = (
            IsotonicRegression().fit([*scores, score], [*labels, label]).predict([score])[0]
            for label in (0, 1)
        )
        found = calibrator.predict_proba(probabilities=[score])[0, 1]
        assert found == pytest.approx(high / (1 - low + high))


def test_a_rare_class_ends_within_its_noise_floor(two):
    """A calibrated probability is above its floor once in twenty, and a fitted one a little more."""
    within = 0
    for seed in range(20):
        calibrator, test = fitted("auto", two(20_000, seed)), two(4000, 100 + seed)
        after = candor.score(
            test.labels, probabilities=calibrator.predict_proba(logits=test.logits)
        )
        within += after.positive.verdict == "not-distinguishable"
        assert after.positive.mean_probability == pytest.approx(0.10, abs=0.015)
    assert within >= 16


def test_the_recommendation_learns_a_bias_but_not_from_few_rows(many):
    assert fitted("auto", many(3000)).method_ in ("vector", "svs", "sms", "pts-sms")
    with pytest.warns(candor.CalibrationWarning, match="label more"):
        assert fitted("auto", many(40)).method_ == "temperature"


@pytest.mark.parametrize("method", candor.METHODS)
@pytest.mark.parametrize("rows", [2, 12, 2000])
def test_a_flawless_model_and_few_rows_give_probabilities_and_a_warning(method, rows):
    classes = 2 if method in FOR_TWO else 3
    labels = np.arange(rows) % classes
    given = np.eye(classes)[labels]
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        calibrator = candor.Calibrator(method).fit(labels, probabilities=given)
    assert "no answer to calibrate on is wrong" in str(said[0].message)
    found = calibrator.predict_proba(probabilities=[*given, np.full(classes, 1 / classes)])
    assert found.sum(axis=1) == pytest.approx(1) and found.min() >= 0
    assert (found[:-1].argmax(axis=1) == labels).all() and found[-1].max() < 0.7


@pytest.mark.parametrize("method", candor.METHODS)
def test_a_saved_or_pickled_calibrator_answers_alike(many, two, method, tmp_path):
    rows = two(1500) if method in FOR_TWO else many(600)
    calibrator = fitted(method, rows)
    calibrator.save(tmp_path / "fit.json")
    for copy in [
        candor.Calibrator.load(tmp_path / "fit.json"),
        pickle.loads(pickle.dumps(calibrator)),
    ]:
        assert (
            copy.predict_proba(logits=rows.logits) == calibrator.predict_proba(logits=rows.logits)
        ).all()
        assert (copy.classes_ == calibrator.classes_).all()


def test_other_classes_and_damaged_files_are_refused(many, tmp_path):
    labels, logits, _ = many(600)
    calibrator = candor.Calibrator("svs").fit(labels, logits=logits, classes="abcde")
    for given, cause in [
        (logits[:, :4], "there are 5 classes"),
        (pd.DataFrame(logits, columns=list("abcdx")), "are not the classes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            calibrator.predict_proba(logits=given)
    calibrator.save(file := tmp_path / "fit.json")
    text = file.read_text()
    for contents, cause in [
        (text[:200], "damaged"),
        (text.replace('"e"', '"f"'), "checksum"),
        (text.replace('"version":1', '"version":2'), "later Candor"),
        ("[1]", "not a calibrator"),
    ]:
        file.write_text(contents)
        with pytest.raises(ValueError, match=f"fit.json: .*{cause}"):
            candor.Calibrator.load(file)


@pytest.mark.parametrize("kind", ["plain", "by-class"])
def test_sets_match_crepes(many, kind):
    calibrator, certify, test = fitted("svs", many(600)), many(1001, seed=1), many(500, seed=2)
    calibrator.certify_sets(certify.labels, logits=certify.logits, kind=kind)
    held, new = (1 - calibrator.predict_proba(logits=own.logits) for own in (certify, test))
    found = calibrator.predict_sets(logits=test.logits)
    for label in range(5):
        own = certify.labels == label if kind == "by-class" else certify.labels >= 0
        peer = ConformalClassifier().fit(held[own, certify.labels[own]])
        p_values = peer.predict_p(new, smoothing=False)
        assert (found[:, label] == (p_values[:, label] > 0.1 + 1e-12)).all()


def test_adaptive_sets_have_the_coverage_and_size_of_mapies(many):
    calibrator, certify, test = fitted("svs", many(600)), many(8000, seed=1), many(8000, seed=2)
    calibrator.certify_sets(certify.labels, logits=certify.logits, kind="adaptive")
    found = calibrator.score_sets(test.labels, logits=test.logits)

    model = LogisticRegression().fit(certify.logits, certify.labels)
    model.predict_proba = lambda logits: calibrator.predict_proba(logits=logits)
    peer = SplitConformalClassifier(
        model, confidence_level=0.9, conformity_score="aps", random_state=0
    )
    peer.conformalize(certify.logits, certify.labels)
    sets = peer.predict_set(
        test.logits, conformity_score_params={"include_last_label": "randomized"}
    )[1]
    ours = calibrator.predict_sets(logits=test.logits)
    assert found.expected.low - 0.005 < found.covered < found.expected.high + 0.005
    assert found.covered == pytest.approx(ours[np.arange(8000), test.labels].mean())
    # MAPIE fills an empty set with the likeliest class.
    assert np.maximum(ours.sum(axis=1), 1).mean() == pytest.approx(
        np.maximum(sets.sum(axis=1), 1).mean(), rel=0.03
    )


def test_a_threshold_keeps_its_bound_and_needs_rows_of_its_own(many):
    fit, certify, test = many(1000), many(4000, seed=1), many(50_000, seed=2)
    calibrator = fitted("svs", fit)
    with pytest.raises(ValueError, match="rows that it was fitted on"):
        calibrator.certify_threshold(fit.labels, logits=fit.logits, target_error=0.2)
    with pytest.raises(ValueError, match="Not enough data"):
        calibrator.certify_threshold(
            certify.labels[:20], logits=certify.logits[:20], target_error=0.1
        )
    for own in [calibrator, pickle.loads(pickle.dumps(calibrator))]:
        own.certify_threshold(certify.labels, logits=certify.logits, target_error=0.1)
        accepted = own.accepts(logits=test.logits)
        assert accepted.mean() > 0.1
        assert (own.predict(logits=test.logits) != test.labels)[accepted].mean() < 0.1
