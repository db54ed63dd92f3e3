"""How many types the data has: the most that are distinct, and return on other weeks."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from geoload.cluster.distances import dtw
from geoload.cluster.months import Months
from geoload.cluster.plain_kmeans import plain_kmeans
from geoload.core import progress
from geoload.core.threads import in_threads

MOST_TYPES = 10
COMPONENTS = 12
STARTS = 4
SHIFT_HOURS = 2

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


@dataclass(frozen=True, eq=False)
class Trials:
    """Each half of the weeks, clustered on its own with each number of types.

    Plain k-means on principal components stands in for the method, so that this costs little.
    `labels` has both halves' by `k`. Groups of the first half are measured on the `second`, whose
    noise had no say in them. A group under `few` meters is no type.

    References
    ----------
    Hennig (2007), Cluster-wise assessment of cluster stability, *Computational Statistics & Data
    Analysis* 52.
    """

    sample: Months
    second: np.ndarray
    few: int
    labels: dict[int, list[np.ndarray]]

    @classmethod
    def of(cls, sample: Months) -> "Trials":
        halves = sample.halves()
        few = int(np.clip(len(halves[0]) // 10, 2, 5))
        # One thread is quicker on so few points, and sums them in one order.
        with threadpool_limits(1):
            points = [_components(half) for half in halves]
            different = (len(np.unique(p, axis=0)) for p in points)
            most = min(MOST_TYPES, len(points[0]) // few, *different)
            numbers = range(2, most + 1)
            found = in_threads(lambda k: [plain_kmeans(p, k, STARTS) for p in points], numbers)
            labels = dict(zip(progress.track(numbers, "Counting types"), found, strict=True))
        return cls(sample, halves[1], few, labels)

    def table(self) -> pd.DataFrame:
        """Return how each `k` fared.

        That is how many of the `types` have more than a few meters, the least `overlap` of such a
        type between the halves, and whether all of them are `distinct`.
        """
        rows = {1: (1, 1.0, True)}
        for k, (first, second) in self.labels.items():
            groups = self._groups(first)
            overlap = min(_overlap(group, second) for group in groups)
            pairs = combinations(groups, 2)
            rows[k] = len(groups), overlap, all(_distinct(self.second, *pair) for pair in pairs)
        table = pd.DataFrame.from_dict(rows, "index", columns=["types", "overlap", "distinct"])
        return table.rename_axis("k")

    def rare_habits(self, k: int) -> np.ndarray:
        """Number the sample's meters by the rare habits that `k` types miss, and the others -1.

        Such a habit is a group of any trial that returns, is a small part of its type, and has a
        shape unlike that of every type.
        """
        types = self.labels[k][0] if k > 1 else np.zeros(len(self.second), int)
        habit = np.full(len(types), -1)
        for first, second in self.labels.values():
            for group in self._groups(first):
                host = types == np.bincount(types[group]).argmax()
                if group.sum() > RARE * host.sum() or _overlap(group, second) < LEAST_OVERLAP:
                    continue
                others = self._groups(np.where(habit < 0, types, k + habit))
                if habit[group].max() < 0 and all(_unlike(self.second, group, o) for o in others):
                    habit[group] = habit.max() + 1
        of_meter = np.full(len(self.sample.meters), -1)
        of_meter[self.sample.halved] = habit
        return of_meter

    def _groups(self, labels: np.ndarray) -> list[np.ndarray]:
        return [labels == n for n in np.flatnonzero(np.bincount(labels) >= self.few)]


def best_number(tried: pd.DataFrame) -> int:
    """Return the least k that has the most types, among those where all are distinct and return.

    One cluster of a few odd meters is put up with, since k-means may spend one before any other.
    """
    passed = tried["distinct"] & (tried["overlap"] >= LEAST_OVERLAP)
    return int(tried["types"][passed & (tried["types"] >= tried.index - 1)].idxmax())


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
