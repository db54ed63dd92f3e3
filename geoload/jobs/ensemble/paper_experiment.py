"""The paper's experiment: every model under each clustering condition, and at each resolution."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.findings import Finding
from geoload.jobs.ensemble.cluster_ensemble import CLUSTERED, Ensemble, Forecasts
from geoload.jobs.ensemble.clusters import Sweep, size_spread
from geoload.jobs.ensemble.model_search import TOTAL, ModelSearch
from geoload.jobs.ensemble.paper_runs import (
    PERSISTENCE,
    UNCLUSTERED,
    score_conditions,
    score_resolutions,
    score_total,
    tuning_of,
)
from geoload.jobs.ensemble.paper_scores import Scored, compare, t_tests
from geoload.jobs.ensemble.predictors import DAY

SHOWN_K, SHOWN_PAIRINGS = (2, 3), 4
ERRORS = ["mae", "mse", "rmse"]


@dataclass(frozen=True, eq=False)
class Experiment:
    """The paper's tables and what its figures show.

    `chosen` is the ensemble's condition, and `twins` have the clusters of another condition.
    """

    load_spread: pd.DataFrame
    cluster_sizes: pd.DataFrame
    condition_tuning: pd.DataFrame
    condition_scores: pd.DataFrame
    condition_tests: pd.DataFrame
    ensemble_scores: pd.DataFrame
    day_profile: pd.DataFrame
    one_cluster: pd.DataFrame
    resolution_scores: pd.DataFrame
    mean_kw: dict[str, pd.Series]
    sweep: Sweep
    chosen: str
    notes: tuple[Finding, ...]
    twins: dict[str, str]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: one for name, one in vars(self).items() if isinstance(one, pd.DataFrame)}


def run_experiment(
    ensemble: Ensemble,
    repeats: Forecasts,
    days: Forecasts,
    sweep: Sweep,
    chosen: int,
    by_resolution: Mapping[str, ModelSearch],
) -> Experiment:
    """Go on from the hourly `ensemble`, its `repeats` by seed and its forecasts of whole `days`."""
    search, runs = ensemble.search, len(repeats[TOTAL, ensemble.models[0]])
    shortlist = sweep.table.query("shortlisted")
    names = "K" + shortlist["k"].astype(str) + " " + shortlist["resolution"]
    first: dict[bytes, str] = {}
    same_as = {
        names[row]: first.setdefault(sweep.labels[row].tobytes(), names[row])
        for row in [chosen, *names.index]
    }
    with progress.stage("Comparing the conditions", 0, 0.5):
        rows = [row for row in names.index.drop(chosen) if names[row] in first.values()]
        others = {names[row]: sweep.labels[row] for row in rows}
        hourly, tuning = score_conditions(search, others, runs)
    with progress.stage("Comparing the resolutions", 0.5, 0.98):
        rest = {name: one for name, one in by_resolution.items() if one is not search}
        scored, tuned, notes = score_resolutions(rest, ensemble.labels, runs, names[chosen])
    own = hourly[names[chosen]] = scored["hour"] = score_total(search, ensemble.totals(repeats))
    tuning = [tuning_of(ensemble, "hour", names[chosen]), *tuning, *tuned]
    progress.report("Testing the differences", 0.98)
    plain = {model: own[model] for model in ensemble.models}
    cells = {UNCLUSTERED: plain} | {
        name: {model: hourly[same_as[name]][CLUSTERED + model] for model in plain} for name in names
    }
    paired = score_total(search, ensemble.paired(repeats))
    naive = {PERSISTENCE: paired.pop(PERSISTENCE)}
    leading = sorted(paired, key=lambda name: paired[name].runs["mae"].mean())[:SHOWN_PAIRINGS]
    finalists = {name: paired[name] for name in leading} | plain
    spanned = {name: one.community.reviewed for name, one in by_resolution.items()}
    spanned = {name: kw for name, kw in spanned.items() if len(kw)}
    return Experiment(
        load_spread=_spread(spanned),
        cluster_sizes=_sizes(sweep),
        condition_tuning=pd.concat(tuning, ignore_index=True),
        condition_scores=summaries({name: cells[name] | naive for name in cells}, "condition"),
        condition_tests=_tests(cells, finalists, leading),
        ensemble_scores=summaries({names[chosen]: finalists | naive}, "condition"),
        day_profile=_day_profile(ensemble, days, leading),
        one_cluster=_one_cluster(ensemble, repeats, own),
        resolution_scores=summaries(
            {r: scored[r] for r in by_resolution if r in scored}, "resolution"
        ),
        mean_kw={name: kw.mean(axis=1) for name, kw in spanned.items()},
        sweep=sweep,
        chosen=names[chosen],
        notes=tuple(notes),
        twins={name: twin for name, twin in same_as.items() if name != twin},
    )


def summaries(scored: Mapping[str, Mapping[str, Scored]], by: str) -> pd.DataFrame:
    return pd.DataFrame(
        {by: key, "model": model} | one.summary()
        for key in scored
        for model, one in scored[key].items()
    )


def _tests(
    cells: Mapping[str, Mapping[str, Scored]], finalists: Mapping[str, Scored], leading: list[str]
) -> pd.DataFrame:
    """Test along the columns and the rows of Tables 4 to 8, and the pairings of Figure 8."""
    tests = {("models", name): compare(cells[name]) for name in cells}
    for model in cells[UNCLUSTERED]:
        tests["conditions", model] = compare({name: cells[name][model] for name in cells})
    tests["pairings", ""] = t_tests(finalists, leading)
    return pd.concat(tests, names=["among", "under"]).reset_index([0, 1]).reset_index(drop=True)


def _one_cluster(
    ensemble: Ensemble, repeats: Forecasts, whole: Mapping[str, Scored]
) -> pd.DataFrame:
    """Set what clusters save on the total beside what the mean cluster's own error suggests."""
    clusters = [
        score_total(
            ensemble.search, {m: repeats[f"C{k}", m] for m in ensemble.models}, ensemble.labels == k
        )
        for k in np.unique(ensemble.labels)
    ]
    rows = []
    for model in clusters[0]:
        plain = whole[model].runs[ERRORS].mean().replace(0, np.nan)
        total = whole.get(CLUSTERED + model, whole[model]).runs[ERRORS].mean()
        one = pd.concat([cluster[model].runs[ERRORS] for cluster in clusters]).mean()
        maes = {"mae": plain["mae"], "clustered_mae": total["mae"], "cluster_mae": one["mae"]}
        saved, seeming = (
            (1 - total / plain).add_suffix("_saved"),
            (1 - one / plain).add_suffix("_seeming"),
        )
        rows.append({"model": model, **maes, **saved, **seeming})
    return pd.DataFrame(rows)


