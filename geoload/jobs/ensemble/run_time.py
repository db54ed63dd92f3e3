"""How long a run will take, from the size of its data and of its search."""

import math
from collections.abc import Mapping

from geoload.core import progress
from geoload.jobs.ensemble.clusters import SHORTLIST
from geoload.jobs.ensemble.model_search import ModelSearch
from geoload.jobs.ensemble.tree_models import BOOSTERS, Parameters, families, installed

CORES, CLUSTERS, SHARED_FEATURES = 2, 3, 11
STOPS_AT = 15
"""Boosting stops early at about this many rounds, divided by its learning rate."""


def announce(hourly: ModelSearch, by_resolution: Mapping[str, ModelSearch], runs: int) -> None:
    """Say so if the run takes over ten minutes, and what would shorten it."""
    minutes = seconds(hourly, by_resolution, hourly.trials, runs) / 60 / CORES
    if minutes > progress.LONG_MINUTES:
        least = seconds(hourly, by_resolution, 1, runs) / 60 / CORES
        remedy = f"With --trials 1 it takes about {math.ceil(least):,} min. " * (hourly.trials > 1)
        progress.expect(minutes, f"{remedy}Fewer --splits, --runs or homes shorten it.")


def seconds(
    hourly: ModelSearch, by_resolution: Mapping[str, ModelSearch], trials: int, runs: int
) -> float:
    """Estimate the processor time of all fits. `by_resolution` is empty outside the preset."""
    if not by_resolution:
        return _search_seconds(hourly, 1, trials, runs)
    return sum(
        _search_seconds(search, SHORTLIST if search is hourly else 1, trials, runs)
        for search in by_resolution.values()
        if search.is_long_enough
    )


def _search_seconds(search: ModelSearch, clusterings: int, trials: int, runs: int) -> float:
    """Count the total and each cluster. Clusters share the homes' features out among them."""
    rows, splits = len(search.learnt), search.splits
    shared, own = SHARED_FEATURES + search.conditions.shape[1], int(search.parts.nunique().sum())
    features = (1 + clusterings * CLUSTERS) * shared + (1 + clusterings) * own
    spent = 0.0
    for model in installed():
        settings = [family[-1] for family in families(model, trials, search.seed)]
        tuning = sum(_microseconds(model, one, rows / 2) for one in settings)
        final = sum(_microseconds(model, one, rows) for one in settings) / len(settings)
        spent += splits * tuning + runs * final
    return features * spent / 1e6


def _microseconds(model: str, parameters: Parameters, rows: float) -> float:
    """Return one fit's time per feature, as timed on 100 to 5,000 rows of 37 to 554 features."""
    trees: int = parameters.get("n_estimators", 1)
    depth = int(parameters.get("max_depth") or 0)
    if model not in BOOSTERS:
        levels = min(1.2 * math.log2(rows), depth or rows)
        return trees * parameters.get("max_features", 1) * 0.03 * rows * levels
    rounds = min(trees, STOPS_AT / parameters.get("learning_rate", 0.1))
    if model == "lightgbm":
        return rounds * 0.045 * parameters.get("num_leaves", 31) * rows**0.5
    depth = depth or parameters.get("depth", 6)
    bins = min(rows, int(parameters.get("border_count") or parameters.get("max_bin", 255)))
    return rounds * (5 + 0.007 * 2**depth * bins + 0.0013 * rows * depth)
