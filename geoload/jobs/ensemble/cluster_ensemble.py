"""Give each cluster its best model, forecast with them, and score the total."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from geoload.core.threads import tracked
from geoload.forecast.scores import point_scores
from geoload.jobs.ensemble.community import Community
from geoload.jobs.ensemble.model_search import TOTAL, ModelSearch
from geoload.jobs.ensemble.predictors import DAY, GroupLoad
from geoload.jobs.ensemble.significance import diebold_mariano, group_tests
from geoload.jobs.ensemble.tree_models import importance, installed

CLUSTERED = "clustered-"

Forecasts = dict[tuple[str, str], np.ndarray]
"""By group of homes and model."""


class Ensemble:
    """Every model, tuned for each cluster and for the `total`. `best` names each cluster's own."""

    def __init__(
        self, search: ModelSearch, labels: np.ndarray, case: str = "", total: bool = True
    ) -> None:
        self.search, self.labels, self.models, self._case = search, labels, installed(), case
        self.loads = {
            name: kw for name, kw in search.loads(labels).items() if total or name != TOTAL
        }
        self.tuned = search.tune(self.loads, case)
        self.tuning = pd.DataFrame(
            [(*key, t.mae, str(t.parameters)) for key, t in self.tuned.items()],
            columns=["cluster", "model", "validation_mae", "parameters"],
        )
        errors = self.tuning.pivot(index="cluster", columns="model", values="validation_mae")
        self._errors = errors.drop(TOTAL, errors="ignore")
        self.best: dict[str, str] = self._errors.idxmin(axis=1).to_dict()

    @cached_property
    def reviewed(self) -> dict[str, GroupLoad]:
        return self.search.loads(self.labels, reviewed=True)

    @property
    def two_best(self) -> list[str]:
        return list(self._errors.sum().nsmallest(2).index)

    def backtest(self) -> tuple[Forecasts, pd.DataFrame]:
        """Forecast a day from every test hour. Also return the importance of the features."""
        split, total = self.search.community.split, self.loads[TOTAL]
        origins, made, shares = np.arange(split, len(total.kw)), {}, []

        def test(pair: tuple[str, str]) -> tuple[str, str, Any, np.ndarray]:
            fitted = self._fit(*pair)
            return *pair, fitted, self.loads[pair[0]].iterate(fitted.predict, origins)

        for name, model, fitted, kw in tracked(test, self.tuned, "Testing on the last part"):
            load, made[name, model] = self.loads[name], kw
            if self.best.get(name) == model:
                names = load.features(load.before(origins[:1]), origins[:1]).columns
                table = {"cluster": name, "feature": names, "importance": importance(fitted)}
                shares.append(pd.DataFrame(table))
        return made, pd.concat(shares, ignore_index=True)

    def repeat(self, models: Sequence[str], runs: int) -> Forecasts:
        """Forecast each measured period of the test one step ahead, with a row per seed."""

        def ahead(task: tuple[str, str, int]) -> np.ndarray:
            return self.loads[task[0]].one_ahead(self._fit(*task).predict, self.search.tested)

        tasks = [*product(self.loads, models, range(runs))]
        kw = np.array([*tracked(ahead, tasks, f"Repeating the fits{self._case}")])
        pairs = product(self.loads, models)
        return dict(zip(pairs, kw.reshape(-1, runs, kw.shape[1]), strict=True))

    def totals(self, made: Forecasts) -> dict[str, np.ndarray]:
        """Add up the ensemble, and each model without clusters and with them."""
        totals = {"ensemble": np.sum([made[pair] for pair in self.best.items()], axis=0)}
        for model in self.models:
            if TOTAL in self.loads:
                totals[model] = made[TOTAL, model]
            totals[CLUSTERED + model] = np.sum([made[c, model] for c in self.best], axis=0)
        return totals

    def paired(self, made: Forecasts, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """Add up each way to deal the two best models out to the clusters, or the named ways."""
        ways = names or map("+".join, product(self.two_best, repeat=len(self.best)))
        return {
            way: np.sum([made[pair] for pair in zip(self.best, way.split("+"), strict=True)], 0)
            for way in ways
        }

    def next_day(self) -> pd.DataFrame:
        """Refit on all hours, and forecast the 24 after them."""
        end, kw = len(self.reviewed[TOTAL].kw), {}
        for name, model in self.best.items():
            load = self.reviewed[name]
            fitted = self.tuned[name, model].fit(
                load.examples(self.search.periods()), self.search.seed
            )
            kw[f"{name}_kw"] = load.iterate(fitted.predict, np.array([end]))[0]
        table = pd.DataFrame(kw, self.search.conditions.index[end:].rename("timestamp"))
        table.insert(0, "kw", table.sum(axis=1))
        return table.reset_index()

    def pairings(self, repeats: Forecasts) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Score the next hour, seed by seed, for each pairing and its models without clusters.

        Also return each one's absolute error by day, as a mean over the seeds.
        """
        hours = self.search.tested
        actual = self.reviewed[TOTAL].kw[hours]
        totals = self.paired(repeats) | {model: repeats[TOTAL, model] for model in self.two_best}
        rows = [
            {"model": name, "run": run} | point_scores(kw[run], actual)
            for run in range(len(totals[self.two_best[0]]))
            for name, kw in totals.items()
        ]
        errors = pd.DataFrame(
            {name: np.abs(kw - actual).mean(axis=0) for name, kw in totals.items()}
        )
        return pd.DataFrame(rows), errors.groupby(
            (hours - self.search.community.split) // DAY
        ).mean()

    def describe_clusters(self, homes: pd.DataFrame) -> pd.DataFrame:
        kw = pd.DataFrame({name: self.reviewed[name].kw for name in self.best})
        table = homes.groupby("cluster")["mean_kw"].agg(homes="size", median_home_kw="median")
        table = table.assign(mean_kw=kw.mean(), sd_kw=kw.std(), peak_kw=kw.max())
        return table.assign(model=pd.Series(self.best)).reset_index()

    def _fit(self, name: str, model: str, run: int = 0) -> Any:
        examples = self.loads[name].examples(self.search.learnt)
        return self.tuned[name, model].fit(examples, self.search.seed + run)


def score_backtest(
    community: Community, forecasts: dict[str, np.ndarray]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the scores, the tests, and the forecasts beside the actual load.

    Persistence repeats the last hour at horizon 1 and the last day at horizon 24.
    """
    total, split = community.kw.sum(axis=1).to_numpy(), community.split
    known = np.r_[community.reviewed.sum(axis=1).where(community.measured), np.full(DAY, np.nan)]
    scores, tests, shown = [], [], []
    for horizon in (1, DAY):
        hours = np.arange(split, len(total) - horizon + 1)[:, None] + np.arange(horizon)
        actual = known[hours]
        made = {name: kw[: len(hours), :horizon] for name, kw in forecasts.items()}
        made["persistence"] = total[hours - horizon]
        scores += [{"model": m, "horizon": horizon} | point_scores(made[m], actual) for m in made]
        losses = {m: pd.DataFrame(np.abs(kw - actual)).mean(axis=1) for m, kw in made.items()}
        tests.append(_tests(pd.DataFrame(losses).dropna(), horizon).assign(horizon=horizon))
        drawn = {"actual": actual} | {name: made[name] for name in ("ensemble", "persistence")}
        table = pd.DataFrame({f"{name}_kw": kw[::horizon].ravel() for name, kw in drawn.items()})
        table.insert(0, "timestamp", community.kw.index[hours[::horizon].ravel()])
        shown.append(table.assign(horizon=horizon))
    tested, beside = pd.concat(tests, ignore_index=True), pd.concat(shown, ignore_index=True)
    return pd.DataFrame(scores), tested, beside


def _tests(losses: pd.DataFrame, horizon: int) -> pd.DataFrame:
    plain = [name for name in losses if not name.startswith(CLUSTERED)]
    pairs = [("ensemble", name) for name in plain[1:]]
    pairs += [(CLUSTERED + name, name) for name in plain if CLUSTERED + name in losses]
    hourly = {name: losses[name].to_numpy() for name in losses}
    rows = [
        ("diebold-mariano", a, b, *diebold_mariano(hourly[a], hourly[b], horizon)) for a, b in pairs
    ]
    # Forecasts that overlap would put the same hours into two days.
    apart = losses.loc[losses.index % horizon == 0, plain]
    daily = group_tests(apart.groupby(apart.index // DAY).mean())
    return pd.concat([pd.DataFrame(rows, columns=daily.columns), daily])
