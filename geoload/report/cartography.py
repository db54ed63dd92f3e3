"""What the maps in SVG share with those of matplotlib."""

import geopandas as gpd
import numpy as np
import shapely

from geoload.report.style import TINTS

MOST_POINTS = 30_000


def located(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return the rows that have a place on a map."""
    return layer[~(layer.geometry.isna() | layer.geometry.is_empty)]


def outermost(points: gpd.GeoSeries) -> gpd.GeoSeries:
    """Return points that reach as far as these do. A city has too many to project them all."""
    if len(points) <= MOST_POINTS:
        return points
    hull = shapely.convex_hull(shapely.linestrings(shapely.get_coordinates(points.array)))
    return gpd.GeoSeries(shapely.points(shapely.get_coordinates(hull)), crs=points.crs)


def zone_colours(zones: gpd.GeoDataFrame) -> dict[int, str]:
    """Give each zone a tint: the least used of those that no neighbour has."""
    near: list[list[int]] = [[] for _ in range(len(zones))]
    if len(zones) > len(TINTS):
        for one, other in zones.sindex.query(zones.geometry.array, "intersects").T:
            near[one].append(other)
    chosen, used = np.full(len(zones), -1), np.zeros(len(TINTS))
    for at, neighbours in enumerate(near):
        taken = np.isin(np.arange(len(TINTS)), chosen[neighbours])
        chosen[at] = np.argmin(used + len(zones) * taken)
        used[chosen[at]] += 1
    return {zone: TINTS[tint] for zone, tint in zip(zones["zone"], chosen, strict=True)}


def scale_bar(width_m: float) -> tuple[float, str]:
    """Return a round length for the scale bar of a map, and its text."""
    power = 10 ** np.floor(np.log10(width_m / 6))
    bar_m = max(step * power for step in (1, 2, 5) if step * power <= width_m / 6)
    return bar_m, f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m"
