"""Every form of the same input gives the same figures, and bad input names its row."""

import candor
import numpy as np
import pandas as pd
import pytest

NAMES = np.array(["ant", "bee", "cat", "dog", "eel"])


def test_any_container_type_and_order_gives_the_same_figures(many):
    labels, logits, _ = many(400)
    logits = logits.astype(np.float16).astype(np.float64)
    shuffled = pd.DataFrame(logits, columns=[f"logit_{name}" for name in NAMES]).iloc[:, ::-1]
    expected = candor.score(labels, logits=logits).nll
    for own_labels, own_logits, extra in [
        (labels.tolist(), logits.tolist(), {}),
        (labels.astype(np.uint8), logits.astype(np.float16), {}),
        (labels.astype(float), np.asfortranarray(logits, np.float32), {}),
        (labels[::-1], logits.astype(">f8")[::-1], {}),
        (labels[:, np.newaxis], logits.astype(np.longdouble), {}),
        (labels + 1, logits, {}),
        (pd.Series(labels, dtype="Int64"), pd.DataFrame(logits, dtype="Float64"), {}),
        (NAMES[labels], logits, {}),
        (pd.Series(NAMES[labels], dtype="category"), shuffled, {}),
        (NAMES[labels].tolist(), logits[:, ::-1], {"classes": NAMES[::-1]}),
        (labels, logits, {"classes": NAMES}),
        (labels, shuffled, {"classes": NAMES}),
    ]:
        assert candor.score(own_labels, logits=own_logits, **extra).nll == pytest.approx(expected)


def test_tensors_are_read_even_with_a_gradient_or_in_bfloat16(many):
    torch = pytest.importorskip("torch")
    labels, logits, _ = many(400)
    tensor = torch.tensor(logits).bfloat16().requires_grad_()
    expected = candor.score(labels, logits=tensor.double().tolist()).nll
    for given in [tensor, tensor.double().T.contiguous().T, list(tensor)]:
        assert candor.score(torch.tensor(labels), logits=given).nll == pytest.approx(expected)


@pytest.mark.parametrize("pair", [(False, True), (-1, 1), (0.0, 1.0), ("no", "yes")])
def test_the_usual_positive_class_needs_no_naming(two, pair):
    labels, _, probabilities = two(300)
    positive = candor.score(np.array(pair)[labels], probabilities=pd.Series(probabilities)).positive
    assert (positive.label, positive.share) == (pair[1], labels.mean())


def test_columns_in_another_order_than_the_sorted_labels_are_refused(many):
    labels, logits, _ = many(400)
    with pytest.raises(ValueError, match="another order"):
        candor.score(NAMES[labels], logits=logits[:, [1, 0, 2, 3, 4]])


GOOD = [[0.5, 0.3, 0.2]] * 2


@pytest.mark.parametrize(
    ("labels", "given", "cause"),
    [
        ([0, 1], {"logits": [[1, 2], [np.nan, 0]]}, "row 1, .*a logit is NaN"),
        ([0, 1], {"probabilities": [GOOD[0], [0.5] * 3]}, "row 1, .*sum to 1.500"),
        ([0, 1], {"probabilities": [0.2, 1.7]}, "row 1, .*1.7 is not a number from 0 to 1"),
        ([0, 1], {"probabilities": [0.2, 1.7], "classes": [1, 0], "positive": 1}, "1.7 is not"),
        ([0, 1], {"probabilities": [GOOD[0], [1.0]]}, "row 1, .*1 values"),
        ([0, 1], {"probabilities": ["0.2", "high"]}, "row 1, .*not a row of numbers"),
        ([0, 1], {"probabilities": np.ma.array([0.2, 0.3], mask=[0, 1])}, "row 1, "),
        ([0, 1], {"probabilities": pd.Series([0.2, None], dtype="Float64")}, "row 1, "),
        ([0, 3], {"probabilities": GOOD}, "row 1, .*label 3 is not among"),
        ([0, -1], {"probabilities": GOOD}, "row 1, .*label -1 is not among"),
        ([0, 0.5], {"probabilities": GOOD}, "row 1, .*neither a name nor a whole number"),
        (["a", np.nan], {"probabilities": GOOD}, "row 1, .*is missing"),
        (["a", "b"], {"probabilities": GOOD}, "Pass classes="),
        (["ham", "spam"], {"probabilities": [0.2, 0.7]}, "say which with positive="),
        ([0, 1, 2], {"probabilities": [0.2, 0.7, 0.1]}, "row 2, .*third class"),
        ([0, 1], {"probabilities": GOOD, "positive": 1}, "one of two classes"),
        ([0, 1], {"probabilities": GOOD, "classes": "aab"}, "3 different labels"),
        ([0], {"probabilities": GOOD}, "one label for each of the 2 rows"),
        ([], {"probabilities": []}, "one or more rows"),
        ([0, 1], {"probabilities": GOOD, "bins": 0}, "bins is 0"),
    ],
)
def test_bad_input_names_its_row_and_cause(labels, given, cause):
    with pytest.raises(ValueError, match=cause):
        candor.score(labels, **given)


@pytest.mark.parametrize(
    "headings",
    [("class_1_prob", "class_0_prob"), ("pos", "neg"), ("prob_True", "prob_False"), (1, 0)],
)
def test_headings_say_which_column_is_the_positive_one(two, headings):
    labels, _, p = two(300)
    frame = pd.DataFrame(dict(zip(headings, [p, 1 - p], strict=True)))
    for given in [frame, frame[[headings[1]]]][: 2 if headings[1] else 1]:
        assert candor.score(labels, probabilities=given).positive.mean_probability == pytest.approx(
            p.mean()
        )


def test_a_calibrator_finds_its_classes_in_a_later_frame_or_refuses(two, many):
    labels, _, p = two(2000)
    names = np.array(["legit", "fraud"])[labels]
    lone = candor.Calibrator("beta").fit(names, probabilities=pd.Series(p, name="fraud_prob"))
    expected = lone.predict_proba(probabilities=p)
    for frame in [{"prob_legit": 1 - p}, {"Fraud prob": p, "Legit prob": 1 - p}]:
        assert lone.predict_proba(probabilities=pd.DataFrame(frame)) == pytest.approx(expected)
    for given in [np.stack([p, 1 - p], 1), pd.DataFrame({"a": p, "b": 1 - p})]:
        with pytest.raises(ValueError, match="one column|not the classes"):
            lone.predict_proba(probabilities=given)
    both = candor.Calibrator("beta").fit(
        names, probabilities=np.stack([p, 1 - p], 1), positive="fraud"
    )
    with pytest.raises(ValueError, match="labels as names"):
        both.certify_sets(labels, probabilities=p)

    labels, logits, _ = many(600)
    frame = pd.DataFrame(logits, columns=[f".pred_{name}" for name in NAMES])
    numbered = candor.Calibrator("svs").fit(labels, logits=frame)
    assert (numbered.predict(logits=frame.iloc[:, ::-1]) == numbered.predict(logits=logits)).all()


def test_a_lone_column_that_seems_to_be_something_else_is_questioned(two):
    labels, _, p = two(2000)
    for given, cause in [(1 - p, "the other class's"), (np.maximum(p, 1 - p), "confidence")]:
        with pytest.raises(ValueError, match=cause):
            candor.score(labels, probabilities=given)
    with pytest.warns(candor.CalibrationWarning, match="look like probabilities"):
        candor.score(labels, logits=p)
