"""Score every pairing of features and classifier on unseen homes, and predict with the best."""

import warnings
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from geoload.core import progress
from geoload.jobs.households.calibration import calibrate
from geoload.jobs.households.class_scores import MEASURES, chance_auc, confusion, measures
from geoload.jobs.households.classifiers import Split
from geoload.jobs.households.trials import (
    FEATURE_SETS,
    Recipe,
    TrainingSet,
    Trial,
    try_pairings,
)

FOLDS = 5
MAJORITY = "majority class"
PREDICTED_AT_ONCE = 10_000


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
    feature_aucs
        Every feature's own `auc` and grade `cluster`, and whether it was `chosen` by them.
    split_scores
        In the paper's recipe, each model's settings and measures by `repeat` and `part`.
    """

    sizes: pd.Series
    scores: pd.DataFrame
    confusions: dict[str, pd.DataFrame]
    chance_auc: float
    selected: pd.DataFrame
    tuned: str
    predictions: pd.DataFrame
    held_out: np.ndarray
    feature_aucs: pd.DataFrame
    split_scores: pd.DataFrame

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


def learn(
    table: pd.DataFrame, answers: pd.Series, unknown: pd.Index, recipe: Recipe
) -> Classification:
    """Learn `answers` from the features in `table`, and predict them for the `unknown` homes.

    Every class needs eight homes. Nothing that a model learns has seen the homes that score it.
    """
    sizes = answers.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    truth = sizes.index.get_indexer(pd.Index(answers))
    surveyed = table.loc[answers.index].astype(float)
    splits, label = _test_splits(truth, recipe), f"Learning {answers.name}"
    tested = np.unique(np.concatenate([test for _, test in splits]))

    # The matrices are too small to share among threads, and the networks stop early on purpose.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        with progress.stage(label, 0, 0.9):
            tried = try_pairings(surveyed, truth, splits, recipe, label)
        trials = defaultdict(list)
        for trial in tried:
            trials[trial.pairing].append(trial.outcomes["test"])
        for train, test in splits:
            shares = np.bincount(truth[train]) / len(train)
            trials["", MAJORITY].append((truth[test], np.tile(shares, (len(test), 1))))
        scores = _scores(trials)
        features, classifier = scores.iloc[0][["features", "classifier"]]
        progress.report(f"{label}: choosing features on the whole survey", 0.9)
        training = TrainingSet.of(surveyed, truth, recipe)
        progress.report(f"{label}: predicting by {_name(features, classifier)}", 0.95)
        tuned, support_for = training.fit(classifier, training.values(surveyed, features))
        parts = [np.empty((0, len(sizes)))]
        for at in range(0, len(unknown), PREDICTED_AT_ONCE):
            homes = table.loc[unknown[at : at + PREDICTED_AT_ONCE]].astype(float)
            parts.append(support_for(training.values(homes, features)))
    confusions = {
        _name(*pairing): pd.DataFrame(sum(confusion(*t) for t in tests), sizes.index, sizes.index)
        for pairing, tests in trials.items()
    }
    answered, support = map(np.concatenate, zip(*trials[features, classifier], strict=True))
    calibrated = calibrate(answered, support, np.bincount(truth[tested]))
    predictions = _predictions(calibrated(np.vstack(parts)), unknown, sizes.index)
    held_out = confusion(answered, calibrated(support)).sum(axis=0)
    return Classification(
        sizes,
        scores,
        confusions,
        chance_auc(truth[tested]),
        _selected(training),
        tuned,
        predictions,
        held_out,
        training.graded.sort_values(["cluster", "auc"], ascending=[True, False]).reset_index(),
        _split_scores(tried if recipe.paper else []),
    )


def _test_splits(truth: np.ndarray, recipe: Recipe) -> list[Split]:
    if recipe.paper:
        splitter = StratifiedShuffleSplit(recipe.repeats, test_size=0.3, random_state=recipe.seed)
    else:
        splitter = RepeatedStratifiedKFold(
            n_splits=FOLDS, n_repeats=recipe.repeats, random_state=recipe.seed
        )
    return list(splitter.split(truth, truth))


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


def _split_scores(trials: list[Trial]) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": _name(*trial.pairing), "repeat": trial.split + 1, "tuned": trial.tuned}
        | {"part": part, **measures(*outcome)}
        for trial in trials
        for part, outcome in trial.outcomes.items()
    )


def _selected(training: TrainingSet) -> pd.DataFrame:
    alone = training.graded["auc"]
    rows = [(way, name, alone[name]) for way in FEATURE_SETS[1:] for name in training.sets[way]]
    return pd.DataFrame(rows, columns=["features", "feature", "auc"])


def _predictions(probabilities: np.ndarray, homes: pd.Index, classes: pd.Index) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product([homes, classes], names=["meter_id", "class"])
    likeliest = np.eye(len(classes), dtype=bool)[probabilities.argmax(axis=1)]
    columns = {"probability": probabilities.ravel(), "predicted": likeliest.ravel()}
    return pd.DataFrame(columns, rows).reset_index()
