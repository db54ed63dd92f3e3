"""Distances in metres, whatever the CRS of a layer."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geoload.core.errors import InputError

SURVEY_M = 5


def metric_crs(points: gpd.GeoDataFrame | gpd.GeoSeries) -> CRS:
    """Return a projection centred on `points`, in which a unit is a metre on the ground.

    A projected layer gets one too: it may be in feet, or stretched as Web Mercator is.
    """
    if points.crs is None:
        raise InputError(
            'The meters have no CRS. Give them one, for example meters.set_crs("EPSG:4326").'
        )
    lon, lat = shapely.get_coordinates(points.geometry.to_crs(4326).array).T
    # Measured from one of the points, the median also holds across the 180th meridian.
    centre_lon = lon[0] + np.median((lon - lon[0] + 180) % 360 - 180)
    centre = {"lon_0": round(centre_lon, 2), "lat_0": round(np.median(lat), 2)}
    return CRS.from_dict({"proj": "aeqd", "datum": "WGS84", "units": "m", **centre})


def coordinates_m(points: gpd.GeoDataFrame | gpd.GeoSeries, crs: CRS | None = None) -> np.ndarray:
    """Return the (n, 2) coordinates of `points` in `crs`, by default in their `metric_crs`."""
    return shapely.get_coordinates(points.geometry.to_crs(crs or metric_crs(points)).array)


def at_one_point(old: gpd.GeoSeries, new: gpd.GeoSeries) -> pd.DataFrame:
    """List the `old` and `new` points that two surveys of one place may give, `metres` apart."""
    old, new = (side[side.is_valid & ~side.is_empty] for side in (old, new))
    if len(old) and len(new):
        old, new = old.to_crs(crs := metric_crs(old)), new.to_crs(crs)
    one, other = new.sindex.query(old.array, "dwithin", distance=SURVEY_M)
    metres = shapely.distance(old.array[one], new.array[other])
    return pd.DataFrame({"old": old.index[one], "new": new.index[other], "metres": metres})


def timezone_at(points: gpd.GeoSeries) -> str | None:
    """Name the time zone in which most of the points lie."""
    from tzfpy import get_tz

    points = points[~(points.isna() | points.is_empty)]
    places = shapely.get_coordinates(points.iloc[:: 1 + len(points) // 200].to_crs(4326).array)
    zones = [get_tz((x + 180) % 360 - 180, y) for x, y in places if np.isfinite(x) and abs(y) <= 90]
    return pd.Series(zones).mode()[0] if zones else None
