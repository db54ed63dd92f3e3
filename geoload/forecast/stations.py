"""Which weather stations each meter follows: the near ones, or else those that fit its load.

Ranking stations by their fit and averaging the best follows Hong, Wang and White (2015),
"Weather station selection for electric load forecasting".
"""

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from geoload.core.crs import coordinates_m, metric_crs
from geoload.core.readings import WEEK_HOURS
from geoload.core.stations import Stations

CHOSEN = 3
"""Stations whose temperatures are averaged for a meter, at most."""

FARTHEST = 2
"""How many times as far as the nearest a station may be."""

LEAST_HOURS = 7 * WEEK_HOURS
"""Hours read, like the same hour a week before, below which a fit tells no stations apart."""

FITTED_HOURS = 105 * WEEK_HOURS
"""The last hours on which stations are compared."""

EVIDENCE = 6
"""What stations must gain over the area: the fall of the log squared error, times the days."""


def by_weather(
    weather: pd.DataFrame,
    stations: Stations | None,
    points: gpd.GeoSeries | None,
    block: pd.DataFrame,
) -> Iterator[tuple[np.ndarray, pd.DataFrame]]:
    """Part the meters of a block into groups that share their weather.

    Parameters
    ----------
    weather
        The area's, temperature first.
    stations
        Each station's temperature. Without them all meters are one group.
    points
        Where meters are, by id. Meters may be missing.
    block
        Past load, with a row per hour.

    Yields
    ------
    The positions of a group's columns, and `weather` with the temperature of its stations.
    """
    if stations is None:
        yield np.arange(block.shape[1]), weather
        return
    area = weather.iloc[:, 0]
    temperature = stations.temperature.reindex(weather.index)
    chosen = _near(stations, points, block.columns)
    if (unplaced := ~chosen.any(axis=1)).any():
        past = block.iloc[-FITTED_HOURS:, unplaced]
        chosen[unplaced] = _fitting(temperature.reindex(past.index), area.reindex(past.index), past)
    for own, members in _groups(chosen):
        local = weather.copy()
        if own.any():
            mean = temperature.loc[:, own].mean(axis=1)
            local[area.name] = mean.fillna(area).where(area.notna())
        yield members, local


def _groups(chosen: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each distinct row, and where it occurs."""
    rows, group = np.unique(chosen, axis=0, return_inverse=True)
    return ((row, np.flatnonzero(group == at)) for at, row in enumerate(rows))


def _least(costs: np.ndarray) -> np.ndarray:
    """Mark the best stations in (meters, stations). Of few, that is the better half."""
    ranks = costs.argsort(axis=1, kind="stable").argsort(axis=1)
    return ranks < min(CHOSEN, (costs.shape[1] + 1) // 2)


def _near(stations: Stations, points: gpd.GeoSeries | None, meter_ids: pd.Index) -> np.ndarray:
    """Mark each meter's near stations: (meters, stations). One without a point has none."""
    chosen = np.zeros((len(meter_ids), stations.temperature.shape[1]), bool)
    if points is None or stations.points is None:
        return chosen
    points = points.reindex(meter_ids)
    if (placed := ~(points.isna() | points.is_empty).to_numpy()).any():
        crs = metric_crs(stations.points)
        metres = cdist(coordinates_m(points[placed], crs), coordinates_m(stations.points, crs))
        chosen[placed] = _least(metres) & (metres <= FARTHEST * metres.min(axis=1, keepdims=True))
    return chosen


def _fitting(temperature: pd.DataFrame, area: pd.Series, block: pd.DataFrame) -> np.ndarray:
    """Mark the stations that explain each meter's load, where they do so better than the area."""
    chosen = np.zeros((block.shape[1], temperature.shape[1]), bool)
    known = area.notna() & temperature.notna().all(axis=1)
    changes = _weekly_change(block.where(known, axis=0).to_numpy(float))
    hours = (~np.isnan(changes)).sum(axis=0)
    fitted = np.flatnonzero((hours >= LEAST_HOURS) & (np.abs(changes) > 0).any(axis=0))
    if not len(fitted):
        return chosen
    changes = changes[:, fitted]
    limit = 4 * np.sqrt(np.nanmean(changes**2, axis=0))
    read, changes = ~np.isnan(changes), np.nan_to_num(changes.clip(-limit, limit))
    knots = area.quantile([0.15, 0.4, 0.65, 0.85]).to_numpy()

    def error(degrees: pd.Series, meters: np.ndarray | slice = slice(None)) -> np.ndarray:
        return _squared_error(_terms(degrees, knots), changes[:, meters], read[:, meters])

    of_area = error(area)
    of_each = np.column_stack([error(degrees) for _, degrees in temperature.items()])
    for own, meters in _groups(_least(of_each)):
        gain = np.log(of_area[meters] / error(temperature.loc[:, own].mean(axis=1), meters))
        chosen[fitted[meters[gain * hours[fitted[meters]] / 24 > EVIDENCE]]] = own
    return chosen


def _weekly_change(hourly: np.ndarray) -> np.ndarray:
    """Subtract the week before, and with it a meter's habits and its level."""
    return hourly[WEEK_HOURS:] - hourly[:-WEEK_HOURS]


def _terms(degrees: pd.Series, knots: np.ndarray) -> np.ndarray:
    """Return the weekly changes of a bent line in the temperature, now and over the last hours."""
    both = np.column_stack([degrees, degrees.ewm(halflife=8).mean()])
    terms = np.hstack([both, *(np.maximum(both - knot, 0) for knot in knots)])
    return np.nan_to_num(_weekly_change(terms))


def _squared_error(terms: np.ndarray, changes: np.ndarray, read: np.ndarray) -> np.ndarray:
    """Regress each column of `changes` on `terms`, in the hours that it was read."""
    width = terms.shape[1]
    gram = np.tile(terms.T @ terms, (changes.shape[1], 1, 1))
    gappy, hours = ~read.all(axis=0), ~read.all(axis=1)
    products = (terms[hours, :, None] * terms[hours, None, :]).reshape(-1, width**2)
    ridge = 1e-9 * (np.trace(gram[0]) + 1) * np.eye(width)
    gram[gappy] -= (~read[np.ix_(hours, gappy)].T @ products).reshape(-1, width, width)
    moments = changes.T @ terms
    slopes = np.linalg.solve(gram + ridge, moments[..., None])[..., 0]
    total = np.einsum("hm,hm->m", changes, changes)
    return np.maximum(total - (slopes * moments).sum(axis=1), 1e-9 * total)
