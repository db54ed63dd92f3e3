"""Zone skill: how much zones tell about the load shape of a place that they never saw."""

from collections.abc import Callable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.cluster.shapes import Shapes
from geoload.core.crs import coordinates_m
from geoload.spatial.folds import Folds, dealt_folds
from geoload.spatial.graph import means_by
from geoload.spatial.rules import Rule
from geoload.spatial.sites import nearest

NEAREST_SITES = 8
FEWEST_SITES = 20


@dataclass(frozen=True)
class Skill:
    """Shares of the squared error of the area's mean shape that a guess saves on hidden meters.

    Attributes
    ----------
    zones
        By the mean shape of their zone. 1 is perfect, and 0 or less tells nothing.
    nearest
        By the mean of the eight nearest sites, which is near the most that a map can tell.
        NaN without coordinates.
    meters
        How many were hidden, a tenth of the sites at a time.
    """

    zones: float
    nearest: float
    meters: int


@dataclass(frozen=True, eq=False)
class MeterShapes:
    """The meters' `shapes` with the `rest` of `Shapes`, their `site`, and where the sites lie."""

    shapes: np.ndarray
    rest: float
    site: np.ndarray
    xy_m: np.ndarray | None

    def among(self, kept: np.ndarray) -> "MeterShapes":
        """Keep the meters of some sites, which are renumbered as by `Graph.among`."""
        if kept.all():
            return self
        own, xy_m = kept[self.site], None if self.xy_m is None else self.xy_m[kept]
        return MeterShapes(self.shapes[own], self.rest, (np.cumsum(kept) - 1)[self.site[own]], xy_m)

    def by_drawn_zones(self, folds: Folds, rule: Rule) -> Skill | None:
        """Redraw the zones without each fold. A hidden site takes the nearest zoned site's."""

        def zones(number: int) -> np.ndarray:
            zone, xy_m = folds.without(number, rule).zone.copy(), folds.sites.xy_m
            if (zoned := zone >= 0).any():
                hidden = folds.hidden[number]
                zone[hidden] = zone[zoned][nearest(xy_m[zoned], xy_m[hidden])[1][:, 0]]
            return zone[self.site]

        # max-p takes seconds for each fold.
        return self.over(folds.hidden[: 2 if rule.name == "max-p" else None], zones)

    def over(self, folds: np.ndarray, zones: Callable[[int], np.ndarray]) -> Skill | None:
        """Score the meters' `zones` in each of the `folds`, whose rows mark the hidden sites."""
        if folds.shape[1] < FEWEST_SITES:
            return None
        shapes, errors, at_sites = self.shapes, np.zeros(3), means_by(self.site, self.shapes)
        for number, kept in enumerate(~folds):
            zone = zones(number) + 1
            hidden = ~kept[self.site]
            area = means_by(hidden.astype(int), shapes)[0]
            counted = ~hidden & (zone > 0)
            by_zone = means_by(zone, shapes, counted.astype(float))
            by_zone[np.bincount(zone, counted) == 0] = area
            around = np.nan * area
            if self.xy_m is not None:
                ranks = range(1, NEAREST_SITES + 1)
                near = nearest(self.xy_m[kept], self.xy_m[self.site[hidden]], ranks)[1]
                around = sum(at_sites[one] for one in np.flatnonzero(kept)[near].T) / NEAREST_SITES
            guesses = by_zone[zone[hidden]], around, area
            truth = shapes[hidden]
            errors += [((truth - guess) ** 2).sum() for guess in guesses]
            errors += hidden.sum() * self.rest
        if errors[2] < 1e-12 * (meters := int(folds.max(axis=0)[self.site].sum())):
            return None
        return Skill(float(1 - errors[0] / errors[2]), float(1 - errors[1] / errors[2]), meters)


def skill_of_districts(
    district: pd.Series, shapes: Shapes, points: gpd.GeoSeries, seed: int
) -> Skill | None:
    """Score each meter's given `district`, which it keeps when it is hidden.

    Meters are hidden by site where most have `points`, and else one by one.
    """
    district = district[shapes.scores.index.intersection(district.dropna().index)].sort_index()
    located = district.index.intersection(points.index)
    site, xy_m = np.arange(len(district)), None
    if len(located) > len(district) / 2:
        district = district[located]
        sites, site = np.unique(
            coordinates_m(points[located]).round(1) @ [1, 1j], return_inverse=True
        )
        xy_m = np.column_stack([sites.real, sites.imag])
    shaped, codes = (
        MeterShapes(shapes.at(district.index), shapes.rest, site, xy_m),
        pd.factorize(district)[0],
    )
    folds = dealt_folds(site.max(initial=-1) + 1, np.random.default_rng(seed))
    return shaped.over(folds, lambda _: codes)
