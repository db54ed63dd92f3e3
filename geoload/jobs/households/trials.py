"""Train each pairing of features and classifier on some homes, and try it on the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.threads import in_threads, tracked
from geoload.jobs.households.classifiers import CLASSIFIERS, Probabilities, Split, tune
from geoload.jobs.households.feature_selection import by_boruta, by_grades

FEATURE_SETS = ("all", "grade", "boruta")


@dataclass(frozen=True)
class Recipe:
    """How to learn: the paper's way or not, `repeats` of the scoring, and grade `restarts`."""

    paper: bool = False
    repeats: int = 3
    restarts: int = 100
    seed: int = 0


class Trial(NamedTuple):
    """A pairing of features and classifier, on one split of the homes.

    `outcomes` has the true classes and the probabilities of the "test" homes and, in the paper's
    recipe, of the "training" and "validation" homes.
    """

    split: int
    pairing: tuple[str, str]
    tuned: str
    outcomes: dict[str, tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that is learnt before a classifier is: gap filling, scaling and the feature sets."""

    truth: np.ndarray
    splits: list[Split]
    scaler: Any
    sets: dict[str, list[str]]
    graded: pd.DataFrame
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
        graded = by_grades(filled, truth[homes], recipe.restarts, seed)
        sets = {
            "all": list(seen.columns),
            "grade": list(graded.index[graded["chosen"]]),
            "boruta": by_boruta(filled, truth[homes], seed),
        }
        return cls(truth, splits, scaler.fit(seen.to_numpy()), sets, graded, recipe)

    def values(self, table: pd.DataFrame, features: str) -> np.ndarray:
        columns = pd.Index(self.sets["all"])
        scaled = self.scaler.transform(table[columns].to_numpy())
        return np.asarray(scaled[:, columns.get_indexer(pd.Index(self.sets[features]))])

    def fit(self, classifier: str, values: np.ndarray) -> tuple[str, Probabilities]:
        """Tune a classifier on the `values` of this set's homes."""
        recipe = self.recipe
        return tune(classifier, values, self.truth, self.splits, recipe.paper, recipe.seed)


def try_pairings(
    table: pd.DataFrame, truth: np.ndarray, splits: list[Split], recipe: Recipe, label: str
) -> list[Trial]:
    """Try every pairing on every split. The progress, under `label`, names each."""

    def prepare(split: Split) -> TrainingSet:
        return TrainingSet.of(table.iloc[split[0]], truth[split[0]], recipe)

    with progress.stage(label, 0, 0.25):
        trainings = [*tracked(prepare, splits, f"{label}: choosing features")]
    steps = [*product(range(len(splits)), FEATURE_SETS, CLASSIFIERS)]

    def tasks() -> Iterator[tuple[int, str, str, np.ndarray]]:
        # The workers get arrays, since pandas's tables are not safe to share among threads.
        for at, features in product(range(len(splits)), FEATURE_SETS):
            values = trainings[at].values(table, features)
            yield from ((at, features, classifier, values) for classifier in CLASSIFIERS)

    def attempt(task: tuple[int, str, str, np.ndarray]) -> Trial:
        at, features, classifier, values = task
        (train, test), training = splits[at], trainings[at]
        tuned, probabilities = training.fit(classifier, values[train])
        fitted, checked = training.splits[0]
        parts = {"training": train[fitted], "validation": train[checked]} if recipe.paper else {}
        outcomes = {
            part: (truth[homes], probabilities(values[homes]))
            for part, homes in (parts | {"test": test}).items()
        }
        return Trial(at, (features, classifier), tuned, outcomes)

    labels = [
        f"{label}: {classifier} on {features} features, test {at + 1} of {len(splits)}"
        for at, features, classifier in steps
    ]
    with progress.stage("", 0.25, 1):
        return [*progress.staged(in_threads(attempt, tasks()), labels)]
