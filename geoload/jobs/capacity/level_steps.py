"""The hours in which a meter's load steps up or down, and stays there for days."""

import numpy as np
import pandas as pd
from numba import njit

from geoload.core.blocks import read_only
from geoload.prepare.mean_week import by_slot

CLEAR_HOURS = 96
"""The hours before a step and after it in which it is measured."""

LEAST_SHARE, TIMES_NOISE = 0.12, 3.5
"""A step exceeds this share of the load, and so many times the usual change between such hours."""

HOURS_OF_DAY = [*range(24)]

_compile = njit(cache=True, nogil=True, error_model="numpy")


def find_steps(swing: pd.Series, block: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each step of an hourly block, by meter id.

    It has the `hour`, the `step_kw`, the `factor` by which the load changed, and the change in
    each of the `HOURS_OF_DAY`. The `swing` that all meters share is no step.
    """
    kw, times = read_only(block.to_numpy().T, np.float32), block.index
    slots = np.asarray(times.hour + 24 * (times.day_of_week - 4).to_numpy().clip(0), np.int64)
    found = _steps(kw, swing[times].to_numpy(float, copy=True), slots)
    table = pd.DataFrame(found[:, 1:], columns=["hour", "factor", "step_kw", *HOURS_OF_DAY])
    return table.astype({"hour": int}).set_axis(block.columns[found[:, 0].astype(int)])


@_compile
def _steps(kw: np.ndarray, swing: np.ndarray, slots: np.ndarray) -> np.ndarray:
    found = [np.empty(28)]  # It tells numba the type.
    for meter in range(len(kw) if kw.shape[1] >= 4 * CLEAR_HOURS else 0):
        own = kw[meter].astype(np.float64)
        usual = _usual(own, swing, slots)
        rises = _rises(own - usual, np.abs(usual))
        least = max(LEAST_SHARE, TIMES_NOISE * np.nanmedian(np.abs(rises[::12])))
        sizes = np.where(np.abs(rises) > least, np.abs(rises), 0)
        while sizes.max() > 0:
            at = int(sizes.argmax())
            sizes[max(at - CLEAR_HOURS, 0) : at + CLEAR_HOURS] = 0
            step = _measured(own, usual, slots, at)
            if not np.isnan(step[1]):
                step[0] = meter
                found.append(step)
    table = np.empty((len(found) - 1, 28))
    for row, step in enumerate(found[1:]):
        table[row] = step
    return table


@_compile
def _usual(kw: np.ndarray, swing: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Return the mean of like hours, and as much of the swing as the meter follows."""
    habit = by_slot(kw, slots)[slots]
    added, own = np.abs(habit) * swing, kw - habit
    # Changes over a day tell the share, since a step of its own spoils few of them.
    shared, own = added[24:] - added[:-24], own[24:] - own[:-24]
    share = np.nansum(shared * own) / (np.nansum(shared**2 + 0 * own) + 1e-30)
    return habit + min(max(share, 0.0), 3.0) * added


@_compile
def _rises(surplus: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Give each hour the relative surplus of the clear hours from it, less that of those before."""
    sums = np.zeros((len(size) + 1, 3))
    for at in range(len(size)):
        read = not np.isnan(surplus[at])
        sums[at + 1, 0] = sums[at, 0] + (surplus[at] if read else 0)
        sums[at + 1, 1] = sums[at, 1] + (size[at] if read else 0)
        sums[at + 1, 2] = sums[at, 2] + read
    shares, rises = np.full(len(size) + 1, np.nan), np.full(len(size), np.nan)
    for at in range(len(size) - CLEAR_HOURS + 1):
        last = at + CLEAR_HOURS
        if sums[last, 2] - sums[at, 2] > 0.75 * CLEAR_HOURS and sums[last, 1] > sums[at, 1]:
            shares[at] = (sums[last, 0] - sums[at, 0]) / (sums[last, 1] - sums[at, 1])
    rises[CLEAR_HOURS:] = shares[CLEAR_HOURS:-1] - shares[: -CLEAR_HOURS - 1]
    return rises


@_compile
def _measured(kw: np.ndarray, usual: np.ndarray, slots: np.ndarray, near: int) -> np.ndarray:
    """Return the row of the step that best explains the hours `near` one, or no hour."""
    first, last = near - CLEAR_HOURS, near + CLEAR_HOURS
    surplus, hour = (kw - usual)[first:last], slots[first:last] % 24
    before = by_slot(surplus[:CLEAR_HOURS], hour[:CLEAR_HOURS], 24)
    after = by_slot(surplus[CLEAR_HOURS:], hour[CLEAR_HOURS:], 24)
    step_kw, level_kw = np.nanmean(after - before), np.nanmean(kw[first:near])
    size = np.abs(usual[first:last])
    part = size / np.nanmean(size)
    late = (surplus - before[hour]) / step_kw - part / 2
    row = np.empty(28)
    at = 1 + int(np.nancumsum(late).argmin())
    row[1] = first + at if _is_switched(late + part / 2, part, at) else np.nan
    row[2] = max(1 + step_kw / level_kw, 0) if level_kw > 0.05 * abs(step_kw) else np.nan
    row[2] *= np.nansum(np.abs(kw[last - 48 : last])) > 0
    row[3], row[4:] = step_kw, np.where(np.isnan(after - before), step_kw, after - before)
    return row


@_compile
def _is_switched(taken: np.ndarray, whole: np.ndarray, at: int) -> bool:
    """Whether most of a step is `taken` within hours, and stays each day. Weather comes slowly."""
    if not 72 <= at <= len(taken) - 72:
        return False
    for hours, apart in ((3, 0), (24, 0), (24, 24), (24, 48)):
        before, after = slice(at - apart - hours, at - apart), slice(at + apart, at + apart + hours)
        rise = np.nanmean(taken[after]) - np.nanmean(taken[before])
        if not rise > 0.6 * np.nanmean(whole[after]):
            return False
    return True
