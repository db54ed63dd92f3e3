"""Fit a layer's fields into a shapefile."""

import re
from collections.abc import Iterable
from itertools import count

import geopandas as gpd
import pandas as pd

NAME_BYTES = 10


def fitted(layer: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    """Return the layer as a shapefile can hold it, and each shortened `field` with its `name`."""
    # A shapefile's dates have no time of day.
    times = layer.select_dtypes(["datetime", "datetimetz"])
    layer = layer.assign(**{name: times[name].astype("str") for name in times})
    short = short_names(layer.columns.drop(layer.geometry.name))
    key = pd.DataFrame({"field": list(short.values()), "name": list(short)})
    return layer.rename(columns=short), key


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Rename the fields that are too long, or that differ only in letter case.

    >>> short_names(["baseline_kwh", "baselines_kwh", "kw", "kW"])
    {'baseline_kwh': 'baseli_kwh', 'baselines_kwh': 'basel_kwh2', 'kW': 'kW2'}
    """
    names = list(names)
    kept = {name.casefold(): name for name in reversed(names) if _size(name) <= NAME_BYTES}
    short = {}
    for name in names:
        if kept.get(name.casefold()) != name:
            endings = ("" if number == 1 else str(number) for number in count(1))
            tries = (_cut(name, NAME_BYTES - len(ending)) + ending for ending in endings)
            short[name] = next(field for field in tries if field.casefold() not in kept)
            kept[short[name].casefold()] = short[name]
    return short


def _cut(name: str, size: int) -> str:
    """Trim the longest word first, so that a unit at the end survives."""
    words = re.findall(r"_|[^_]+", name)
    while _size("".join(words)) > size:
        at = max(range(len(words)), key=lambda at: len(words[at]))
        words[at] = words[at][:-1]
    return "".join(words)


def _size(name: str) -> int:
    return len(name.encode())
