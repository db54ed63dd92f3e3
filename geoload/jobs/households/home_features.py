"""Describe each home by 91 features of its load, averaged over its complete weeks."""

from dataclasses import dataclass
from functools import partial
from math import gcd

import numpy as np
import pandas as pd
from scipy import sparse

from geoload.core.errors import InputError
from geoload.core.excluded import exclude_each
from geoload.core.findings import Finding
from geoload.core.readings import Readings, clock
from geoload.jobs.households.week_features import NEED_HALF_HOURS, divide, week_features

HALF_HOUR = pd.Timedelta(minutes=30)
WEEK_SLOTS = 336
MOST_MISSING_SLOTS = 16
"""A week is complete if it lacks at most this many half hours (5%). They are interpolated."""

WEEKS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Features:
    """The features of the homes that have a complete week.

    Attributes
    ----------
    table
        A row per meter and 91 columns. NaN where the step is too coarse for a feature, or where
        it is undefined in every week, as a ratio to zero is.
    excluded
        Each other meter, with its reason.
    notes
        What had to be left blank, in sentences.
    """

    table: pd.DataFrame
    excluded: pd.DataFrame
    notes: tuple[Finding, ...] = ()


def household_features(readings: Readings) -> Features:
    """Work out the features of each week, Monday to Sunday on the wall clock, and average them.

    Parameters
    ----------
    readings
        At their own step. Pass them through `geoload.prepare.cleaning.mend` to remove spikes.

    Returns
    -------
    Features
        Its `table` has a row per home. A column's name ends in its unit: kW, kWh or half-hour
        slots. Ratios, correlations and counts have none, and variances are in kW squared.

    References
    ----------
    *Revealing Household Characteristics from Electricity Meter Data with Grade Analysis and
    Machine Learning Algorithms*.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> table = household_features(sample_street()[0]).table
    >>> table.shape, table.loc[["00", "39"], "night_kw"].round().tolist()
    ((40, 91), [0.0, 1.0])
    """
    if not len(readings.times) or not len(readings.meter_ids):
        raise InputError("There are no readings to describe. Check the meters and dates selected.")
    describe = partial(_block_features, slots=_half_hours(readings.times, readings.step))
    table = pd.concat(readings.map(describe, "Describing each home")).rename_axis("meter_id")
    kept = table["mean_kw"].notna()
    notes: tuple[Finding, ...] = ()
    if readings.step > HALF_HOUR:
        table[NEED_HALF_HOURS] = np.nan
        text = f"Readings are hourly: {len(NEED_HALF_HOURS)} half-hour features are left blank."
        notes = (Finding("hourly_readings", text, blank_features=NEED_HALF_HOURS),)
    short = Finding("no_complete_week", "no complete week from Monday to Sunday")
    reasons = {meter: readings.faults.get(meter, short) for meter in table.index[~kept]}
    return Features(table[kept], exclude_each("features", reasons), notes)


def _half_hours(times: pd.DatetimeIndex, step: pd.Timedelta) -> sparse.csr_array:
    """Return how much of each interval (column) lies in each half hour of whole weeks (row)."""
    wall = clock(times)
    monday = wall[0].normalize() - pd.Timedelta(days=wall[0].day_of_week)
    piece = pd.Timedelta(gcd(step.value, HALF_HOUR.value))
    starts = np.asarray((wall - monday) // piece)
    slots = (starts[:, np.newaxis] + np.arange(step // piece)).ravel() // (HALF_HOUR // piece)
    intervals = np.arange(len(times)).repeat(step // piece)
    shape = ((slots.max() // WEEK_SLOTS + 1) * WEEK_SLOTS, len(times))
    return sparse.csr_array((np.ones(len(slots)), (slots, intervals)), shape=shape)


def _block_features(block: pd.DataFrame, slots: sparse.csr_array) -> pd.DataFrame:
    kw = block.to_numpy()
    known = np.isfinite(kw)
    weeks = divide(slots @ np.where(known, kw, 0), slots @ known).T.reshape(-1, WEEK_SLOTS)
    missing = np.isnan(weeks).sum(axis=1)
    complete = missing <= MOST_MISSING_SLOTS
    for row in np.flatnonzero(complete & (missing > 0)):
        read = np.flatnonzero(~np.isnan(weeks[row]))
        weeks[row] = np.interp(np.arange(WEEK_SLOTS), read, weeks[row, read])
    owners = block.columns.repeat(len(weeks) // block.shape[1])[complete]
    batches = np.array_split(weeks[complete].reshape(-1, 7, 48), 1 + len(owners) // WEEKS_AT_ONCE)
    weekly = pd.concat(pd.DataFrame(week_features(batch), dtype=float) for batch in batches)
    return weekly.set_axis(owners).groupby(level=0).mean().reindex(block.columns)
