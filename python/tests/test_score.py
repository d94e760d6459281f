"""Scores, comparisons and cascades, against NumPy and scikit-learn."""

import base64
import re
import sys
import threading
from xml.etree import ElementTree

import candor
import numpy as np
import pytest
from sklearn import metrics


def naive_ece(confidences, right):
    bins = np.clip(np.ceil(confidences * 15), 1, 15)
    return sum(abs((confidences - right)[bins == b].sum()) for b in range(1, 16)) / len(right)


def test_the_installed_wheel_is_tested():
    assert candor.__file__.startswith(sys.prefix)


@pytest.mark.parametrize("rows", [300, 60_001])
@pytest.mark.parametrize("kind", ["logits", "probabilities"])
def test_figures_match_numpy_and_scikit_learn(many, rows, kind):
    labels, _, probabilities = given = many(rows)
    scores = getattr(given, kind).astype(np.float32)
    score = candor.score(labels, **{kind: scores})
    scores[:] = 0
    confidences, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    losses = -np.log(probabilities[np.arange(rows), labels])
    for found, expected in [
        (score.accuracy, right.mean()),
        (score.ece, naive_ece(confidences, right)),
        (score.nll, metrics.log_loss(labels, probabilities)),
        (score.nll_interval.high, losses.mean() + 1.96 * losses.std(ddof=1) / np.sqrt(rows)),
        (score.brier, metrics.brier_score_loss(labels, probabilities)),
        (score.auroc, metrics.roc_auc_score(right, confidences)),
        (score.top_label_brier, ((confidences - right) ** 2).mean()),
        (
            score.class_wise_ece,
            np.mean([naive_ece(probabilities[:, c], labels == c) for c in range(5)]),
        ),
    ]:
        assert found == pytest.approx(expected, abs=1e-6)
    assert score.verdict == score.to_dict()["verdict"] == "overconfident"


def test_two_classes_are_judged_by_the_positive_ones_probability(two):
    labels, logits, probabilities = two(5000)
    for given in [
        {"probabilities": probabilities},
        {"logits": logits[:, np.newaxis]},
        {"probabilities": np.stack([1 - probabilities, probabilities], axis=1)},
    ]:
        positive = candor.score(labels, **given).positive
        assert (positive.label, positive.verdict) == (1, "too-high")
        assert positive.ece == pytest.approx(naive_ece(probabilities, labels), abs=1e-6)
        assert positive.brier == pytest.approx(metrics.brier_score_loss(labels, probabilities))
        assert (positive.share, positive.mean_probability) == pytest.approx(
            (labels.mean(), probabilities.mean())
        )
    other = candor.score(labels, probabilities=1 - probabilities, positive=0)
    assert (other.positive.label, other.positive.verdict) == (0, "too-low")


def test_the_verdict_names_a_class_that_is_off_behind_calibrated_answers(many):
    fit, test = many(20_000, bias=0.6), many(3000, seed=1, bias=0.6)
    scaled = candor.Calibrator("temperature").fit(fit.labels, logits=fit.logits)
    score = candor.score(test.labels, probabilities=scaled.predict_proba(logits=test.logits))
    assert score.verdict == "not-distinguishable"
    assert score.miscalibrated_classes[0].label == 0
    assert "but a class's probability is not calibrated" in repr(score)


def test_a_notebook_shows_diagrams_and_keeps_names_as_text(two):
    labels, _, probabilities = two(500)
    names = np.array(["ok", "<script>"])[labels]
    page = candor.score(names, probabilities=probabilities, positive="<script>")._repr_html_()
    assert "<script>" not in page and "&lt;script&gt;" in page
    images = [base64.b64decode(image) for image in re.findall('base64,([^"]+)', page)]
    texts = ["".join(ElementTree.fromstring(image).itertext()) for image in images]
    assert "Share of that class" in texts[0] and "What luck allows" in texts[1]


def test_one_row_has_figures_and_no_verdict_against_it():
    score = candor.score([1], probabilities=[[0.2, 0.7, 0.1]])
    assert (score.accuracy, score.auroc, score.verdict) == (1, None, "not-distinguishable")
    assert score.nll_interval == (0, np.inf)


def test_compare_pairs_the_rows_and_refuses_others(many):
    sharp, calibrated = many(4000), many(4000, sharpness=1, bias=0)
    before, after = (candor.score(own.labels, logits=own.logits) for own in (sharp, calibrated))
    difference = candor.compare(after, before)
    assert difference.ece == pytest.approx(after.ece - before.ece)
    assert difference.ece_interval.high < 0
    with pytest.raises(ValueError, match="row 0, counting from 0, has different labels"):
        candor.compare(before, candor.score((sharp.labels + 1) % 5, logits=sharp.logits))


def test_a_cascade_routes_as_its_figures_say(many):
    labels, logits, _ = many(4000, sharpness=1, bias=0)
    noisy = logits + np.random.default_rng(1).normal(size=logits.shape)
    models = [candor.score(labels, logits=own) for own in (noisy, logits)]
    cascade = candor.cascade(models, costs=[1, 10], threshold=0.2)
    confidences = np.stack([np.exp(own.max(1)) / np.exp(own).sum(1) for own in (noisy, logits)], 1)
    moves_on = confidences[:, 0] < 0.8
    route = cascade.route(confidences)
    assert (route == np.where(moves_on, confidences.argmax(1), 0)).all()
    answers = np.where(route == 0, noisy.argmax(1), logits.argmax(1))
    assert cascade.accuracy == pytest.approx((answers == labels).mean())
    assert cascade.cost == pytest.approx(1 + 10 * moves_on.mean())
    chosen = candor.cascade(models, costs=[1, 10])
    assert chosen.rows == 2000 and chosen.cost < chosen.best_model_cost


def test_other_threads_run_during_a_fit(many):
    labels, logits, _ = many(2000)
    has_started, steps = threading.Event(), []

    def step():
        has_started.wait()
        steps.append(1)

    # With so long an interval, only a call that releases the GIL lets the other thread run.
    interval = sys.getswitchinterval()
    scores = candor._arrays.read_scores(np.tile(logits, (20, 1)), None)
    positions = np.tile(labels, 20).astype(np.uintp)
    candor.Calibrator("temperature").fit(labels, logits=logits)
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=step).start()
        has_started.set()
        candor._native.Calibration.fit(scores, positions, list("abcde"), None, None)
        assert steps
    finally:
        sys.setswitchinterval(interval)
