"""Join the meters that took each other's place at one point, so that a home counts once."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.blocks import BlockStore
from geoload.core.crs import at_one_point
from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.ids import is_among, one_to_one
from geoload.core.readings import DAY, Readings
from geoload.prepare.service import LONGEST_OVERLAP, SWAP_WITHIN, spans


def lives(readings: Readings) -> pd.DataFrame:
    """Return the `start` and `end` of each meter's use, its mean `kw`, and the `share` above zero.

    Zeros do not count, since exports pad a meter before it is fitted and after it is removed.
    """
    return pd.concat(readings.map(_lives, "Finding swapped meters"))


def find_swaps(meters: pd.DataFrame, points: gpd.GeoSeries) -> pd.Series:
    """Return, by old id, the id that started at its point within days of its end.

    `meters` are their `lives`. In a block of flats, the nearest dates and sizes decide.
    """
    meters = meters[is_among(meters.index, points.index)]
    ended, begun = meters["end"] < meters["end"].max(), meters["start"] > meters["start"].min()
    pairs = at_one_point(points[meters.index[ended]], points[meters.index[begun]])
    old, new = (meters.loc[pairs[side]].reset_index(drop=True) for side in ("old", "new"))
    pause = new["start"] - old["end"]
    in_turn = (new["start"] > old["start"]) & (new["end"] > old["end"])
    # Two machines that seldom run take turns by chance.
    apart = (new["read_start"] > old["read_start"]) | (new["share"] + old["share"] > 1)
    fits = in_turn & apart & pause.between(-LONGEST_OVERLAP, SWAP_WITHIN)
    pairs["cost"] = pairs["metres"] + pause.abs() / DAY + np.abs(np.log(new["kw"] / old["kw"]))
    return one_to_one(pairs[fits].sort_values(["cost", "old", "new"])).sort_index()


def join_swaps(readings: Readings, successor: pd.Series) -> Readings:
    """Give each supply point's whole history to its latest id, and leave the others blank."""
    if successor.empty:
        return readings
    latest = successor
    while (replaced := latest.isin(successor.index)).any():
        latest = latest.mask(replaced, latest.map(successor))
    store, parts = BlockStore(), []
    for part in readings.parts:
        if len(earlier := latest[is_among(pd.Index(latest), part.meter_ids)]):
            olds = readings.select(earlier.index).to_frame()
            part = store.keep(_joined(part.load(), olds, earlier))
        parts.append(part)
    note = Finding(
        "swaps_joined",
        f"Joined {count(len(latest), 'meter')} to the one that replaced it at the same point "
        f'(first: "{successor.index[0]}" to "{successor.iloc[0]}").',
        meters=len(latest),
    )
    why = 'replaced by a meter at the same point, which has the id "{}"'
    reasons = {old: Finding("replaced", why.format(new), by=new) for old, new in latest.items()}
    return replace(readings, parts=tuple(parts), notes=(*readings.notes, note)).without(reasons)


def _lives(block: pd.DataFrame) -> pd.DataFrame:
    size = np.abs(block.to_numpy())
    in_use = np.fmax(size, 0, out=size) > 0
    table, used = spans(block, in_use), pd.Series(in_use.sum(axis=0, dtype=np.int32), block.columns)
    step = block.index[1] - block.index[0]
    return table.assign(
        read_start=spans(block)["start"],
        kw=size.sum(axis=0, dtype=float) / used,
        share=used / ((table["end"] - table["start"]) / step),
    )


def _joined(block: pd.DataFrame, olds: pd.DataFrame, latest: pd.Series) -> pd.DataFrame:
    kw, in_use = block.to_numpy(copy=True), olds.abs() > 0
    for old, end in spans(olds, in_use.to_numpy())["end"].sort_values(ascending=False).items():
        own = kw[:, block.columns.get_loc(latest[old])]
        fitted = np.argmax(np.abs(own) > 0)
        own[:fitted] = olds[old].where(olds.index < end).iloc[:fitted]
    return pd.DataFrame(kw, block.index, block.columns, copy=False)
