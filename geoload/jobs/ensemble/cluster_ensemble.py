"""Choose the clusters and their models on the training part, then forecast with them."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from geoload.core.threads import tracked
from geoload.forecast.scores import point_scores
from geoload.jobs.ensemble.clusters import Sweep
from geoload.jobs.ensemble.community import Community
from geoload.jobs.ensemble.predictors import DAY, MEMORY, GroupLoad
from geoload.jobs.ensemble.significance import diebold_mariano, group_tests
from geoload.jobs.ensemble.tree_models import Tuned, importance, installed, tune

TOTAL, CLUSTERED = "all", "clustered-"


@dataclass(frozen=True, eq=False)
class ModelSearch:
    """A community, what else its models may know, and the size of the search."""

    community: Community
    parts: pd.DataFrame
    conditions: pd.DataFrame
    trials: int
    splits: int
    seed: int

    def loads(self, labels: np.ndarray, reviewed: bool = False) -> dict[str, GroupLoad]:
        hourly = self.community.reviewed if reviewed else self.community.hourly
        groups = {f"C{k}": hourly.loc[:, labels == k] for k in np.unique(labels)} | {TOTAL: hourly}
        return {name: GroupLoad.of(kw, self.parts, self.conditions) for name, kw in groups.items()}

    def hours(self, start: int = MEMORY, end: int | None = None) -> np.ndarray:
        """Return the positions of the mostly measured hours in a span."""
        return start + np.flatnonzero(self.community.measured[start:end])

    def tune(self, model: str, load: GroupLoad, trials: int) -> Tuned:
        examples = load.examples(self.hours(end=self.community.split))
        return tune(model, examples, trials, self.splits, self.seed)


def validate_shortlist(search: ModelSearch, sweep: Sweep) -> pd.Series:
    """Return the validation MAE of the total under each shortlisted setting, with LightGBM."""

    def error(row: int) -> float:
        loads = search.loads(sweep.labels[row])
        misses = [search.tune("lightgbm", loads[name], 1).misses for name in loads if name != TOTAL]
        return np.abs(np.sum(misses, axis=0)).mean()

    rows = sweep.table.query("shortlisted").index.tolist()
    return pd.Series([*tracked(error, rows, "Choosing the clusters")], rows)


class Ensemble:
    """Every model, tuned for each cluster and for the total. `best` names each cluster's own."""

    def __init__(self, search: ModelSearch, labels: np.ndarray) -> None:
        self.search, self.loads, self.models = search, search.loads(labels), installed()
        self.reviewed = search.loads(labels, reviewed=True)
        pairs = [*product(self.loads, self.models)]
        tuned = tracked(self._tune, pairs, "Tuning the models")
        self.tuned = dict(zip(pairs, tuned, strict=True))
        self.tuning = pd.DataFrame(
            [(*key, t.mae, str(t.parameters)) for key, t in self.tuned.items()],
            columns=["cluster", "model", "validation_mae", "parameters"],
        )
        errors = self.tuning.pivot(index="cluster", columns="model", values="validation_mae")
        self._errors = errors.drop(TOTAL)
        self.best: dict[str, str] = self._errors.idxmin(axis=1).to_dict()

    def backtest(self) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
        """Forecast a day from every test hour. Also return the importance of the features."""
        split, total = self.search.community.split, self.loads[TOTAL]
        origins, made, shares = np.arange(split, len(total.kw)), {}, []

        def test(pair: tuple[str, str]) -> tuple[str, str, Any, np.ndarray]:
            fitted = self._fit(*pair, split)
            return *pair, fitted, self.loads[pair[0]].iterate(fitted.predict, origins)

        for name, model, fitted, kw in tracked(test, self.tuned, "Testing on the last part"):
            load, made[name, model] = self.loads[name], kw
            if self.best.get(name) == model:
                names = load.features(load.before(origins[:1]), origins[:1]).columns
                table = {"cluster": name, "feature": names, "importance": importance(fitted)}
                shares.append(pd.DataFrame(table))
        forecasts = {"ensemble": np.sum([made[pair] for pair in self.best.items()], axis=0)}
        for model in self.models:
            forecasts[model] = made[TOTAL, model]
            forecasts[CLUSTERED + model] = np.sum([made[c, model] for c in self.best], axis=0)
        return forecasts, pd.concat(shares, ignore_index=True)

    def next_day(self) -> pd.DataFrame:
        """Refit on all hours, and forecast the 24 after them."""
        end, kw = len(self.reviewed[TOTAL].kw), {}
        for name, model in self.best.items():
            load = self.reviewed[name]
            fitted = self.tuned[name, model].fit(
                load.examples(self.search.hours()), self.search.seed
            )
            kw[f"{name}_kw"] = load.iterate(fitted.predict, np.array([end]))[0]
        table = pd.DataFrame(kw, self.search.conditions.index[end:].rename("timestamp"))
        table.insert(0, "kw", table.sum(axis=1))
        return table.reset_index()

    def pairings(self, runs: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Score the next hour, seed by seed, for each way to deal the two best models out.

        Also return each way's absolute error by day, as a mean over the seeds.
        """
        split, two = self.search.community.split, list(self._errors.sum().nsmallest(2).index)
        hours, rows, daily = self.search.hours(split), [], []
        actual = self.reviewed[TOTAL].kw[hours]

        def next_hours(run: int) -> dict[tuple[str, str], np.ndarray]:
            return {
                (c, m): self.loads[c].iterate(self._fit(c, m, split, run).predict, hours, 1)[:, 0]
                for c, m in product(self.loads, two)
            }

        for run, made in enumerate(tracked(next_hours, range(runs), "Repeating the pairings")):
            totals = {
                "+".join(dealt): np.sum([made[p] for p in zip(self.best, dealt, strict=True)], 0)
                for dealt in product(two, repeat=len(self.best))
            } | {model: made[TOTAL, model] for model in two}
            rows += [{"model": m, "run": run} | point_scores(totals[m], actual) for m in totals]
            errors = pd.DataFrame(totals).sub(actual, axis=0).abs()
            daily.append(errors.groupby((hours - split) // DAY).mean())
        return pd.DataFrame(rows), pd.concat(daily).groupby(level=0).mean()

    def describe_clusters(self, homes: pd.DataFrame) -> pd.DataFrame:
        kw = pd.DataFrame({name: self.reviewed[name].kw for name in self.best})
        table = homes.groupby("cluster")["mean_kw"].agg(homes="size", median_home_kw="median")
        table = table.assign(mean_kw=kw.mean(), sd_kw=kw.std(), peak_kw=kw.max())
        return table.assign(model=pd.Series(self.best)).reset_index()

    def _tune(self, pair: tuple[str, str]) -> Tuned:
        return self.search.tune(pair[1], self.loads[pair[0]], self.search.trials)

    def _fit(self, name: str, model: str, end: int, run: int = 0) -> Any:
        examples = self.loads[name].examples(self.search.hours(end=end))
        return self.tuned[name, model].fit(examples, self.search.seed + run)


def score_backtest(
    community: Community, forecasts: dict[str, np.ndarray]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the scores, the tests, and the forecasts beside the actual load.

    Persistence repeats the last hour at horizon 1 and the last day at horizon 24.
    """
    total, split = community.hourly.sum(axis=1).to_numpy(), community.split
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
        table.insert(0, "timestamp", community.hourly.index[hours[::horizon].ravel()])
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
