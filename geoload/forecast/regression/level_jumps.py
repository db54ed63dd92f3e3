"""Sudden and lasting steps in a meter's level, as when load is moved to another feeder."""

import numpy as np
from numba import njit

WINDOW_DAYS, LEAST_DAYS = 14, 3
LEAST_STEP, TIMES_NOISE = 0.2, 5.0
"""A step's logarithm must exceed the first, and the second times the usual change in a week."""

MOST_JUMPS = 4


@njit(cache=True, nogil=True)
def to_latest_level(read: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Return the factors that bring each of the (meters, days) means to the meter's latest level.

    Steps are sought in the ratio of `read` to `fitted`, so that a heat wave is none.
    """
    factors = np.ones(read.shape)
    for meter in range(len(read)):
        days = np.flatnonzero((read[meter] > 0) & (fitted[meter] > 0))
        # A day with no net load, as under solar panels, makes ratios meaningless.
        if len(days) < WINDOW_DAYS or (read[meter] < 0).any():
            continue
        excess = np.log(read[meter][days] / fitted[meter][days])
        least = max(LEAST_STEP, TIMES_NOISE * np.median(np.abs(excess[7:] - excess[:-7])))
        for _ in range(MOST_JUMPS):
            at, step = _sharpest(excess, least)
            if not at:
                break
            excess[:at] += step
            factors[meter, : days[at]] *= np.exp(step)
    return factors


@njit(cache=True, nogil=True)
def _sharpest(excess: np.ndarray, least: float) -> tuple[int, float]:
    """Return the first day after the strongest clean step, and its size. The day is 0 for none."""
    sums = np.append(0.0, np.cumsum(excess))
    best, best_at, best_step = 0.0, 0, 0.0
    for at in range(7, len(excess) - LEAST_DAYS + 1):
        first, last = max(at - WINDOW_DAYS, 0), min(at + WINDOW_DAYS, len(excess))
        rise = (sums[last] - sums[at]) / (last - at) - (sums[at] - sums[first]) / (at - first)
        strength = rise**2 / (1 / (last - at) + 1 / (at - first))
        # A few days may be a holiday, so they must differ by more.
        needed = least * max(1, 7 / (last - at))
        if abs(rise) > needed and strength > best:
            before, after = excess[first:at], excess[at:last]
            step = np.median(after) - np.median(before)
            nearest = np.median(after[:3]) - np.median(before[-3:])
            if abs(step) > needed and nearest / step > 0.7:
                best, best_at, best_step = strength, at, step
    return best_at, best_step
