"""The paper's four scores over repeated runs, and its tests of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import stats

from geoload.forecast.scores import point_scores
from geoload.jobs.ensemble.significance import group_tests

SCORES = ["mae", "mse", "rmse", "r2"]
TEST_COLUMNS = ["test", "first", "against", "statistic", "p"]


@dataclass(frozen=True, eq=False)
class Scored:
    """A forecast's scores in each of its `runs`, and on each of its `days` over all runs."""

    runs: pd.DataFrame
    days: pd.DataFrame

    @classmethod
    def of(cls, kw: np.ndarray, actual: np.ndarray, days: np.ndarray) -> "Scored":
        """Score a row of `kw` per run. `days` numbers the day of each column."""
        misses = np.atleast_2d(kw) - actual
        errors = {"mae": np.abs(misses).mean(axis=0), "mse": np.square(misses).mean(axis=0)}
        daily = pd.DataFrame(errors).groupby(days).mean()
        r2 = 1 - daily["mse"] / (actual.var() or np.nan)
        runs = pd.DataFrame([point_scores(run, actual) for run in np.atleast_2d(kw)])
        return cls(runs, daily.assign(rmse=daily["mse"] ** 0.5, r2=r2))

    def summary(self) -> dict[str, float]:
        """Return each score's mean and sample SD over the runs."""
        means, sds = self.runs[SCORES].mean(), self.runs[SCORES].std().add_suffix("_sd")
        return {**means, **sds, "runs": len(self.runs), "points": self.runs["points"].iloc[0]}


def compare(scored: Mapping[str, Scored]) -> pd.DataFrame:
    """Give each score an ANOVA and Tukey's test: over the runs as in the paper, and over days."""
    return _both_ways(scored, post_hoc=True).query("test != 't-test'")


def t_tests(scored: Mapping[str, Scored], names: Sequence[str]) -> pd.DataFrame:
    """Test each of `names` against each of the others, in the same two ways."""
    pairs = product(names, [name for name in scored if name not in names])
    tests = [_both_ways({name: scored[name] for name in pair}, False) for pair in pairs]
    return pd.concat(tests).query("test == 't-test'")


def independent_tests(runs: pd.DataFrame, post_hoc: bool) -> pd.DataFrame:
    """Compare columns of independent runs by one-way ANOVA, and by Tukey's or Student's test.

    The tests are NaN where no run differs from another.
    """
    (size, groups), means = runs.shape, runs.mean()
    freedom = groups * (size - 1)
    noise = runs.var().mean() / size if (runs.max() > runs.min()).any() else np.nan
    f = means.var() / noise
    rows: list[tuple] = [("anova", "all", "", f, stats.f.sf(f, groups - 1, freedom))]
    for a, b in combinations(runs.columns, 2):
        lead = means[a] - means[b]
        if post_hoc:
            p = stats.studentized_range.sf(abs(lead) / np.sqrt(noise), groups, freedom)
            rows.append(("tukey", a, b, lead, p))
        else:
            t = lead / np.sqrt(2 * noise)
            rows.append(("t-test", a, b, t, 2 * stats.t.sf(abs(t), freedom)))
    return pd.DataFrame(rows, columns=TEST_COLUMNS)


def _both_ways(scored: Mapping[str, Scored], post_hoc: bool) -> pd.DataFrame:
    tables = []
    for score, (over, tests) in product(
        SCORES, {"runs": independent_tests, "days": group_tests}.items()
    ):
        values = pd.DataFrame({name: getattr(one, over)[score] for name, one in scored.items()})
        tables.append(
            tests(values, post_hoc).set_axis(TEST_COLUMNS, axis=1).assign(score=score, over=over)
        )
    return pd.concat(tables)[["score", "over", *TEST_COLUMNS]]
