"""How many types the data has: the most that are distinct, and return on other weeks."""

from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations
from statistics import median_low
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from geoload.cluster.distances import dtw
from geoload.cluster.months import Months
from geoload.cluster.plain_kmeans import plain_kmeans
from geoload.core.threads import tracked

MOST_TYPES = 10
COMPONENTS = 12
STARTS = 8
SHIFT_HOURS = 2

LEAST_PASSED, CLEAR_LEAD = 0.75, 3
"""The share of its rounds that a number of types must pass, and by how many it must clear or miss
that. Real habits merge into each other, so that a single round would pass or fail by its starts."""

LEAST_OVERLAP = 0.6
"""A type returns if this share of the meters that have it in either half have it in both."""

LEAST_DIFFERENCE = 0.05
"""The RMS difference, as a share of the load, below which two weeks are alike to a planner."""

OTHER_SHAPE = 0.33
"""The RMS difference of two standardised weeks that correlate by about 0.95."""

CLEAR_GAP = 5.0
"""Standard deviations between two groups. The halves of one bell curve lie 2.7 apart."""

RARE = 0.2
"""k-means may halve a type many times before it spends a cluster on a smaller part than this."""

UNLIKE = 0.66
"""As `OTHER_SHAPE`, for a correlation of about 0.8. A few meters need that to make a type."""


class Round(NamedTuple):
    """The labels of both halves, how many `types` the first has, and their least `overlap`."""

    first: np.ndarray
    second: np.ndarray
    types: int
    overlap: float
    passed: bool


