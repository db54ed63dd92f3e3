"""The mean week of meters or groups, with one rule for the hours that were never read."""

import numpy as np
import pandas as pd
from numba import njit

from geoload.core.blocks import read_only
from geoload.core.readings import WEEK_HOURS, hour_of_week

HOURS = pd.RangeIndex(WEEK_HOURS, name="hour_of_week")


def mean_week(block: pd.DataFrame) -> pd.DataFrame:
    """Average a block by hour of the local week: a row per column of it, with every hour."""
    return completed(read_weeks(block).set_axis(block.columns))


def read_weeks(block: pd.DataFrame, part: np.ndarray | int = 0) -> pd.DataFrame:
    """Return a row per column and `part` of the time, numbered from 0; NaN where never read."""
    kw, slots = read_only(block.to_numpy().T), hour_of_week(block.index)
    means = _by_row(
        kw, (part * WEEK_HOURS + slots).astype(np.uint32), (np.max(part) + 1) * WEEK_HOURS
    )
    return pd.DataFrame(means.reshape(-1, WEEK_HOURS), columns=HOURS, copy=False)


def completed(weeks: pd.DataFrame) -> pd.DataFrame:
    """Take unknown hours from the week's other days, or else from the hours around them."""
    if (gappy := weeks.isna().to_numpy().any(axis=1)).any():
        weeks, other_days = weeks.copy(), weeks[gappy].T.groupby(HOURS % 24).transform("mean").T
        weeks[gappy] = weeks[gappy].fillna(other_days).interpolate(axis=1, limit_direction="both")
    return weeks


@njit(cache=True, nogil=True, error_model="numpy")
def by_slot(values: np.ndarray, slots: np.ndarray, size: int = WEEK_HOURS) -> np.ndarray:
    """Average the known values of each slot."""
    total, known = np.zeros(size), np.zeros(size)
    for at, slot in enumerate(slots):
        if not np.isnan(values[at]):
            total[slot] += values[at]
            known[slot] += 1
    return total / known


@njit(cache=True, nogil=True, error_model="numpy")
def habit(kw: np.ndarray, slots: np.ndarray, fading: float) -> np.ndarray:
    """Average the other readings in the same slot, the nearest on both sides weighing most."""
    load, weight = np.zeros(len(kw)), np.zeros(len(kw))
    for backwards in range(2):
        loads, weights = np.zeros(WEEK_HOURS), np.zeros(WEEK_HOURS)
        for step in range(len(kw)):
            at = len(kw) - 1 - step if backwards else step
            slot, known = slots[at], not np.isnan(kw[at])
            load[at] += fading * loads[slot]
            weight[at] += fading * weights[slot]
            loads[slot] = fading * loads[slot] + (kw[at] if known else 0)
            weights[slot] = fading * weights[slot] + known
    return load / weight


@njit(cache=True, nogil=True, error_model="numpy")
def _by_row(kw: np.ndarray, slots: np.ndarray, size: int) -> np.ndarray:
    means = np.empty((len(kw), size), kw.dtype)
    total, known = np.empty(size), np.empty(size)
    for row in range(len(kw)):
        total[:], known[:] = 0, 0
        for at, slot in enumerate(slots):
            if not np.isnan(kw[row, at]):
                total[slot] += kw[row, at]
                known[slot] += 1
        for place in range(size):
            means[row, place] = total[place] / known[place]
    return means
