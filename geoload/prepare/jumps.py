"""Find a sudden and lasting step in a meter's level, as a wrong multiplier or a rewiring gives."""

import numpy as np
import pandas as pd

WEEK = 7

LASTING_DAYS = 28
"""A holiday is shorter than this."""

LASTING_TIMES = 2.0

BRIEF_TIMES = 8.0
"""A step near the start or the end of the readings must be more than an empty house explains."""


def find_jumps(kw: np.ndarray) -> pd.DataFrame:
    """Return the hour `jump_at` and the levels around it for each row of hourly load, or NaN."""
    found = np.full((len(kw), 3), np.nan)
    by_day = np.abs(kw[:, : kw.shape[1] // 24 * 24]).reshape(len(kw), kw.shape[1] // 24, 24)
    means = by_day.mean(axis=2)
    known = (means > 0).sum(axis=1)
    if len(meters := np.flatnonzero(known >= 2 * WEEK)):
        days = np.argsort(~(means[meters] > 0), axis=1, kind="stable")
        means, known = np.take_along_axis(means[meters], days, axis=1), known[meters]
        splits = _best_splits(means, known)
        lasting = np.minimum(splits, known - splits) >= LASTING_DAYS
        times = np.where(lasting, LASTING_TIMES, BRIEF_TIMES)
        for row in np.flatnonzero(_sudden(means, splits, times)):
            at, levels = splits[row], means[row, : known[row]]
            # Heating and holidays move a day's mean far more than its lowest hour.
            bases = by_day[meters[row], days[row, : known[row]]].min(axis=1)
            if _apart(levels, at, times[row]) and _apart(bases, at, times[row]):
                found[meters[row]] = 24 * days[row, at], *map(np.median, np.split(levels, [at]))
    return pd.DataFrame(found, columns=["jump_at", "before_kw", "after_kw"])


def _best_splits(means: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Split each row's first `known` days into the two levels that leave the least squares."""
    sums = np.log(np.where(means > 0, means, 1)).cumsum(axis=1, dtype=float)
    before = np.arange(1, means.shape[1] + 1)
    after = known[:, np.newaxis] - before
    excess = sums - before * sums[:, -1:] / known[:, np.newaxis]
    explained = excess**2 / np.maximum(before * after, 1)
    return before[np.where(np.minimum(before, after) >= WEEK, explained, -1).argmax(axis=1)]


def _sudden(means: np.ndarray, splits: np.ndarray, times: np.ndarray) -> np.ndarray:
    around = np.take_along_axis(means, splits[:, np.newaxis] + np.arange(-WEEK, WEEK), axis=1)
    weeks = np.median(around.reshape(-1, 2, WEEK), axis=2)
    return weeks.max(axis=1) > times * weeks.min(axis=1)


def _apart(daily: np.ndarray, at: int, times: float) -> bool:
    """Whether the days before and from `at` differ by `times`, and hardly overlap."""
    sides = (np.quantile(side, [0.1, 0.5, 0.9]) for side in np.split(daily, [at]))
    low, high = sorted(sides, key=lambda side: side[1])
    return bool(high[0] > low[2] and high[1] > times * low[1])
