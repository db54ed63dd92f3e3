"""Two ways to choose eight features: by grade analysis, and by Boruta."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from geoload.core.lightgbm import lightgbm
from geoload.jobs.households.class_scores import column_auc
from geoload.jobs.households.grade import grade_analysis

CHOSEN = 8
GRADE_CLUSTERS = 4
ROUNDS = 40
TREES = 50
FALSE_ALARM = 0.01
FEWEST_SHADOWS = 20


def feature_auc(table: pd.DataFrame, truth: np.ndarray) -> pd.Series:
    """Return how well each feature alone tells a class from the rest, in either direction."""
    each = np.array([column_auc(table.to_numpy(), truth == c) for c in np.unique(truth)])
    return pd.Series(np.maximum(each, 1 - each).mean(axis=0), table.columns)


def by_grades(table: pd.DataFrame, truth: np.ndarray, restarts: int, seed: int) -> pd.DataFrame:
    """Choose the two features with the best AUC from each of four grade clusters.

    Where a cluster has only one feature, the best of the rest takes the free place.

    Returns
    -------
    DataFrame
        A row per feature, the `chosen` ones first, with its `auc` and its `cluster`.
    """
    ranked = feature_auc(table, truth).sort_values(ascending=False, kind="stable")
    clusters = grade_analysis(table, restarts, seed).clusters("columns", GRADE_CLUSTERS)
    best = ranked.groupby(clusters).head(CHOSEN // GRADE_CLUSTERS).index
    found = pd.DataFrame({"cluster": clusters, "auc": ranked}).loc[
        [*best, *ranked.index.drop(best)]
    ]
    return found.assign(chosen=np.arange(len(found)) < CHOSEN).rename_axis("feature")


def by_boruta(table: pd.DataFrame, truth: np.ndarray, seed: int) -> list[str]:
    """Take Boruta's eight best features. Where it confirms fewer, the nearest misses fill up."""
    return list(boruta(table, truth, seed).index[:CHOSEN])


def boruta(table: pd.DataFrame, truth: np.ndarray, seed: int = 0) -> pd.DataFrame:
    """Test which features matter more to a random forest than shuffled copies of them do.

    The method is that of Kursa and Rudnicki (2010), with the gain of splits as the importance.

    Returns
    -------
    DataFrame
        A row per feature, the best first: its `decision` (confirmed, tentative or rejected), its
        `hits` (rounds in which it beat every copy) and its mean `importance`.
    """
    lots = np.random.default_rng(seed)
    values, n = table.to_numpy(), table.shape[1]
    hits, gains, rounds, verdict = np.zeros((4, n))
    for done in range(1, ROUNDS + 1):
        alive = np.flatnonzero(verdict >= 0)
        # With few copies left, the best of them would be easy to beat by luck.
        copied = np.resize(alive, max(len(alive), FEWEST_SHADOWS))
        shadows = lots.permuted(values[:, copied], axis=0)
        gain = _forest_gains(np.hstack([values[:, alive], shadows]), truth, lots)
        hits[alive] += gain[: len(alive)] > gain[len(alive) :].max()
        gains[alive] += gain[: len(alive)]
        rounds[alive] += 1
        verdict[(verdict == 0) & (binom.sf(hits - 1, done, 0.5) < FALSE_ALARM / n)] = 1
        verdict[(verdict == 0) & (binom.cdf(hits, done, 0.5) < FALSE_ALARM / n)] = -1
        if verdict.all():
            break
    decision = np.array(["rejected", "tentative", "confirmed"])[verdict.astype(int) + 1]
    found = {"decision": decision, "hits": hits.astype(int), "importance": gains / rounds}
    return pd.DataFrame(found, table.columns).iloc[np.lexsort((-gains / rounds, -hits, -verdict))]


def _forest_gains(values: np.ndarray, truth: np.ndarray, lots: np.random.Generator) -> np.ndarray:
    """Grow LightGBM's random forest, which starts far quicker than scikit-learn's."""
    classes = int(truth.max()) + 1
    objective = {"objective": "multiclass", "num_class": classes} if classes > 2 else {}
    parameters = {
        "objective": "binary",
        "boosting": "rf",
        "bagging_fraction": 0.632,
        "bagging_freq": 1,
        "feature_fraction_bynode": values.shape[1] ** -0.5,
        "max_depth": 5,  # Deeper splits mostly reward noise.
        "min_data_in_leaf": 3,
        "max_bin": 31,
        "seed": int(lots.integers(2**31)),
        "num_threads": 1,
        "force_col_wise": True,
        "feature_pre_filter": False,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(values, truth)
    forest = lightgbm.train(parameters | objective, data, TREES, keep_training_booster=True)
    return np.asarray(forest.feature_importance("gain"))
