"""The week of a place, as a blend of its zone's meters and the nearest ones."""

from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from geoload.core.crs import metric_crs
from geoload.report.cartography import located
from geoload.spatial.skill import NEAREST_SITES

TRIED_SITES = 5000
REACH_SPACINGS = 1.5
"""Outside the zones, the nearest meters speak for a place within this many times their spacing."""


@dataclass(frozen=True, eq=False)
class Blend:
    """Shape and size are blended apart, or one large site would shape all its neighbours.

    `shapes` and `sizes_kw` have a row for each site and then for each zone. `shape_mix` and
    `size_mix` weigh those rows for each place. `near_share` is the nearest sites' part in a shape.
    """

    shapes: np.ndarray
    sizes_kw: np.ndarray
    shape_mix: sparse.csr_array
    size_mix: sparse.csr_array
    near_share: float

    @classmethod
    def of(
        cls,
        places: gpd.GeoSeries,
        zone: pd.Series,
        meters: gpd.GeoDataFrame,
        weeks_kw: pd.DataFrame,
    ) -> Self:
        """Blend for `places` in their `zone`, from the `weeks_kw` of `meters` that have a zone."""
        meters, weeks = meters.loc[weeks_kw.index], weeks_kw.to_numpy(np.float32)
        own = np.hstack([weeks, np.abs(weeks).mean(axis=1, keepdims=True)])
        in_zone, zones = pd.factorize(meters["zone"])
        crs = metric_crs(located(meters))
        site, sites = pd.factorize(_xy_m(meters.geometry, crs))
        rows = np.vstack(
            [_averaging(site, len(sites)) @ own, _averaging(in_zone, len(zones)) @ own]
        )
        home, xy_m = zones.get_indexer(zone), _xy_m(places, crs)
        near, shares = np.zeros((len(places), NEAREST_SITES), int), np.zeros(2)
        reached = np.zeros(len(places), bool)
        if len(sites) > NEAREST_SITES:
            tree, known = KDTree(_pairs(sites)), np.isfinite(xy_m)
            gaps_m, near[known] = tree.query(_pairs(xy_m[known]), NEAREST_SITES)
            spacing_m = tree.query(tree.data[near[known, 0]], [5])[0][:, 0]
            reached[known] = gaps_m[:, 0] <= REACH_SPACINGS * spacing_m
            shares = _near_shares(own, site, in_zone, rows, tree)
        columns = np.column_stack([near, len(sites) + np.maximum(home, 0)])

        def mix(share: float) -> sparse.csr_array:
            nearest, zoned = np.where(home >= 0, share, reached), (home >= 0) * (1 - share)
            weights = np.column_stack([*[nearest / NEAREST_SITES] * NEAREST_SITES, zoned])
            starts = np.arange(len(places) + 1) * columns.shape[1]
            parts = weights.astype(np.float32).ravel(), columns.ravel(), starts
            return sparse.csr_array(parts, shape=(len(places), len(rows)))

        return cls(
            _scaled(rows)[:, :-1].copy(), rows[:, -1], mix(shares[0]), mix(shares[1]), shares[0]
        )

    def weeks_kw(self, places: np.ndarray) -> np.ndarray:
        """Return the week of the places with these numbers. NaN where no meter speaks for one."""
        sizes_kw = self.size_mix[places] @ self.sizes_kw
        sizes_kw[self.size_mix[places].sum(axis=1) == 0] = np.nan
        return (self.shape_mix[places] @ self.shapes) * sizes_kw[:, None]


def _near_shares(
    own: np.ndarray, site: np.ndarray, zone: np.ndarray, rows: np.ndarray, tree: KDTree
) -> np.ndarray:
    """Return the nearest sites' shares, in shape and size, that best guess a site left out."""
    tried = np.flatnonzero((site >= 0) & (site % -(-tree.n // TRIED_SITES) == 0))
    near = tree.query(tree.data[site[tried]], NEAREST_SITES + 1)[1][:, 1:]
    together = pd.DataFrame(own[tried]).groupby([site[tried], zone[tried]])
    in_zone = np.bincount(zone)[zone[tried], None]
    others = in_zone - together.transform("size").to_numpy()[:, None]
    sums = rows[tree.n + zone[tried]] * in_zone - together.transform("sum").to_numpy()
    by_zone = _scaled(np.where(others > 0, sums / np.maximum(others, 1), own.mean(axis=0)))
    lead = sum(_scaled(rows[one]) for one in near.T) / NEAREST_SITES - by_zone
    fits, squares = ((lead * one).sum(axis=0) for one in (_scaled(own[tried]) - by_zone, lead))
    shares = [fits[part].sum() / max(squares[part].sum(), 1e-12) for part in (np.s_[:-1], -1)]
    return np.clip(shares, 0, 1)


def _scaled(rows: np.ndarray) -> np.ndarray:
    """Divide weeks in kW by their size, which is the last column and stays."""
    return np.hstack([rows[:, :-1] / np.maximum(rows[:, -1:], 1e-9), rows[:, -1:]])


def _averaging(group: np.ndarray, groups: int) -> sparse.csr_array:
    members = np.flatnonzero(group >= 0)
    weights = (1 / np.bincount(group[members])[group[members]]).astype(np.float32)
    return sparse.csr_array((weights, (group[members], members)), shape=(groups, len(group)))


def _xy_m(points: gpd.GeoSeries, crs: object) -> np.ndarray:
    """Return x + iy to a tenth of a metre, or NaN."""
    points = points.to_crs(crs)
    return (points.x.to_numpy() + 1j * points.y.to_numpy()).round(1)


def _pairs(xy: np.ndarray) -> np.ndarray:
    return np.column_stack([xy.real, xy.imag])
