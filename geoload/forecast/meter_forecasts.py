"""The forecast and the peak of every meter that can have one."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from geoload.core import progress
from geoload.core.blocks import meters_per_block
from geoload.core.threads import in_threads
from geoload.forecast.blend import Blend
from geoload.forecast.history import RECENT_DAYS
from geoload.forecast.horizon import Horizon
from geoload.forecast.interface import Prediction
from geoload.forecast.newcomers import from_zone
from geoload.forecast.outlook import Outlook
from geoload.forecast.peaks import peaks_of
from geoload.forecast.predictions import MeterForecasts
from geoload.forecast.readiness import Readiness
from geoload.forecast.silent_meters import from_estimates
from geoload.forecast.sums import peak_table
from geoload.forecast.within_hour import HourSplitter

ARRAYS_AT_ONCE = 12
"""The steps and the peaks need many more arrays than other work does, so they take fewer meters."""


def forecast_meters(
    outlook: Outlook, blend: Blend, meters: Readiness
) -> tuple[MeterForecasts, pd.DataFrame]:
    """Return the meters' loads, and the table of their peaks."""
    with progress.stage("Forecasting", 0, 0.85):
        hourly = _by_hour(outlook, blend, meters)
    size = meters_per_block(ARRAYS_AT_ONCE * RECENT_DAYS * 24 * outlook.horizon.per_hour)
    total, peaks = sum(-(-len(part.meter_ids) // size) for part in hourly.parts), []

    def fitted() -> Iterator[tuple[pd.Index, Prediction]]:
        done = in_threads(lambda some: _at_step(blend, *some), _in_runs(outlook, hourly, size))
        for meter_ids, load, table in progress.track(done, "Forecasting the peaks", total):
            peaks.append(table)
            if outlook.horizon != Horizon():
                yield meter_ids, load

    with progress.stage("Forecasting the peaks", 0.85, 1):
        loads = MeterForecasts.keep(fitted())
    return loads if loads.parts else hourly, pd.concat(peaks)


def _in_runs(
    outlook: Outlook, hourly: MeterForecasts, size: int
) -> Iterator[tuple[Outlook, pd.Index, Prediction]]:
    """Yield so many meters at a time. Each block's are sought among a city's only once."""
    for meter_ids, week in hourly:
        own = outlook.only(meter_ids)
        for some in (slice(at, at + size) for at in range(0, len(meter_ids), size)):
            yield own, meter_ids[some], Prediction(*(kw[some] for kw in week))


def _at_step(
    blend: Blend, outlook: Outlook, meter_ids: pd.Index, hourly: Prediction
) -> tuple[pd.Index, Prediction, pd.DataFrame]:
    recent = outlook.recent(meter_ids)
    load = HourSplitter(recent).split(hourly, blend)
    return meter_ids, load, peak_table("meter", meter_ids, peaks_of(load, recent))


def _by_hour(outlook: Outlook, blend: Blend, meters: Readiness) -> MeterForecasts:
    readings = outlook.history.readings.select(meters.ready)
    ids = (part.meter_ids for part in readings.parts)
    predicted = readings.map(outlook.predictor(blend), "Forecasting")
    weeks = MeterForecasts.keep(zip(ids, predicted, strict=True))
    others = chain(
        from_estimates(outlook, meters.silent, blend), from_zone(outlook, meters.new, weeks)
    )
    return MeterForecasts(weeks.parts + MeterForecasts.keep(others).parts)
