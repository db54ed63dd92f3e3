"""One meter's half-hours, cleaned so that no reading changes what was known before it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.core.readings import HOUR, Readings
from geoload.jobs.consumer.cases import PER_DAY, STEP
from geoload.prepare.as_read import outliers_as_read
from geoload.prepare.dark import dark_onsets, find_dark
from geoload.prepare.gaps import fill_gaps

LEAST_DAYS, MOST_DAYS = 14, 731
WEEK = 7 * PER_DAY


@dataclass(frozen=True, eq=False)
class HalfHours:
    """The `measured` kW from the first reading to the last, and the same with gaps `filled`."""

    meter_id: str
    measured: pd.Series
    filled: np.ndarray
    notes: tuple[Finding, ...]


def half_hours(readings: Readings, meter: str | None) -> HalfHours:
    """Average a meter to half-hours, take out spikes and fill short gaps."""
    meter = _meter_id(readings, meter)
    if STEP % readings.step:
        raise InputError(
            f"The readings come every {readings.step.total_seconds() / 60:g} minutes, which gives "
            "no half-hours. Export them every 30 or 15 minutes, or use geoload forecast."
        )
    own = readings.select([meter]).to_frame()[meter]
    padding = _padding(own, readings)
    halves = own.mask(padding).astype(float).resample(STEP)
    read = _trimmed(halves.mean().where(halves.count() == STEP // readings.step))
    kw = read.iloc[-MOST_DAYS * PER_DAY :]
    if kw.count() < LEAST_DAYS * PER_DAY:
        raise InputError(
            f'The history of meter "{meter}" is too short: {kw.count() // PER_DAY} days of '
            f"half-hours. Give {LEAST_DAYS} or more; four weeks are better."
        )
    steps = kw.diff().abs().groupby(kw.index.minute).max()
    if steps[30] == 0 < steps[0]:
        raise InputError(
            f'The load of meter "{meter}" changes only on the hour, so it seems to be read hourly. '
            "Export it every 30 or 15 minutes, or use geoload forecast."
        )
    spikes = outliers_as_read(kw.to_numpy()[np.newaxis], 2, known=WEEK)[0]
    measured = _trimmed(kw.mask(spikes))
    filled = measured.to_numpy(copy=True)
    fill_gaps(filled[np.newaxis], measured.index, per_hour=2)
    gaps, left = int(measured.isna().sum()), int(np.isnan(filled).sum())
    text = (
        f"Cleaning took out {count(int(spikes.sum()), 'spike')} and filled {gaps - left:,} of "
        f"{count(gaps, 'missing half-hour')}. Only measured values are scored."
    )
    notes = [*readings.notes, Finding("cleaned", text, spikes=spikes.sum(), filled=gaps - left)]
    if padding.any():
        text = (
            f"The zeros from {own.index[padding][0]:%Y-%m-%d %H:%M} on look like padding or a "
            "blackout, so the forecast starts there."
        )
        notes.append(Finding("trailing_zeros", text, since=own.index[padding][0]))
    if len(read) > len(kw):
        notes.append(Finding("history_cut", "Only the last two years of the readings are used."))
    return HalfHours(meter, measured, filled, tuple(notes))


def _meter_id(readings: Readings, meter: str | None) -> str:
    ids = readings.meter_ids
    if meter is None and len(ids) != 1:
        raise InputError(
            f"The readings hold {count(len(ids), 'meter')} ({some(ids)}). Name one with --meter."
        )
    meter = ids[0] if meter is None else str(meter)
    if meter not in ids:
        raise InputError(
            f'--meter is "{meter}", which is not in the readings. Try one of ({some(ids)}).'
        )
    if meter in readings.faults:
        raise InputError(f'Meter "{meter}" cannot be used: {readings.faults[meter]}.')
    return meter


def _padding(kw: pd.Series, readings: Readings) -> np.ndarray:
    """Mark the zeros at the very end that are no habit. Earlier ones were real when they came."""
    last = np.logical_and.accumulate(~(kw.abs() > 0).to_numpy()[::-1])[::-1]
    if not last.any():
        return last
    values = kw.to_numpy(np.float32, copy=True)[np.newaxis]
    return last & find_dark(values, dark_onsets(readings), HOUR // readings.step)[0]


def _trimmed(kw: pd.Series) -> pd.Series:
    return kw.loc[kw.first_valid_index() : kw.last_valid_index()]
