"""Score every pairing of features and classifier on unseen homes, and predict with the best."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from geoload.core.errors import InputError
from geoload.core.threads import tracked
from geoload.jobs.households.calibration import calibrate
from geoload.jobs.households.class_scores import MEASURES, chance_auc, confusion, measures
from geoload.jobs.households.classifiers import CLASSIFIERS, Split, tune
from geoload.jobs.households.feature_selection import by_boruta, by_grades, feature_auc

FOLDS = 5
FEATURE_SETS = ("all", "grade", "boruta")
MAJORITY = "majority class"
PREDICTED_AT_ONCE = 10_000


@dataclass(frozen=True)
class Recipe:
    """How to learn: the paper's way or not, `repeats` of the scoring, and grade `restarts`."""

    paper: bool = False
    repeats: int = 3
    restarts: int = 100
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Classification:
    """How well one property of the homes can be told, and its predictions.

    Attributes
    ----------
    sizes
        The homes of each class, the commonest first.
    scores
        A row per `model`, the best AUC first and the majority class last. Each measure is a mean
        over the test sets, with its standard deviation under `_sd`.
    confusions
        Per model, test homes by true class (rows) and predicted class, summed over the repeats.
    chance_auc
        The AUC below which a result may be luck.
    selected
        The features chosen on the whole survey, each with its own `auc` there.
    tuned
        The settings of the best model, in words.
    predictions
        A row per home and `class`, with its `probability`, and whether it is the `predicted` one.
        Probabilities are calibrated on the homes that the best model was tested on.
    held_out
        Those tests, counted by their likeliest class.
    """

    sizes: pd.Series
    scores: pd.DataFrame
    confusions: dict[str, pd.DataFrame]
    chance_auc: float
    selected: pd.DataFrame
    tuned: str
    predictions: pd.DataFrame
    held_out: np.ndarray

    @property
    def best(self) -> pd.Series:
        return self.scores.iloc[0]

    @property
    def beats_chance(self) -> bool:
        return bool(self.best["auc"] >= self.chance_auc)

    @property
    def predicted(self) -> pd.Series:
        """Count the homes without an answer by their likeliest class."""
        counts = self.predictions.groupby("class")["predicted"].sum()
        return counts.reindex(self.sizes.index, fill_value=0).astype(int)

    @property
    def expected(self) -> pd.Series:
        """Add up those homes' probabilities. Counting the likeliest favours the commoner class."""
        sums = self.predictions.groupby("class")["probability"].sum()
        return sums.reindex(self.sizes.index, fill_value=0)

    @property
    def survey_differs(self) -> bool:
        """Say whether the best model classes the other homes unlike the surveyed test homes."""
        tests = self.held_out
        counts = np.array([tests * min(self.sizes.sum() / tests.sum(), 1), self.predicted])
        named = counts[:, counts.any(axis=0)]
        return bool(self.predicted.any() and chi2_contingency(named).pvalue < 0.001)


@dataclass(frozen=True, eq=False)
class _TrainingSet:
    """All that is learnt before a classifier is: gap filling, scaling and the feature sets."""

    table: pd.DataFrame
    truth: np.ndarray
    splits: list[Split]
    scaler: Any
    sets: dict[str, list[str]]
    recipe: Recipe

    @classmethod
    def of(cls, table: pd.DataFrame, truth: np.ndarray, recipe: Recipe) -> Self:
        paper, seed = recipe.paper, recipe.seed
        # The paper names no validation set, so a quarter of its training homes serves as one.
        folds = StratifiedKFold(4 if paper else 3, shuffle=True, random_state=seed)
        splits = list(islice(folds.split(table, truth), 1 if paper else None))
        homes = splits[0][0] if paper else slice(None)
        seen = table.iloc[homes]
        seen = seen.loc[:, seen.max() > seen.min()]
        if seen.empty:
            raise InputError("The surveyed homes all have the same load. Check the readings.")
        # Ranks keep one factory among the homes from squeezing all the others together.
        ranks = [] if paper else [QuantileTransformer(n_quantiles=min(len(seen), 100))]
        scaler = make_pipeline(SimpleImputer(strategy="median"), *ranks, StandardScaler())
        filled = seen.fillna(seen.median())
        sets = {
            "all": list(seen.columns),
            "grade": by_grades(filled, truth[homes], recipe.restarts, seed),
            "boruta": by_boruta(filled, truth[homes], seed),
        }
        return cls(table, truth, splits, scaler.fit(seen.to_numpy()), sets, recipe)

    def values(self, table: pd.DataFrame, features: str) -> np.ndarray:
        columns = pd.Index(self.sets["all"])
        scaled = self.scaler.transform(table[columns].to_numpy())
        return np.asarray(scaled[:, columns.get_indexer(pd.Index(self.sets[features]))])

    def fit(self, features: str, classifier: str) -> tuple[str, Any]:
        values, recipe = self.values(self.table, features), self.recipe
        return tune(classifier, values, self.truth, self.splits, recipe.paper, recipe.seed)


