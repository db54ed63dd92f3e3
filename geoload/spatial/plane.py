"""The meters' own CRS, stretched so that a unit is a metre."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from geoload.core.crs import coordinates_m, metric_crs

STRAIGHT_M = 200
"""A segment of this length bends by about a millimetre when it is reprojected."""


@dataclass(frozen=True, eq=False)
class Plane:
    """A linear map from `crs` to metres, true at the centre of the meters.

    A real projection would bend straight lines. Under a linear map, what does not touch in the
    plane does not touch in the output CRS either, degrees included.
    """

    crs: CRS
    origin: np.ndarray
    metres_per_unit: np.ndarray

    @classmethod
    def around(cls, xy: np.ndarray, crs: CRS) -> Plane:
        origin = np.quantile(xy, 0.5, axis=0, method="lower")
        step = 1e-5 if crs.is_geographic else 1.0
        probes = origin + step * np.array([[0, 0], [1, 0], [0, 1]])
        probes_m = coordinates_m(gpd.GeoSeries(shapely.points(probes), crs=crs))
        return cls(crs, origin, (probes_m[1:] - probes_m[0]) / step)

    def to_metres(self, xy: np.ndarray) -> np.ndarray:
        return (xy - self.origin) @ self.metres_per_unit

    def to_crs(self, xy_m: np.ndarray) -> np.ndarray:
        # Element by element, so that equal points stay equal wherever they stand in an array.
        along_x, along_y = np.linalg.inv(self.metres_per_unit)
        return xy_m[:, :1] * along_x + xy_m[:, 1:] * along_y + self.origin

    def layer(self, shapes_m: np.ndarray) -> gpd.GeoSeries:
        """Return shapes of the plane in the CRS, with segments short enough to reproject."""
        dense = shapely.segmentize(shapes_m, STRAIGHT_M)
        return gpd.GeoSeries(shapely.transform(dense, self.to_crs), crs=self.crs)

    def area_km2(self, polygons: gpd.GeoSeries) -> np.ndarray:
        """Return areas on the ground. Far from its centre, the plane itself is not true enough."""
        centre = gpd.GeoSeries([shapely.Point(self.origin)], crs=self.crs)
        return polygons.to_crs(metric_crs(centre)).area.to_numpy() / 1e6
