"""What a meter's zone neighbours tell: their mean load, or who the nearest are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba import njit
from scipy.spatial import KDTree

from geoload.core.blocks import Block
from geoload.core.crs import coordinates_m
from geoload.core.threads import in_threads
from geoload.forecast.arrays import plain, size_kw
from geoload.forecast.history import History

_compile = njit(cache=True, nogil=True, error_model="numpy")


@dataclass(frozen=True, eq=False)
class ZoneLoads:
    """Sums over the meters of some zones, in which each meter counts as if it had size 1.

    The sums are gathered in one pass, so a meter's neighbours may sit in any block.
    """

    rows: pd.Series
    total: np.ndarray
    reporting: np.ndarray

    @classmethod
    def gather(cls, history: History, meter_ids: pd.Index, days: int) -> "ZoneLoads":
        """Sum the last days of the zones that hold any of `meter_ids`."""
        wanted = pd.Index(history.zones.reindex(meter_ids).dropna().unique())
        members = history.zones[history.zones.isin(wanted)]
        rows = pd.Series(wanted.get_indexer(members), members.index)
        # The extra last row stays empty, for meters without a zone.
        total = np.zeros((len(wanted) + 1, days, 24))
        reporting = np.zeros(total.shape, np.float32)

        def terms(part: Block) -> tuple[np.ndarray, ...]:
            kw = history.by_day(part.view(), days)
            return kw, size_kw(kw).ravel()

        parts = history.last_days(days).select(members.index).parts
        for part, (kw, size) in zip(parts, in_threads(terms, parts), strict=True):
            _add(kw, size, np.array(rows[part.meter_ids]), total, reporting)
        return cls(rows, total, reporting)

    def around(self, meter_ids: pd.Index, kw: np.ndarray) -> np.ndarray:
        """Return the mean of each meter's zone without it, at its size; NaN where none reports."""
        rows = self.rows.reindex(meter_ids, fill_value=-1).to_numpy()
        return _others(plain(kw), size_kw(kw).ravel(), np.array(rows), self.total, self.reporting)


@_compile
def _add(
    kw: np.ndarray, size: np.ndarray, rows: np.ndarray, total: np.ndarray, reporting: np.ndarray
) -> None:
    for n in range(len(kw)):
        own, sums, counts = kw[n].ravel(), total[rows[n]].ravel(), reporting[rows[n]].ravel()
        for at in range(len(own)):
            share = own[at] / size[n]
            sums[at] += 0 if np.isnan(share) else share
            counts[at] += not np.isnan(own[at])


@_compile
def _others(
    kw: np.ndarray, size: np.ndarray, rows: np.ndarray, total: np.ndarray, reporting: np.ndarray
) -> np.ndarray:
    around = np.empty_like(kw)
    for n in range(len(kw)):
        own, sums, counts = kw[n].ravel(), total[rows[n]].ravel(), reporting[rows[n]].ravel()
        means, unit = around[n].ravel(), size[n]
        for at in range(len(own)):
            share, others = own[at] / unit, counts[at] - (not np.isnan(own[at]))
            mean = (sums[at] - (0 if np.isnan(share) else share)) / others * unit
            means[at] = mean if others > 0 else np.nan
    return around


def nearest_in_zone(history: History, meter_ids: pd.Index, neighbours: int) -> np.ndarray:
    """Return each meter's nearest others in its zone, as positions in `meter_ids`; -1 for none.

    In a district with a meter that has no place, the nearest are the next in `meter_ids`.
    """
    nearest = np.full((len(meter_ids), neighbours), -1)
    zones = history.zones.reindex(meter_ids).reset_index(drop=True).dropna()
    if history.meters is None or zones.empty:
        return nearest
    points = history.meters.geometry.loc[meter_ids[zones.index]]
    xy, placed = np.full((len(points), 2), np.nan), (points.is_valid & ~points.is_empty).to_numpy()
    if placed.any():
        xy[placed] = coordinates_m(points[placed])
    for members in zones.groupby(zones).indices.values():
        rows = zones.index.to_numpy()[members]
        ranks = range(1, min(neighbours + 1, len(rows)) + 1)
        spots = xy[members] if np.isfinite(xy[members]).all() else np.arange(len(rows))[:, None]
        found = rows[KDTree(spots).query(spots, k=ranks)[1]]
        # Among meters on one point, a meter need not come first in its own list.
        for row, near in zip(rows, found, strict=True):
            others = near[near != row][:neighbours]
            nearest[row, : len(others)] = others
    return nearest