def _day_profile(ensemble: Ensemble, days: Forecasts, pairings: list[str]) -> pd.DataFrame:
    """Take the test's last day from midnight, among those with the most measured hours."""
    community = ensemble.search.community
    times, split = pd.DatetimeIndex(community.kw.index), community.split
    starts = split + np.flatnonzero(times[split : len(times) - DAY + 1].hour == 0)
    start = max(starts, key=lambda at: (community.measured[at : at + DAY].sum(), at))
    day, made = slice(start, start + DAY), {key: kw[start - split] for key, kw in days.items()}
    curves = {
        "actual": community.reviewed.sum(axis=1).where(community.measured).to_numpy()[day],
        **ensemble.paired(made, pairings),
        **{model: made[TOTAL, model] for model in ensemble.two_best},
        PERSISTENCE: community.kw.sum(axis=1).to_numpy()[start - DAY : start],
    }
    table = pd.DataFrame(curves, times[day].rename("timestamp"))
    return table.reset_index().melt("timestamp", var_name="model", value_name="kw")


def _spread(spanned: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = [
        (name, kw.to_numpy().mean(), *np.percentile(kw, [5, 25, 50, 75, 95]))
        for name, kw in spanned.items()
    ]
    columns = ["resolution", "mean_kw", "q05_kw", "q25_kw", "q50_kw", "q75_kw", "q95_kw"]
    return pd.DataFrame(rows, columns=columns)


def _sizes(sweep: Sweep) -> pd.DataFrame:
    tables = []
    for (resolution, k), sizes in zip(
        sweep.table[["resolution", "k"]].to_numpy(), sweep.sizes, strict=True
    ):
        if k in SHOWN_K:
            sd, cv = size_spread(sizes)
            keys = {"resolution": resolution, "k": k, "cluster": [f"C{c}" for c in range(k)]}
            runs = {f"run_{run}": homes for run, homes in enumerate(sizes, 1)}
            spread = {"size_mean": sizes.mean(axis=0), "size_sd": sd, "size_cv": cv}
            tables.append(pd.DataFrame(keys | runs | spread))
    return pd.concat(tables, ignore_index=True)
