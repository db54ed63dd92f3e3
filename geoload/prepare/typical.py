"""One typical week per meter and month."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numba import njit

from geoload.core.errors import InputError
from geoload.core.readings import WEEK_HOURS, Readings, clock, hour_of_week
from geoload.prepare.gaps import hourly_means, hours_of

MOST_UNKNOWN_HOURS = 21
"""Hours of a typical week that may be estimated because the month never measured them."""


def typical_weeks(readings: Readings, scale: bool = True) -> pd.DataFrame:
    """Average each meter's load by hour of the local week, month by month.

    Parameters
    ----------
    readings
        Cleaned readings.
    scale
        Scale each week to run from 0 to 1, so that only its shape counts. A month of constant
        load has no shape and is left out. With False, the weeks are in kW.

    Returns
    -------
    A row per (meter_id, month) and 168 columns, from Monday 00:00. A month in which a meter has
    no readings for a whole week has no row.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> typical_weeks(sample_street()[0]).shape
    (40, 168)
    """
    return pd.concat(weeks_by_block(readings, scale))


def weeks_by_block(readings: Readings, scale: bool = True) -> Iterator[pd.DataFrame]:
    """Yield `typical_weeks` a block of meters at a time. A city's year takes 6 GB."""
    if not len(readings.meter_ids):
        raise InputError("No meter is left to make typical weeks from. See `clean(...).excluded`.")
    weeks_of = partial(_block_weeks, step=readings.step, scale=scale)
    return readings.map(weeks_of, "Building typical weeks")


def _block_weeks(block: pd.DataFrame, step: pd.Timedelta, scale: bool) -> pd.DataFrame:
    hourly = hourly_means(block.to_numpy().T, block.index, step, least_known=0.5)
    weeks = mean_weeks(pd.DataFrame(hourly.T, hours_of(block.index), block.columns, copy=False))
    if not scale:
        return weeks
    weeks = weeks[~is_flat(weeks)]
    values = weeks.to_numpy()
    scaled = (values - values.min(axis=1, keepdims=True)) / np.ptp(values, axis=1, keepdims=True)
    return pd.DataFrame(scaled, weeks.index, weeks.columns, copy=False)


def months_of(hours: pd.DatetimeIndex) -> pd.PeriodIndex:
    """Return each hour's month. A first or last month of under a week joins its neighbour."""
    months = clock(hours).to_period("M")
    first, last = months[0], months[-1]
    if first < last and (months == first).sum() < WEEK_HOURS:
        first += 1
    if first < last and (months == last).sum() < WEEK_HOURS:
        last -= 1
    return months.where(months > first, first).where(months < last, last).rename("month")


def mean_weeks(hourly: pd.DataFrame) -> pd.DataFrame:
    """Return the mean week in kW of each meter and month of an hourly block, where it is known."""
    codes, months = months_of(hourly.index).factorize()
    slots = codes * WEEK_HOURS + hour_of_week(hourly.index)
    means = _slot_means(np.require(hourly.to_numpy().T, np.float32, ["C", "W"]), slots, len(months))
    weeks = pd.DataFrame(
        means.reshape(-1, WEEK_HOURS),
        index=pd.MultiIndex.from_product([hourly.columns, months], names=["meter_id", "month"]),
        columns=pd.RangeIndex(WEEK_HOURS, name="hour_of_week"),
        copy=False,
    )
    unknown = weeks.isna().sum(axis=1)
    gappy = unknown.between(1, MOST_UNKNOWN_HOURS)
    if gappy.any():
        weeks[gappy] = _completed(weeks[gappy])
    return weeks[unknown <= MOST_UNKNOWN_HOURS]


@njit(cache=True, nogil=True, error_model="numpy")
def _slot_means(kw: np.ndarray, slots: np.ndarray, months: int) -> np.ndarray:
    means = np.empty((len(kw), months * WEEK_HOURS), np.float32)
    total, known = np.empty(means.shape[1]), np.empty(means.shape[1])
    for meter in range(len(kw)):
        total[:] = known[:] = 0
        for hour in range(len(slots)):
            if not np.isnan(kw[meter, hour]):
                total[slots[hour]] += kw[meter, hour]
                known[slots[hour]] += 1
        for slot in range(len(total)):
            means[meter, slot] = total[slot] / known[slot]
    return means


def _completed(weeks: pd.DataFrame) -> pd.DataFrame:
    """Take unknown hours from the week's other days, or else from the hours around them."""
    other_days = weeks.T.groupby(weeks.columns % 24).transform("mean").T
    return weeks.fillna(other_days).interpolate(axis=1, limit_direction="both")


def is_flat(weeks: pd.DataFrame) -> np.ndarray:
    """Mark the weeks that vary by no more than rounding does."""
    values = weeks.to_numpy()
    return np.ptp(values, axis=1) <= 1e-5 * np.abs(values).max(axis=1)
