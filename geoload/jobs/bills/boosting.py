"""Gradient boosting that learns the classes, and how well it does on customers held out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.utils.validation import check_is_fitted

from geoload.core.errors import InputError
from geoload.core.lightgbm import lightgbm
from geoload.core.threads import in_threads

BASELINE = "commonest class (baseline)"
MOST_ROWS = 20_000
TEST_SHARE = 0.3
SHARES, NAMES = ("precision", "recall", "f1"), ["method", "class"]


class BillClassifier(ClassifierMixin, BaseEstimator):
    """Tells a customer's class from monthly kWh. Zero and NaN are missing months.

    This is a scikit-learn estimator around LightGBM's gradient boosting.

    Parameters
    ----------
    use_mean
        Whether the trees also see the mean bill, which single months only approximate.
    seed
        The same bills and seed give the same model.

    References
    ----------
    *Modeling Residential Energy Consumption Patterns with Machine Learning Methods Based on a
    Case Study in Brazil*.

    Examples
    --------
    >>> kwh = pd.DataFrame({"Jan": [90, 110, 120, 480, 500, 530], "Feb": [80] * 3 + [450] * 3})
    >>> model = BillClassifier().fit(kwh, [1, 1, 1, 2, 2, 2])
    >>> model.predict(pd.DataFrame({"Jan": [100, 510], "Feb": [85, None]})).tolist()
    [1, 2]
    """

    def __init__(self, use_mean: bool = True, seed: int = 0) -> None:
        self.use_mean = use_mean
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the classes `y` from kWh with a row per customer and a column per month."""
        kwh = pd.DataFrame(X).rename(columns=str)
        self.months_ = list(kwh.columns)
        self.season_ = kwh.where(kwh > 0).mean().fillna(kwh.mean(axis=None)).to_numpy(float)
        self.classes_, codes = np.unique(y, return_inverse=True)
        rows = np.random.default_rng(self.seed).permutation(len(kwh))[:MOST_ROWS]
        settings = {
            "objective": "multiclass",
            "num_class": max(len(self.classes_), 2),
            "num_leaves": 8,
            "min_data_in_leaf": 2,
            "min_data_in_bin": 1,
            "lambda_l2": 1.0,
            "num_threads": 1,
            "seed": self.seed,
            "verbose": -1,
        }
        examples = lightgbm.Dataset(self._features(kwh.iloc[rows]), codes[rows])
        self.booster_ = lightgbm.train(settings, examples, 100)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each customer's probability of each of `classes_`."""
        check_is_fitted(self)
        kwh = X.rename(columns=str)[self.months_] if isinstance(X, pd.DataFrame) else X
        return np.asarray(self.booster_.predict(self._features(kwh)))[:, : len(self.classes_)]

    def predict(self, X: Any) -> np.ndarray:
        """Return each customer's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _features(self, table: Any) -> np.ndarray:
        """Fill a missing month with the usual season, at the customer's own level."""
        kwh = np.asarray(table, float)
        known = kwh > 0
        if not known.any(axis=1).all():
            raise InputError("A customer has no bill above zero. Leave such rows out.")
        level = np.where(known, kwh, 0).sum(axis=1) / (known @ self.season_)
        kwh = np.where(known, kwh, np.outer(level, self.season_))
        return np.column_stack([kwh, kwh.mean(axis=1)]) if self.use_mean else kwh

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return all that was learnt, as plain facts and arrays."""
        facts = {"params": self.get_params(), "months": self.months_}
        trees = np.frombuffer(self.booster_.model_to_string().encode(), np.uint8)
        return facts | {"classes": self.classes_.tolist()}, {"season": self.season_, "trees": trees}

    @classmethod
    def from_state(cls, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Restore a classifier from its `state`."""
        try:
            model = cls(**facts["params"])
            model.months_, model.classes_ = facts["months"], np.array(facts["classes"])
            model.season_ = arrays["season"]
            model.booster_ = lightgbm.Booster(model_str=arrays["trees"].tobytes().decode())
        except (LookupError, TypeError, ValueError, lightgbm.basic.LightGBMError) as error:
            raise InputError("--classifier is damaged. Copy it again, or train anew.") from error
        return model


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Scores per method and per class. A confusion matrix has a row per true class."""

    scores: pd.DataFrame
    by_class: pd.DataFrame
    confusions: dict[str, pd.DataFrame]


def benchmark(
    kwh: pd.DataFrame, labels: pd.DataFrame, chosen: str, use_mean: bool = True, seed: int = 0
) -> Benchmark:
    """Learn each column of `labels` on a stratified 70%, and score it on the rest."""

    def held_out(method: str) -> tuple[pd.Series, np.ndarray, range]:
        classes = labels[method]
        test = classes.groupby(classes).sample(frac=TEST_SHARE, random_state=seed)
        train = classes.drop(test.index)
        model = BillClassifier(use_mean, seed).fit(kwh.loc[train.index], train)
        return test, model.predict(kwh.loc[test.index]), range(1, classes.max() + 1)

    tests = dict(zip(labels, in_threads(held_out, labels), strict=True))
    true = tests[chosen][0]
    commonest = labels[chosen].drop(true.index).mode()[0]
    baseline = {BASELINE: overall_scores(true, np.full(len(true), commonest))}
    scores = {name: overall_scores(*test[:2]) for name, test in tests.items()} | baseline
    return Benchmark(
        pd.DataFrame.from_dict(scores, orient="index").rename_axis("method"),
        pd.concat({name: class_scores(*test) for name, test in tests.items()}, names=NAMES),
        {name: _confusion(*test) for name, test in tests.items()},
    )


def _confusion(true: pd.Series, predicted: np.ndarray, classes: range) -> pd.DataFrame:
    return pd.DataFrame(confusion_matrix(true, predicted, labels=classes), classes, classes)


def class_scores(true: pd.Series, predicted: np.ndarray, classes: range) -> pd.DataFrame:
    """Return each class's precision, recall and F1; NaN where nothing was there to count."""
    scores = precision_recall_fscore_support(true, predicted, labels=classes, zero_division=np.nan)
    return pd.DataFrame(dict(zip((*SHARES, "tested"), scores, strict=True)), classes)


def overall_scores(true: pd.Series, predicted: np.ndarray) -> dict[str, float]:
    """Weigh the classes' scores by their size, and count the errors in each direction."""
    scores = precision_recall_fscore_support(true, predicted, average="weighted", zero_division=0)
    errors = {"too_high": (predicted > true).sum(), "too_low": (predicted < true).sum()}
    shares = {"accuracy": (predicted == true).mean(), **dict(zip(SHARES, scores, strict=False))}
    return shares | errors | {"tested": len(true)}
