"""Fill short gaps, and average to hours. Arrays here have a row per meter."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numba import njit

from geoload.core.blocks import read_only
from geoload.core.readings import HOUR, clock

LOST_HOURS = 49
"""The longest gap that is filled: two days, of which the clocks may lengthen one."""

Estimate = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Takes the load and the rows and columns of lost cells. Gives their kW, or NaN."""


def runs(marked: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each marked cell's row and column, and the first column and length of its run."""
    rows, columns = np.divmod(np.flatnonzero(marked), marked.shape[1])
    opens = np.ones(len(rows), dtype=bool)
    opens[1:] = (np.diff(rows) != 0) | (np.diff(columns) != 1)
    firsts = np.flatnonzero(opens)
    lengths = np.diff(firsts, append=len(rows))
    return rows, columns, np.repeat(columns[firsts], lengths), np.repeat(lengths, lengths)


def fill_gaps(
    kw: np.ndarray, times: pd.DatetimeIndex, per_hour: int, estimate: Estimate | None = None
) -> dict[str, np.ndarray]:
    """Fill gaps between readings in place, and count per meter how each way was used.

    Up to an hour is interpolated. Up to two days take the `estimate`. Where there is none, up to
    a day is copied from the week before.
    """
    rows, columns, firsts, lengths = runs(np.isnan(kw))
    between = (firsts > 0) & (firsts + lengths < kw.shape[1])

    short = between & (lengths <= per_hour)
    row, column, first, length = rows[short], columns[short], firsts[short], lengths[short]
    before, after = kw[row, first - 1], kw[row, first + length]
    kw[row, column] = before + (after - before) * (column - first + 1) / (length + 1)

    lost = between & ~short & (lengths <= LOST_HOURS * per_hour)
    row, column = rows[lost], columns[lost]
    if estimate and len(row):
        kw[row, column] = estimate(kw, row, column)
    estimated = ~np.isnan(kw[row, column])
    from_others = np.bincount(row[estimated], minlength=len(kw))

    left = ~estimated & (lengths[lost] <= 24 * per_hour)
    row, column = row[left], column[left]
    source = _week_before(times)[column] if len(column) else column
    copied = np.where(source >= 0, kw[row, source], np.nan)
    kw[row, column] = copied
    return {
        "interpolated": np.bincount(rows[short], minlength=len(kw)),
        "from_other_meters": from_others,
        "from_last_week": np.bincount(row[~np.isnan(copied)], minlength=len(kw)),
    }


def _week_before(times: pd.DatetimeIndex) -> np.ndarray:
    """Return the position of the same wall-clock time a week earlier, or -1."""
    wall = clock(times)
    once = np.flatnonzero(~wall.duplicated())
    found = wall[once].get_indexer(wall - pd.Timedelta(days=7))
    return np.where(found >= 0, once[found], -1)


def hours_of(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Return the start of every local hour that `times` reach into."""
    wall = clock(times[:1])[0]
    first = times[0] - (wall - wall.floor("h"))
    return pd.date_range(first, times[-1], freq="h", name="timestamp", unit=times.unit)


def hourly_means(
    kw: np.ndarray, times: pd.DatetimeIndex, step: pd.Timedelta, least_known: float
) -> np.ndarray:
    """Average each hour in which at least the share `least_known` of the intervals is known."""
    hours, per_hour = hours_of(times), HOUR // step
    kw = read_only(kw, np.float32)
    if per_hour == 1:
        return kw + 0  # A copy, without negative zeros
    return _means(kw, (times[0] - hours[0]) // step, per_hour, len(hours), least_known * per_hour)


@njit(cache=True, nogil=True, error_model="numpy")
def _means(kw: np.ndarray, lead: int, per_hour: int, hours: int, fewest: float) -> np.ndarray:
    """`lead` intervals of the first hour lie before the readings."""
    means = np.empty((len(kw), hours), np.float32)
    total, known = np.empty(hours, np.float32), np.empty(hours, np.float32)
    for meter in range(len(kw)):
        own = kw[meter]
        total[:], known[:] = 0, 0
        for place in range(per_hour):
            first, part = int(place < lead), own[(place - lead) % per_hour :: per_hour]
            totals, knowns = total[first:], known[first:]
            for hour in range(len(part)):
                is_known = not np.isnan(part[hour])
                totals[hour] += part[hour] if is_known else np.float32(0)
                knowns[hour] += np.float32(is_known)
        for hour in range(hours):
            means[meter, hour] = total[hour] / known[hour] if known[hour] >= fewest else np.nan
    return means
