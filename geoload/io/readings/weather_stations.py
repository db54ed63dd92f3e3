"""Telling weather stations apart, whether each has its rows, its column or its file."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.core.stations import Stations
from geoload.io.formats.layers import Crs
from geoload.io.formats.map_layers import read_meters
from geoload.io.parse import names

LEAST_SHARE = 0.25
"""Of the hours known during the readings, the share that a station must report to stand alone."""

_TEMPERATURE = r"temp|^(t|tt|t2m?|2t|ta|tair|tavg|tmean|tg|tmp[cf]?)(deg)?[cfk]?$|drybulb"
# Whole words, since Swansea and Birmingham have stations too.
_OTHER_TEMPERATURE = (
    r"(\b|temp|temperature|\bt)(dew(p\w*)?|wet(bulb)?|soil|sea|water|ground|surface|apparent|"
    r"feels?(like)?|min(imum)?|max(imum)?)(\b|temp)|taupunkt|boden|rosee"
)


def temperature_first(name: str) -> tuple[bool, bool]:
    """Rank the air's temperature before other temperatures, and those before the rest."""
    is_one = bool(re.search(_TEMPERATURE, names.key(name)))
    return not is_one, is_one and bool(re.search(_OTHER_TEMPERATURE, " ".join(names.words(name))))


def stacked(tables: list[pd.DataFrame], files: list[str]) -> pd.DataFrame:
    """Join tables indexed by station and time, so that each variable has one column."""
    rows = pd.concat(tables)
    if len(rows.index.unique("station")) > 1:
        return rows
    # Files that follow each other, such as the past and a forecast, are of one station.
    times = pd.concat(table.groupby(level="time").size() for table in tables).index
    if times.duplicated(keep=False).mean() > 0.5 and len(set(files)) == len(files):
        parts = [table.droplevel("station") for table in tables]
        rows = pd.concat(parts, keys=files, names=["station"])
        if (rows.groupby(level="station").count() > 0).sum().max() > 1:
            return rows
        rows = pd.concat(tables)
    return _from_columns(rows)


def _from_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """Turn "temp Kew", "temp Heathrow" and "wind Kew" into two stations with two variables."""
    named = [name for name in rows if temperature_first(name) == (False, False)]
    columns = _alike(rows[named or list(rows)])
    # Without a telling name, only a table of nothing else is taken for temperatures.
    if len(columns) < 2 or (not named and len(columns) < max(3, rows.shape[1])):
        return rows
    shared = set.intersection(*({*names.words(name)} for name in columns))
    variables: dict[str, dict[str, str]] = {name: {name: "temperature"} for name in columns}
    for name in rows.columns.difference(columns, sort=False):
        words = names.words(name)
        own = ((station, {*names.words(station)} - shared) for station in columns)
        station, label = next((pair for pair in own if set() < pair[1] < {*words}), ("", set()))
        variable = "_".join(word for word in words if word not in label) if label else name
        variables[station or columns[0]][name] = variable
    rows = rows.droplevel("station")
    parts = {
        station: rows[list(new)].rename(columns=new).T.groupby(level=0, sort=False).mean().T
        for station, new in variables.items()
    }
    return pd.concat(parts, names=["station"])


def _alike(table: pd.DataFrame) -> list[str]:
    """Return the columns that could be one quantity, in one unit, at places of one area."""
    first = table[table.count().idxmax()]
    beside = table.notna().mul(first, axis=0).where(table.notna())
    table = table.where(beside.notna())
    spread = beside.std()
    is_alike = (
        ((table - beside).std() < 0.7 * spread)
        & ((table - beside).mean().abs() < 3 * spread)
        & (table.std() / spread).between(0.6, 1.67)
    )
    return list(table.columns[is_alike])


def with_gaps_filled(temperature: pd.DataFrame) -> pd.DataFrame:
    """Fill each station's gaps with the others' mean, moved by how much warmer it usually is.

    >>> with_gaps_filled(pd.DataFrame({"hill": [1, 2, None], "town": [5, 6, 9]}))["hill"].round(2)
    0    1.0
    1    2.0
    2    5.0
    Name: hill, dtype: float64
    """
    known = temperature.notna().to_numpy(float)
    if (known == known[:, :1]).all():
        return temperature
    # Least squares for "the hour's value plus the station's offset", with the hours eliminated.
    shares = known / np.maximum(known.sum(axis=1, keepdims=True), 1)
    warmer = temperature.sub(temperature.mean(axis=1), axis=0).sum().to_numpy()
    offsets = np.linalg.lstsq(np.diag(known.sum(axis=0)) - known.T @ shares, warmer, 1e-9)[0]
    area = (temperature - offsets).mean(axis=1).to_numpy()
    return temperature.mask(known == 0, area[:, None] + offsets)


def stations_of(
    temperature: pd.DataFrame,
    is_past: np.ndarray,
    places: pd.DataFrame,
    crs: Crs,
    notes: list[Finding],
) -> Stations | None:
    """Keep the stations that report enough, and place them. `places` has their coordinates."""
    reported = temperature[is_past].notna()
    kept = temperature.columns[reported.sum() >= LEAST_SHARE * reported.any(axis=1).sum()]
    if len(kept) < 2:
        return None
    filled = with_gaps_filled(temperature)[kept]
    if hours := int((filled.count() - temperature[kept].count()).sum()):
        text = f"Filled {count(hours, 'hour')} that a station missed from the other stations."
        notes.append(Finding("weather_station_gaps_filled", text, hours=hours))
    points = _points(places.reindex(kept), crs)
    if points is None and places.shape[1]:
        text = (
            "Not all weather stations could be placed, so meters use those that fit their load. "
            "Give each station a lon and a lat."
        )
        notes.append(Finding("weather_stations_not_placed", text))
    return Stations(filled, points)


def _points(places: pd.DataFrame, crs: Crs) -> gpd.GeoSeries | None:
    try:
        numbered = places.reset_index(drop=True).assign(meter_id=range(len(places)))
        points = read_meters(numbered, crs=crs).geometry.reindex(numbered.index.astype("str"))
    except InputError:
        return None
    return None if (points.isna() | points.is_empty).any() else points.set_axis(places.index)
