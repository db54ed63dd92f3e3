"""Outlines of zones that give no household's place away."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoload.core.crs import coordinates_m
from geoload.core.errors import InputError
from geoload.spatial.locations import locate

FINEST_GRID_M = 100.0
MOST_SQUARES = 500_000
CROWD = 5
"""Meters that the median meter's square holds, and that a detached piece of a zone needs."""


def coarse_outlines(
    zones: gpd.GeoDataFrame, meters: gpd.GeoDataFrame, grid_m: float | None = None
) -> tuple[gpd.GeoSeries, float | None]:
    """Redraw zones in whole squares of the UTM grid, and return them with the squares' side.

    A true outline runs in arcs around meters and halfway between them, and has holes around those
    left out, so that points can be worked out from it. Here, no vertex follows from a point.
    A user's polygons are redrawn too: they may be plots of land, or zones that geoload drew.
    A district without a located meter gets no outline.
    """
    members = meters[locate(meters)[1] & meters["zone"].isin(zones["zone"])]
    blank = gpd.GeoSeries([None] * len(zones), zones.index, crs=zones.crs)
    if members.empty:
        return blank, None
    zones = zones[zones["zone"].isin(members["zone"])]
    crs = members.iloc[:1].estimate_utm_crs()
    xy_m, zone = coordinates_m(members, crs), members["zone"].to_numpy(int)
    parts = zones.set_index("zone").geometry.to_crs(crs).explode()
    parts = parts[np.isfinite(parts.bounds).all(axis=1)]
    grid_m = _within_reach(grid_m, _crowded_grid_m(xy_m), parts.envelope.area.sum())
    # In these units, each square runs from one whole number to the next.
    xy = xy_m / grid_m
    areas = parts.scale(1 / grid_m, 1 / grid_m, origin=(0, 0))
    homes = pd.DataFrame(np.floor(xy), columns=["x", "y"]).assign(zone=zone)
    claims = homes.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    lived_in = claims.index.to_frame(index=False)
    squares = pd.concat([lived_in, *(_covered(*area) for area in areas.items())])
    squares = squares.drop_duplicates(["x", "y"])
    # A zone that wins no square, as a block of flats may, shares its fullest one.
    crowded_out = lived_in[~lived_in["zone"].isin(squares["zone"])].drop_duplicates("zone")
    rows = homes.groupby("zone").indices
    shapes = {
        number: _settled(own, np.floor(xy[rows[number]]) + 0.5)
        for number, own in pd.concat([squares, crowded_out]).groupby("zone")
    }
    whole = gpd.GeoSeries(_without_holes([shapes[n] for n in zones["zone"]]), zones.index, crs=crs)
    return whole.scale(grid_m, grid_m, origin=(0, 0)).to_crs(zones.crs).reindex(blank.index), grid_m


def _crowded_grid_m(xy_m: np.ndarray) -> float:
    grid_m = FINEST_GRID_M
    while grid_m < np.ptp(xy_m, axis=0).max():
        counts = pd.DataFrame(xy_m // grid_m).value_counts().to_numpy()
        if np.median(counts.repeat(counts)) >= CROWD:
            break
        grid_m *= 2
    return grid_m


def _within_reach(asked_m: float | None, crowded_m: float, extent_m2: float) -> float:
    """Widen the default squares until vast zones have few enough. Refuse a wish for far more."""
    if asked_m is None:
        while extent_m2 / crowded_m**2 > MOST_SQUARES:
            crowded_m *= 2
        return crowded_m
    if extent_m2 / asked_m**2 > 4 * MOST_SQUARES:
        raise InputError(
            f"--grid-m {asked_m:g} is too fine for zones that span {extent_m2 / 1e6:,.0f} km². "
            "Raise it, or leave it out."
        )
    return asked_m


def _covered(zone: int, area: shapely.Geometry) -> pd.DataFrame:
    """List the squares whose centres lie in `area`."""
    west, south, east, north = np.floor(area.bounds)
    x, y = np.meshgrid(np.arange(west, east + 1), np.arange(south, north + 1))
    shapely.prepare(area)
    inside = shapely.contains_xy(area, x + 0.5, y + 0.5)
    return pd.DataFrame({"x": x[inside], "y": y[inside], "zone": zone})


def _settled(squares: pd.DataFrame, homes: np.ndarray) -> np.ndarray:
    """Join squares into pieces, and drop the lesser pieces that would point at a few homes."""
    y, x = squares.sort_values(["y", "x"])[["y", "x"]].to_numpy().T
    # A row's adjacent squares make one box, so that the work follows the outline and not the area.
    first = np.append(True, (np.diff(y) != 0) | (np.diff(x) != 1))
    rows = shapely.box(x[first], y[first], x[np.roll(first, -1)] + 1, y[first] + 1)
    # Neighbours must share every corner, or they would part when they are reprojected.
    joined = shapely.transform(shapely.segmentize(shapely.union_all(rows), 1), np.round)
    pieces = shapely.get_parts(joined)
    piece, _ = shapely.STRtree(shapely.points(homes)).query(pieces, predicate="contains")
    counts = np.bincount(piece, minlength=len(pieces))
    return pieces[counts >= min(CROWD, counts.max())]


def _without_holes(zones: list[np.ndarray]) -> list[shapely.Geometry]:
    """Close each hole, but for the pieces of zones that lie in it."""
    shells = shapely.STRtree(shapely.polygons(shapely.get_exterior_ring(np.concatenate(zones))))
    closed = []
    for pieces in zones:
        holes = [shapely.Polygon(ring) for piece in pieces for ring in piece.interiors]
        fillings = [
            hole - shapely.union_all(shells.geometries[shells.query(hole, predicate="covers")])
            for hole in holes
        ]
        closed.append(
            shapely.multipolygons(shapely.get_parts(shapely.union_all([*pieces, *fillings])))
        )
    return closed
