"""The guide's examples, and the files that Python and the command line share."""

import json
import re
import subprocess
from pathlib import Path

import candor
import numpy as np
import pandas as pd
import pytest


def test_the_guides_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guide = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    examples, names = re.findall(r"```python\n(.*?)```", guide, re.DOTALL), {}
    for example in examples:
        exec(example, names)  # noqa: S102
    assert names["after"].nll < names["before"].nll


@pytest.mark.parametrize("is_binary", [False, True])
def test_each_reads_what_the_other_saved(many, two, program, tmp_path, is_binary):
    def run(line):
        return subprocess.run(
            [program, *line.split()], cwd=tmp_path, check=True, capture_output=True
        ).stdout

    fit, certify, test = ((two if is_binary else many)(3000, seed) for seed in range(3))
    for name, rows in {"fit": fit, "certify": certify, "test": test}.items():
        np.savez(tmp_path / name, labels=rows.labels, logits=rows.logits)
    ours = candor.Calibrator().fit(fit.labels, logits=fit.logits)
    ours.certify_sets(certify.labels, logits=certify.logits, kind="adaptive")
    ours.certify_threshold(certify.labels, logits=certify.logits, target_error=0.1)
    ours.save(tmp_path / "python.json")
    run(
        "calibrate --fit fit.npz --every-class --certify certify.npz --sets adaptive --target-error 0.1 --save command.json"
    )
    run("calibrate --load python.json --apply test.npz --out out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype={"conformal_set": str}).fillna("")
    for own in [ours, candor.Calibrator.load(tmp_path / "command.json")]:
        assert own.predict_proba(logits=test.logits) == pytest.approx(
            written.filter(like="prob_").to_numpy()
        )
        assert (own.accepts(logits=test.logits) == (written.decision == "accepted")).all()
        assert (
            own.predict_sets(logits=test.logits)[:, 1] == written.conformal_set.str.contains("1")
        ).all()
    theirs, found = (
        json.loads(run("score test.npz --json")),
        candor.score(test.labels, logits=test.logits).to_dict(),
    )
    assert found.keys() == theirs.keys() - {"method", "title"}
    assert [found[name] for name in ("ece", "nll", "aurc")] == pytest.approx(
        [theirs[name] for name in ("ece", "nll", "aurc")]
    )
