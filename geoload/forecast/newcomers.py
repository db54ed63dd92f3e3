"""A week for a meter that has only just begun to report, from the other meters of its zone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoload.core.ids import is_among, joined
from geoload.core.readings import HOUR, hour_of_week
from geoload.forecast.history import RECENT_DAYS
from geoload.forecast.interface import QUANTILES, Prediction
from geoload.forecast.outlook import Outlook
from geoload.forecast.predictions import MeterForecasts

MOST_MODELS = 200
"""Meters of the zone that a newcomer is modelled on."""

ZONES_AT_ONCE = 100

TRUST_HOURS = 12
"""With this many hours read, a newcomer's own size counts as much as its zone's."""


def from_zone(
    outlook: Outlook, newcomers: pd.Index, others: MeterForecasts
) -> Iterator[tuple[pd.Index, Prediction]]:
    """Forecast, block by block, those `newcomers` whose zone has some of the `others`."""
    history = outlook.history
    own = history.zones.reindex(newcomers).dropna()
    usual = dict(_zone_weeks(history.zones[history.zones.isin(own)], others))
    recent = history.readings.select(own.index[own.isin(usual)])
    hours = hour_of_week(outlook.hours)
    for block in recent.between(recent.end - RECENT_DAYS * 24 * HOUR).blocks():
        weeks = [_scaled_to(kw.dropna(), usual[own[meter]], hours) for meter, kw in block.items()]
        yield block.columns, Prediction(*np.stack(weeks, axis=1, dtype=np.float32))


def _zone_weeks(zones: pd.Series, others: MeterForecasts) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each zone with the (4, hours) forecast of one of its meters, picked blind."""
    members = zones[is_among(zones.index, others.meter_ids)]
    by_zone = members.index.groupby(members)
    models = [(zone, ids[:: 1 + len(ids) // MOST_MODELS]) for zone, ids in by_zone.items()]
    for at in range(0, len(models), ZONES_AT_ONCE):
        names, ids = zip(*models[at : at + ZONES_AT_ONCE], strict=True)
        weeks = np.stack(others.of(joined(ids)))
        edges = np.cumsum([len(some) for some in ids[:-1]], dtype=int)
        for zone, (kw, *quantiles) in zip(names, np.split(weeks, edges, axis=1), strict=True):
            # The newcomer may be like any of the meters, on a low day or a high one.
            spread = np.quantile(np.concatenate(quantiles), QUANTILES, axis=0)
            yield zone, np.vstack([kw.mean(axis=0), spread])


def _scaled_to(read: pd.Series, week: np.ndarray, hours: np.ndarray) -> np.ndarray:
    usual = week[0, np.isin(hours, hour_of_week(read.index))]
    if len(usual) and usual.mean() > 0:
        trust = len(read) / (len(read) + TRUST_HOURS)
        week = week * (1 - trust + trust * max(read.mean(), 0) / usual.mean())
    return week if (read < 0).any() else week.clip(0)
