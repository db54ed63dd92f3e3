"""The forecast and the peak of every meter that can have one."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from geoload.core import progress
from geoload.core.blocks import meters_per_block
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

ARRAYS_AT_ONCE = 4
"""The steps and the peaks need more arrays of a block's size than other work does."""


def forecast_meters(
    outlook: Outlook, blend: Blend, meters: Readiness
) -> tuple[MeterForecasts, pd.DataFrame]:
    """Return the meters' loads, and the table of their peaks."""
    with progress.stage("Forecasting", 0, 0.85):
        hourly = _by_hour(outlook, blend, meters)
    ids, peaks = hourly.meter_ids, []
    size = meters_per_block(ARRAYS_AT_ONCE * RECENT_DAYS * 24 * outlook.horizon.per_hour)

    def fitted() -> Iterator[tuple[pd.Index, Prediction]]:
        for at in progress.track(range(0, len(ids), size), "Forecasting the peaks"):
            recent = outlook.recent(some := ids[at : at + size])
            load = HourSplitter(recent).split(hourly.of(some), blend)
            peaks.append(peak_table("meter", some, peaks_of(load, recent)))
            if outlook.horizon != Horizon():
                yield some, load

    with progress.stage("Forecasting the peaks", 0.85, 1):
        loads = MeterForecasts.keep(fitted())
    return loads if loads.parts else hourly, pd.concat(peaks)


def _by_hour(outlook: Outlook, blend: Blend, meters: Readiness) -> MeterForecasts:
    readings = outlook.history.readings.select(meters.ready)
    ids = (part.meter_ids for part in readings.parts)
    predicted = readings.map(outlook.predictor(blend), "Forecasting")
    weeks = MeterForecasts.keep(zip(ids, predicted, strict=True))
    others = chain(
        from_estimates(outlook, meters.silent, blend), from_zone(outlook, meters.new, weeks)
    )
    return MeterForecasts(weeks.parts + MeterForecasts.keep(others).parts)
