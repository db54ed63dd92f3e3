"""Join the meters that took each other's place at one point, so that a home counts once."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from geoload.core.blocks import BlockStore
from geoload.core.crs import sites_of
from geoload.core.errors import count
from geoload.core.ids import is_among
from geoload.core.readings import Readings
from geoload.prepare.service import DAY, SWAP_WITHIN, spans


def find_swaps(readings: Readings, points: gpd.GeoSeries) -> pd.Series:
    """Return, by old id, the id that started at the same point within days of its end."""
    site = sites_of(points[is_among(points.index, readings.meter_ids)])
    site = site[site.duplicated(keep=False)]
    pairs: dict[str, str] = {}
    if len(site):
        meters = pd.concat(readings.select(site.index).map(_lives, "Finding swapped meters"))
        by_site = meters.groupby(site.reindex(meters.index))
        in_turn = by_site["start"].transform("max") >= by_site["end"].transform("min") - DAY
        for _, at_site in meters[in_turn].groupby(site):
            pairs |= _paired(at_site)
    return pd.Series(pairs, dtype="str").sort_index()


def join_swaps(readings: Readings, successor: pd.Series) -> Readings:
    """Give each supply point's whole history to its latest id, and leave the others blank."""
    if successor.empty:
        return readings
    latest = successor
    while (replaced := latest.isin(successor.index)).any():
        latest = latest.mask(replaced, latest.map(successor))
    store, parts = BlockStore(), []
    for part in readings.parts:
        earlier = latest[is_among(pd.Index(latest), part.meter_ids)]
        if len(earlier):
            olds = readings.select(earlier.index).to_frame()
            part = store.keep(_joined(part.load(), olds, earlier))
        parts.append(part)
    note = (
        f"Joined {count(len(latest), 'meter')} to the one that replaced it at the same point "
        f'(first: "{successor.index[0]}" to "{successor.iloc[0]}").'
    )
    joined = replace(readings, parts=tuple(parts), notes=(*readings.notes, note))
    return joined.without(
        'replaced by a meter at the same point, which has the id "' + latest + '"'
    )


def _lives(block: pd.DataFrame) -> pd.DataFrame:
    """An export may pad a meter with zeros before it is fitted, or after it is removed."""
    in_use = block.where(block != 0)
    return spans(in_use).join(spans(block).add_prefix("read_")).assign(kw=in_use.abs().median())


def _paired(meters: pd.DataFrame) -> dict[str, str]:
    """Pair the meters of one site. In a block of flats, the nearest dates and sizes decide."""
    start, end, read_start, read_end = (
        ((meters[name] - meters["start"].iloc[0]) / DAY).to_numpy()
        for name in ("start", "end", "read_start", "read_end")
    )
    pause, size = start - end[:, None], np.log(meters["kw"].to_numpy(float))
    # Two meters that report side by side are two, however long either of them reads zero.
    apart = (read_start - end[:, None] >= -1) | (start - read_end[:, None] >= -1)
    later = (start > start[:, None]) & (end > end[:, None])
    fits = later & apart & (pause >= -1) & (pause <= SWAP_WITHIN / DAY)
    cost = np.where(fits, np.abs(pause) + np.abs(size - size[:, None]), 1e6)
    pairs = zip(*linear_sum_assignment(cost), strict=True)
    return {meters.index[old]: meters.index[new] for old, new in pairs if fits[old, new]}


def _joined(block: pd.DataFrame, olds: pd.DataFrame, latest: pd.Series) -> pd.DataFrame:
    kw, in_use = block.to_numpy(copy=True), olds.where(olds != 0)
    for old in spans(in_use).sort_values("end", ascending=False).index:
        own, earlier = kw[:, block.columns.get_loc(latest[old])], olds[old].to_numpy()
        fitted = np.argmax(np.abs(own) > 0)
        removed = np.flatnonzero(in_use[old].notna())[-1] + 1
        own[:fitted] = np.where(np.arange(fitted) < removed, earlier[:fitted], np.nan)
    return pd.DataFrame(kw, block.index, block.columns, copy=False)
