"""The search for each group's models, on the training part."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.threads import in_threads, tracked
from geoload.jobs.ensemble.clusters import Sweep
from geoload.jobs.ensemble.community import Community
from geoload.jobs.ensemble.predictors import DAY, GroupLoad, Lags
from geoload.jobs.ensemble.tree_models import Examples, Tuned, families, installed, tune

TOTAL = "all"
FEWEST_LEARNT, FEWEST_TESTED = 12, 4
"""Periods. Ten rolling splits need twelve, which the paper's 23 months just give."""
HOURLY = Lags(DAY, 7)


@dataclass(frozen=True, eq=False)
class ModelSearch:
    """A community, what else its models may know, and the size of the search."""

    community: Community
    parts: pd.DataFrame
    conditions: pd.DataFrame
    trials: int
    splits: int
    seed: int
    lags: Lags = HOURLY

    def loads(self, labels: np.ndarray, reviewed: bool = False) -> dict[str, GroupLoad]:
        kw = self.community.reviewed if reviewed else self.community.kw
        groups = {f"C{k}": kw.loc[:, labels == k] for k in np.unique(labels)} | {TOTAL: kw}
        return {
            name: GroupLoad.of(homes, self.parts, self.conditions, self.lags)
            for name, homes in groups.items()
        }

    def periods(self, start: int = 0, end: int | None = None) -> np.ndarray:
        """Return the positions of the mostly measured periods in a span that have a full past."""
        start = max(start, self.lags.memory)
        return start + np.flatnonzero(self.community.measured[start:end])

    @property
    def learnt(self) -> np.ndarray:
        return self.periods(end=self.community.split)

    @property
    def tested(self) -> np.ndarray:
        return self.periods(self.community.split)

    @property
    def is_long_enough(self) -> bool:
        return len(self.learnt) >= FEWEST_LEARNT and len(self.tested) >= FEWEST_TESTED

    def tune(self, loads: dict[str, GroupLoad], case: str) -> dict[tuple[str, str], Tuned]:
        """Search every model for every load. `case` ends the label of the progress."""
        grids = {model: families(model, self.trials, self.seed) for model in installed()}
        # Models alternate, since CatBoost's fits cannot run side by side.
        turns = sorted(((m, at) for m in grids for at in range(len(grids[m]))), key=lambda t: t[1])

        def tasks() -> Iterator[tuple[str, int, Examples]]:
            for load in loads.values():
                examples = load.examples(self.learnt)
                yield from ((model, at, examples) for model, at in turns)

        def attempt(task: tuple[str, int, Examples]) -> Tuned:
            model, at, examples = task
            return tune(model, grids[model][at], examples, self.splits, self.seed)

        best: dict[tuple[str, str], Tuned] = {}
        steps = [(name, model, at) for name in loads for model, at in turns]
        labels = [f"Tuning {m} for {n}{case}, {at + 1} of {len(grids[m])}" for n, m, at in steps]
        results = progress.staged(in_threads(attempt, tasks()), labels)
        for (name, model, _), tuned in zip(steps, results, strict=True):
            best[name, model] = min(best.get((name, model), tuned), tuned, key=lambda t: t.mae)
        return best


def validate_shortlist(search: ModelSearch, sweep: Sweep) -> pd.Series:
    """Return the validation MAE of the total under each shortlisted setting, with LightGBM."""

    (quick,) = families("lightgbm", 1, search.seed)

    def error(row: int) -> float:
        loads = search.loads(sweep.labels[row])
        examples = [loads[name].examples(search.learnt) for name in loads if name != TOTAL]
        tuned = [tune("lightgbm", quick, one, search.splits, search.seed) for one in examples]
        return np.abs(np.sum([one.misses for one in tuned], axis=0)).mean()

    rows = sweep.table.query("shortlisted").index.tolist()
    return pd.Series([*tracked(error, rows, "Choosing the clusters")], rows)
