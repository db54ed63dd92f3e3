"""Tune and repeat the models under other clusterings, and at other resolutions."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.ensemble.cluster_ensemble import Ensemble
from geoload.jobs.ensemble.community import Community
from geoload.jobs.ensemble.model_search import FEWEST_LEARNT, FEWEST_TESTED, TOTAL, ModelSearch
from geoload.jobs.ensemble.paper_scores import Scored
from geoload.jobs.ensemble.predictors import Lags
from geoload.jobs.ensemble.resolutions import period_means, widths
from geoload.jobs.ensemble.tree_models import candidates

UNCLUSTERED, PERSISTENCE = "K0", "persistence"
COARSE_LAGS = {"day": Lags(7, 2), "week": Lags(1, 2), "month": Lags(1, 2)}


def searches(read: Community, hourly: ModelSearch) -> dict[str, ModelSearch]:
    """Set up the search at each resolution. Days, weeks and months count from a midnight."""
    times, width = pd.DatetimeIndex(read.kw.index), widths(read.kw.index)
    conditions = hourly.conditions.iloc[np.arange(len(times)) // width["hour"]].set_axis(times)
    midnight, found = int(np.argmax(times.hour == 0)), {}
    for name, intervals in width.items():
        if name == "hour":
            found[name] = hourly
            continue
        start = midnight if name in COARSE_LAGS else 0
        known = period_means(conditions, intervals, start)
        if intervals < width["hour"]:
            known["minute"] = pd.DatetimeIndex(known.index).minute
        lags = COARSE_LAGS.get(name) or Lags(width["day"] // intervals, hourly.lags.cycles)
        community = read.averaged(intervals, start)
        found[name] = replace(hourly, community=community, conditions=known, lags=lags)
    return found


def score_conditions(
    search: ModelSearch, conditions: Mapping[str, np.ndarray], runs: int
) -> tuple[dict[str, dict[str, Scored]], list[pd.DataFrame]]:
    """Forecast the total with the labels of each condition. Return the scores and the tuning."""
    scored, tuning = {}, []
    for at, (name, labels) in enumerate(conditions.items()):
        with progress.stage("", at / len(conditions), (at + 1) / len(conditions)):
            ensemble, scored[name] = _run(search, labels, runs, f" under {name}", total=False)
        tuning.append(tuning_of(ensemble, "hour", name))
    return scored, tuning


def score_resolutions(
    by_resolution: Mapping[str, ModelSearch], labels: np.ndarray, runs: int, condition: str
) -> tuple[dict[str, dict[str, Scored]], list[pd.DataFrame], list[Finding]]:
    """Forecast one period ahead. Return the scores, the tuning, and why a resolution is absent."""
    scored, tuning, notes, done = {}, [], [], 0.0
    sizes = {name: len(one.learnt) for name, one in by_resolution.items() if one.is_long_enough}
    for name, search in by_resolution.items():
        if name not in sizes:
            notes.append(_too_short(name, search))
            continue
        share = sizes[name] ** 0.5 / sum(size**0.5 for size in sizes.values())
        with progress.stage("", done, done := done + share):
            ensemble, scored[name] = _run(search, labels, runs, f" per {name}")
        tuning.append(tuning_of(ensemble, name, condition))
    return scored, tuning, notes


def score_total(
    search: ModelSearch, made: Mapping[str, np.ndarray], homes: np.ndarray | slice = slice(None)
) -> dict[str, Scored]:
    """Score forecasts of the total of some `homes`, and persistence beside them."""
    community, tested = search.community, search.tested
    known, actual = (
        kw.loc[:, homes].sum(axis=1).to_numpy() for kw in (community.kw, community.reviewed)
    )
    times = pd.DatetimeIndex(community.kw.index)
    days = (times[tested] - times[community.split]).days.to_numpy()
    forecasts = {**made, PERSISTENCE: known[tested - 1]}
    return {name: Scored.of(kw, actual[tested], days) for name, kw in forecasts.items()}


def tuning_of(ensemble: Ensemble, resolution: str, condition: str) -> pd.DataFrame:
    search, table = ensemble.search, ensemble.tuning
    trials = {m: len(candidates(m, search.trials, search.seed)) for m in ensemble.models}
    conditions = np.where(table["cluster"] == TOTAL, UNCLUSTERED, condition)
    keys = pd.DataFrame({"resolution": resolution, "condition": conditions})
    return keys.join(table).assign(trials=table["model"].map(trials))


def _run(
    search: ModelSearch, labels: np.ndarray, runs: int, case: str, total: bool = True
) -> tuple[Ensemble, dict[str, Scored]]:
    with progress.stage("", 0, 0.7):
        ensemble = Ensemble(search, labels, case, total)
    with progress.stage("", 0.7, 1):
        repeats = ensemble.repeat(ensemble.models, runs)
    return ensemble, score_total(search, ensemble.totals(repeats))


def _too_short(name: str, search: ModelSearch) -> Finding:
    learnt, tested = len(search.learnt), len(search.tested)
    text = (
        f"The readings are too short to forecast a {name} ahead. After the first "
        f"{search.lags.memory}, which serve as lags, they have {count(learnt, name)} to learn from "
        f"and {tested} to test on; {FEWEST_LEARNT} and {FEWEST_TESTED} are needed."
    )
    return Finding("resolution_too_short", text, resolution=name, learnt=learnt, tested=tested)