def learn(
    table: pd.DataFrame, answers: pd.Series, unknown: pd.Index, recipe: Recipe
) -> Classification:
    """Learn `answers` from the features in `table`, and predict them for the `unknown` homes.

    Every class needs eight homes. Nothing that a model learns has seen the homes that score it.
    """
    sizes = answers.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    truth = sizes.index.get_indexer(pd.Index(answers))
    surveyed = table.loc[answers.index].astype(float)
    trials = defaultdict(list)
    tested = np.zeros(len(truth), dtype=bool)

    def try_all(split: Split) -> tuple[np.ndarray, list[tuple[tuple[str, str], np.ndarray]]]:
        train, test = split
        training = _TrainingSet.of(surveyed.iloc[train], truth[train], recipe)
        return test, [*_trials(training, surveyed.iloc[test])]

    # The matrices are too small to share among threads, and the networks stop early on purpose.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for test, tried in tracked(
            try_all, _test_splits(truth, recipe), f"Learning {answers.name}"
        ):
            tested[test] = True
            for pairing, probabilities in tried:
                trials[pairing].append((truth[test], probabilities))
        scores = _scores(trials)
        training = _TrainingSet.of(surveyed, truth, recipe)
        features, classifier = scores.iloc[0][["features", "classifier"]]
        tuned, model = training.fit(features, classifier)
        parts = [np.empty((0, len(sizes)))]
        for at in range(0, len(unknown), PREDICTED_AT_ONCE):
            homes = table.loc[unknown[at : at + PREDICTED_AT_ONCE]].astype(float)
            parts.append(model.predict_proba(training.values(homes, features)))
    confusions = {
        _name(*pairing): pd.DataFrame(sum(confusion(*t) for t in tests), sizes.index, sizes.index)
        for pairing, tests in trials.items()
    }
    answered, support = map(np.concatenate, zip(*trials[features, classifier], strict=True))
    calibrated = calibrate(answered, support, np.bincount(truth[tested]))
    predictions = _predictions(calibrated(np.vstack(parts)), unknown, sizes.index)
    held_out = confusion(answered, calibrated(support)).sum(axis=0)
    chance, selected = chance_auc(truth[tested]), _selected(training)
    return Classification(sizes, scores, confusions, chance, selected, tuned, predictions, held_out)


def _test_splits(truth: np.ndarray, recipe: Recipe) -> list[Split]:
    if recipe.paper:
        splitter = StratifiedShuffleSplit(recipe.repeats, test_size=0.3, random_state=recipe.seed)
    else:
        splitter = RepeatedStratifiedKFold(
            n_splits=FOLDS, n_repeats=recipe.repeats, random_state=recipe.seed
        )
    return list(splitter.split(truth, truth))


def _trials(
    training: _TrainingSet, homes: pd.DataFrame
) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    for features, classifier in product(FEATURE_SETS, CLASSIFIERS):
        _, model = training.fit(features, classifier)
        yield (features, classifier), model.predict_proba(training.values(homes, features))
    shares = np.bincount(training.truth) / len(training.truth)
    yield ("", MAJORITY), np.tile(shares, (len(homes), 1))


def _name(features: str, classifier: str) -> str:
    return f"{classifier} on {features} features" if features else classifier


def _scores(trials: dict[tuple[str, str], list[tuple[np.ndarray, np.ndarray]]]) -> pd.DataFrame:
    rows = []
    for (features, classifier), tests in trials.items():
        each = pd.DataFrame([measures(*test) for test in tests])
        row = {"model": _name(features, classifier), "features": features, "classifier": classifier}
        for name in MEASURES:
            row |= {name: each[name].mean(), f"{name}_sd": each[name].std()}
        rows.append(row)
    *pairings, majority = rows
    return pd.DataFrame([*sorted(pairings, key=lambda row: row["auc"], reverse=True), majority])


def _selected(training: _TrainingSet) -> pd.DataFrame:
    alone = feature_auc(training.table.fillna(training.table.median()), training.truth)
    rows = [(way, name, alone[name]) for way in FEATURE_SETS[1:] for name in training.sets[way]]
    return pd.DataFrame(rows, columns=["features", "feature", "auc"])


def _predictions(probabilities: np.ndarray, homes: pd.Index, classes: pd.Index) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product([homes, classes], names=["meter_id", "class"])
    likeliest = np.eye(len(classes), dtype=bool)[probabilities.argmax(axis=1)]
    columns = {"probability": probabilities.ravel(), "predicted": likeliest.ravel()}
    return pd.DataFrame(columns, rows).reset_index()
