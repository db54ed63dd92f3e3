"""What a meter drew while it was not read: its own habit, and the swing that the others show."""

from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from numba import njit

from geoload.core.blocks import read_only
from geoload.core.readings import HOUR, WEEK_HOURS, Readings, hour_of_week
from geoload.prepare.mean_week import by_slot, habit

FADING = 0.7
"""How much a week counts in a meter's habit, beside the week that is nearer to the gap."""
HIGHEST = 10.0
"""Times its mean load beyond which a meter does not raise the swing of the others."""
DOUBT_METERS = 5
"""With this many meters read, their swing in one interval counts as much as that of the day."""
DOUBT_SWING = 0.03
"""Where the others swung less while a meter was read, it is taken to follow them in full."""
GRAIN = 2**32
"""Sums are kept in whole parts of this, so that they are the same however blocks are cut."""

_compile = njit(cache=True, nogil=True, error_model="numpy")


def common_swing(readings: Readings) -> pd.Series:
    """Return the share by which the meters' load lay above their mean weeks in each interval.

    That carries weather, seasons and holidays. Every meter counts alike, whatever its size.
    """
    sums = reduce(add, readings.map(_block_sums, "Finding the common swing"))
    surplus, usual, meters = (pd.Series(part, readings.times, float) for part in sums)
    by_day = [part.rolling("25h", center=True).sum() for part in (surplus, usual)]
    day = (by_day[0] / by_day[1].where(by_day[1] > 0)).interpolate(limit_direction="both")
    trust = meters / (meters + DOUBT_METERS)
    return (trust * surplus / usual.where(usual > 0) + (1 - trust) * day).fillna(day).fillna(0)


def estimated(block: pd.DataFrame, swing: pd.Series) -> pd.DataFrame:
    """Give every gap of a block its estimate, before the first reading and after the last too."""
    kw, times = np.array(block.to_numpy().T, np.float32, order="C"), block.index
    per_hour = HOUR // (swing.index[1] - swing.index[0])
    _fill(kw, swing.loc[times[0] : times[-1]].to_numpy(copy=True), _slots(block), per_hour)
    return pd.DataFrame(kw.T, times, block.columns, copy=False)


def _slots(block: pd.DataFrame) -> np.ndarray:
    return hour_of_week(block.index).astype(np.int64)


def _block_sums(block: pd.DataFrame) -> np.ndarray:
    return _sums(read_only(block.to_numpy().T, np.float32), _slots(block).astype(np.uint8))


@_compile
def _sums(kw: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Sum the load above the mean weeks, the size of those weeks, and the meters."""
    sums = np.zeros((3, kw.shape[1]), np.int64)
    own, week = np.empty(kw.shape[1]), np.empty(WEEK_HOURS)
    size, known = np.empty(WEEK_HOURS), np.empty(WEEK_HOURS)
    for meter in range(len(kw)):
        read = kw[meter]
        mean = _mean_size(read)
        if not mean > 0:
            continue
        for at in range(len(own)):
            share = read[at] / mean
            own[at] = HIGHEST if share > HIGHEST else -HIGHEST if share < -HIGHEST else share
        week[:], size[:], known[:] = 0, 0, 0
        for at, slot in enumerate(slots):
            if not np.isnan(own[at]):
                week[slot] += own[at]
                size[slot] += abs(own[at])
                known[slot] += 1
        for hour in range(WEEK_HOURS):
            week[hour] /= known[hour]
            size[hour] /= known[hour]
        # The mean week of a short history holds its own season, and so would hide that season.
        weight = GRAIN * (known.sum() / len(own)) ** 4
        for at, slot in enumerate(slots):
            if not np.isnan(own[at]):
                sums[0, at] += int(weight * (own[at] - week[slot]))
                sums[1, at] += int(weight * size[slot])
                sums[2, at] += 1
    return sums


@_compile
def _mean_size(kw: np.ndarray) -> float:
    total, known = 0.0, 0
    for at in range(len(kw)):
        total += 0 if np.isnan(kw[at]) else abs(kw[at])
        known += not np.isnan(kw[at])
    return total / known


@_compile
def _fill(kw: np.ndarray, swing: np.ndarray, slots: np.ndarray, per_hour: int) -> None:
    for meter in range(len(kw)):
        gaps = np.isnan(kw[meter])
        if gaps.all() or not gaps.any():
            continue
        read = kw[meter].astype(np.float64)
        floor = -np.inf if (read < 0).any() else 0.0
        # An hour of the week that was never read takes that hour of other days, or else any hour.
        for period in (WEEK_HOURS, 24, 1):
            shared = _followed(read, swing, slots % period, 24 * per_hour)
            fading = FADING ** (period / WEEK_HOURS / per_hour)
            guess = shared + habit(read - shared, slots % period, fading)
            kw[meter] = np.where(gaps, np.maximum(guess, floor), kw[meter])
            gaps = np.isnan(kw[meter])
            if not gaps.any():
                break


@_compile
def _followed(kw: np.ndarray, swing: np.ndarray, slots: np.ndarray, per_day: int) -> np.ndarray:
    """Return the kW that the swing adds, as far as the meter followed it: a factory hardly does."""
    seen = by_slot(np.where(np.isnan(kw), np.nan, swing), slots)[slots]
    size = by_slot(np.abs(kw), slots)[slots]
    added = size * (swing - seen) / np.maximum(1 + seen, 0.5)
    read = np.flatnonzero(~np.isnan(kw))
    # Single intervals of the swing hold the others' noise, which no meter follows.
    day, surplus = read // per_day, kw - by_slot(kw, slots)[slots]
    own, shared = np.bincount(day, surplus[read]), np.bincount(day, added[read])
    doubt = np.sum((DOUBT_SWING * np.bincount(day, size[read])) ** 2) + 1e-30
    share = (np.sum(own * shared) + doubt) / (np.sum(shared**2) + doubt)
    return min(max(share, 0.0), 2.0) * added