@dataclass(frozen=True, eq=False)
class Trials:
    """Each half of the weeks, clustered on its own with each number of types.

    Plain k-means on principal components stands in for the method, so that this costs little.
    Groups of the first half are measured on the `second`, whose noise had no say in them.

    References
    ----------
    Hennig (2007), Cluster-wise assessment of cluster stability, *Computational Statistics & Data
    Analysis* 52.

    Wald (1945), Sequential tests of statistical hypotheses, *Annals of Mathematical Statistics* 16.
    """

    sample: Months
    second: np.ndarray
    rounds: dict[int, list[Round]]

    @classmethod
    def of(cls, sample: Months) -> "Trials":
        halves = sample.halves()
        # One thread is quicker on so few points, and sums them in one order.
        with threadpool_limits(1):
            points = [_components(half) for half in halves]
        meters, different = len(points[0]), (len(np.unique(p, axis=0)) for p in points)
        numbers = range(2, min(MOST_TYPES, meters // _few(meters), *different) + 1)
        found = tracked(partial(_rounds, points, halves[1]), numbers, "Counting types")
        whole = [Round(np.zeros(meters, int), np.zeros(meters, int), 1, 1.0, True)]
        return cls(sample, halves[1], dict(enumerate([whole, *found], 1)))

    def table(self) -> pd.DataFrame:
        """Return each `k`'s usual `types` and `overlap`, and the `rounds` that it `passed`."""
        rows = {
            k: (
                median_low(one.types for one in rounds),
                median_low(one.overlap for one in rounds),
                len(rounds),
                sum(one.passed for one in rounds),
            )
            for k, rounds in self.rounds.items()
        }
        columns = ["types", "overlap", "rounds", "passed"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("k")

    def rare_habits(self, k: int) -> np.ndarray:
        """Number the sample's meters by the rare habits that `k` types miss, and the others -1.

        Such a habit is a group of any round that returns, is a small part of its type, and has a
        shape unlike that of every type.
        """
        types = next(one.first for one in self.rounds[k] if one.passed)
        habit = np.full(len(types), -1)
        for first, second, *_ in chain.from_iterable(self.rounds.values()):
            for group in _groups(first):
                host = types == np.bincount(types[group]).argmax()
                if group.sum() > RARE * host.sum() or _overlap(group, second) < LEAST_OVERLAP:
                    continue
                others = _groups(np.where(habit < 0, types, k + habit))
                if habit[group].max() < 0 and all(_unlike(self.second, group, o) for o in others):
                    habit[group] = habit.max() + 1
        of_meter = np.full(len(self.sample.meters), -1)
        of_meter[self.sample.halved] = habit
        return of_meter


def best_number(tried: pd.DataFrame) -> int:
    """Return the least k that has the most types, among those that passed."""
    return int(tried["types"][tried["passed"] > LEAST_PASSED * tried["rounds"]].idxmax())


def _rounds(points: list[np.ndarray], weeks: np.ndarray, k: int) -> list[Round]:
    """Cluster both halves from ever new starts. A round passes if all types return and differ.

    One cluster of a few odd meters is put up with, since k-means may spend one before any other.
    """
    rounds: list[Round] = []
    while abs(sum(one.passed - LEAST_PASSED for one in rounds)) < CLEAR_LEAD:
        first, second = (plain_kmeans(half, k, STARTS, len(rounds)) for half in points)
        groups = _groups(first)
        overlap = min(_overlap(group, second) for group in groups)
        passed = len(groups) >= k - 1 and overlap >= LEAST_OVERLAP
        passed = passed and all(_distinct(weeks, *pair) for pair in combinations(groups, 2))
        rounds.append(Round(first, second, len(groups), overlap, passed))
    return rounds


def _few(meters: int) -> int:
    """Return the size below which a group is no type."""
    return min(max(meters // 10, 2), 5)


def _groups(labels: np.ndarray) -> list[np.ndarray]:
    return [labels == n for n in np.flatnonzero(np.bincount(labels) >= _few(len(labels)))]


def _components(half: np.ndarray) -> np.ndarray:
    values = half.reshape(len(half), -1)
    values = values - values.mean(axis=0)
    if len(values) < values.shape[1]:
        axes = np.linalg.svd(values, full_matrices=False)[2][:COMPONENTS].T
    else:
        axes = np.linalg.eigh(values.T @ values)[1][:, -COMPONENTS:]
    # Rounded, so that meters which differ by rounding alone count as one point.
    return (values @ axes / max(np.abs(half).mean(), 1e-300)).round(4)


def _overlap(group: np.ndarray, labels: np.ndarray) -> float:
    """Return the Jaccard index of `group` with the best of the clusters in `labels`."""
    shared = np.bincount(labels, group)
    return float((shared / (np.bincount(labels) + group.sum() - shared)).max())


def _distinct(weeks: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
    return any(_differ(season[one], season[other]) for season in weeks.swapaxes(0, 1))


def _unlike(weeks: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
    seasons = ((season[one], season[other]) for season in weeks.swapaxes(0, 1))
    return any(
        _differ(*pair) and _rms(*(_standardised(rows.mean(axis=0)) for rows in pair)) >= UNLIKE
        for pair in seasons
    )


def _differ(ones: np.ndarray, others: np.ndarray) -> bool:
    """Tell whether two groups of weeks are two habits, and not two ends of one.

    A habit's peak is a little earlier or higher in some homes. So the groups need other shapes,
    whatever the height and a small shift, or else a clear gap that is not that shift alone.
    """
    a, b = ones.mean(axis=0), others.mean(axis=0)
    # The means of a few meters differ by their noise alone.
    noise = sum(group.var(axis=0, ddof=1).mean() / len(group) for group in (ones, others))
    difference = np.sqrt(max(_rms(a, b) ** 2 - noise, 0))
    if difference <= LEAST_DIFFERENCE * np.abs([a, b]).mean():
        return False
    if _rms(_standardised(a), _standardised(b)) >= OTHER_SHAPE:
        return True
    spread = np.sqrt(((ones @ (a - b)).var() + (others @ (a - b)).var()) / 2)
    return (a - b) @ (a - b) >= CLEAR_GAP * spread and difference >= np.std(a - b) / 3


def _rms(a: np.ndarray, b: np.ndarray) -> float:
    return float(dtw(a, b, SHIFT_HOURS)[0, 0] / len(a) ** 0.5)


def _standardised(week: np.ndarray) -> np.ndarray:
    return (week - week.mean()) / (week.std() or 1)
