"""Meter locations that cannot be right."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from geoload.core.errors import InputError, some
from geoload.core.excluded import exclude_where
from geoload.core.findings import Finding

FAR_M = 1_000_000
"""Meters beyond this distance from the centre, and beyond a wide gap, belong to no one study."""

SWAPPED_M = 50_000
"""Beyond this distance, meters that a swap of x and y would bring home count as swapped."""


def locate(meters: gpd.GeoDataFrame) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Return earth-centred (n, 3) positions in metres, which are usable, and why others are not."""
    _check(meters)
    points = meters.geometry.to_numpy()
    present = ~(shapely.is_missing(points) | shapely.is_empty(points))
    xy = np.full((len(meters), 2), np.nan)
    xy[present] = shapely.get_coordinates(points[present])
    xyz_m = _earth_centred(xy, meters.crs)
    # A placeholder 0, 0 may have been reprojected since, in either direction.
    null_island = np.linalg.norm(xyz_m - _earth_centred(np.zeros((1, 2)), CRS(4326)), axis=1) < 1
    zero, impossible = null_island | (xy == 0).all(axis=1), ~np.isfinite(xyz_m).all(axis=1)
    swapped, far = np.zeros((2, len(meters)), bool)
    if (usable := ~zero & ~impossible).any():
        swapped[usable], far[usable] = _astray(xy[usable], xyz_m[usable], meters.crs)
    faults = {
        Finding("no_coordinates", "no coordinates"): np.isnan(xy).any(axis=1),
        Finding("zero_coordinates", "coordinates are 0, 0"): zero,
        Finding(
            "impossible_coordinates", "coordinates are impossible in the layer's CRS"
        ): impossible,
        Finding("swapped_axes", "far from the other meters; x and y look swapped"): swapped,
        Finding("far_away", f"over {FAR_M // 1000:,} km from most meters"): far,
    }
    return xyz_m, usable & ~swapped & ~far, exclude_where("location", meters.index, faults)


def _check(meters: gpd.GeoDataFrame) -> None:
    if not isinstance(meters, gpd.GeoDataFrame):
        raise InputError("The meters must be a GeoDataFrame of points. Use read_meters.")
    if meters.crs is None or not (meters.crs.is_geographic or meters.crs.is_projected):
        raise InputError("The meters have no CRS that places them on Earth. Pass --crs.")
    if meters.index.has_duplicates:
        twice = some(meters.index[meters.index.duplicated()])
        raise InputError(f"The meters list {twice} more than once. Keep one row for each meter.")
    if (other := shapely.get_type_id(meters.geometry.array) > 0).any():
        raise InputError(
            f"Meters {some(meters.index[other])} are not single points. Use their centroids."
        )


def _earth_centred(xy: np.ndarray, crs: CRS) -> np.ndarray:
    lon, lat = Transformer.from_crs(crs, 4326, always_xy=True).transform(*xy.T.copy())
    to_xyz = Transformer.from_crs(4326, 4978, always_xy=True)
    return np.column_stack(to_xyz.transform(lon, lat, np.zeros(len(xy))))


def _astray(xy: np.ndarray, xyz_m: np.ndarray, crs: CRS) -> np.ndarray:
    """Mark the meters that a swap of x and y would bring home, and those that are far away."""
    centre = np.quantile(xyz_m, 0.5, axis=0, method="lower")
    away_m = np.linalg.norm(xyz_m - centre, axis=1)
    outer_m = np.sort(away_m)[(len(away_m) - 1) // 2 :]
    marks = np.zeros((2, len(xy)), bool)
    gaps = np.flatnonzero((outer_m[1:] > 5 * outer_m[:-1]) & (outer_m[1:] > SWAPPED_M))
    if gaps.size:
        beyond = np.flatnonzero(away_m > outer_m[gaps[0]])
        swapped_m = np.linalg.norm(_earth_centred(xy[beyond, ::-1], crs) - centre, axis=1)
        if (wide := gaps[outer_m[gaps + 1] > FAR_M]).size:
            marks[1] = away_m > outer_m[wide[0]]
        home = swapped_m < np.minimum(away_m[beyond] / 5, 2 * outer_m[gaps[0]] + SWAPPED_M)
        marks[0, beyond[home]] = True
    return marks
