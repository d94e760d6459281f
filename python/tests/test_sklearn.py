"""The classifier among scikit-learn's own tools."""

import pickle

import pytest
from candor.sklearn import CalibratedClassifier
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks


@pytest.mark.filterwarnings("ignore::candor.CalibrationWarning")
@parametrize_with_checks(
    [CalibratedClassifier(LogisticRegression()), CalibratedClassifier(LinearSVC())]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 4])
def test_it_corrects_naive_bayes_in_a_search_and_when_frozen(classes):
    X, y = make_classification(
        6000, n_informative=5, n_redundant=15, n_classes=classes, random_state=0
    )
    bare = GaussianNB().fit(X[:2000], y[:2000])
    pipeline = make_pipeline(StandardScaler(), CalibratedClassifier(GaussianNB()))
    grid = {"calibratedclassifier__method": ["auto", "temperature"]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2, error_score="raise")
    frozen = CalibratedClassifier(FrozenEstimator(bare))
    for model in [search.fit(X[:2000], y[:2000]), frozen.fit(X[2000:4000], y[2000:4000])]:
        found = pickle.loads(pickle.dumps(model)).predict_proba(X[4000:])
        assert log_loss(y[4000:], found) < 0.9 * log_loss(y[4000:], bare.predict_proba(X[4000:]))
