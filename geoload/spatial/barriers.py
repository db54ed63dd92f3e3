"""Barrier layers: checked, repaired, cut to the study area and asked what they block."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS, Transformer

from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.spatial.fine_detail import boxed
from geoload.spatial.plane import STRAIGHT_M, Plane
from geoload.spatial.sites import site_size_m

Layer: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries

WALL_M = 0.5
"""Links and polygons stay this far from a barrier, which gives a line its width.

A meter within twice the distance is on the barrier, and on neither side of it.
"""

ASTRAY_M = 100_000
"""A layer with nothing within this distance of the meters has a wrong CRS or swapped axes."""

EXACT_VERTICES, MOST_VERTICES = 20_000, 1_000_000
"""A layer with more than the first has its fine detail boxed, and may then keep the second."""

_GRID = 1024


@dataclass(frozen=True, eq=False)
class Barriers:
    """Single lines and polygons in the plane, their `layers` counted from 1, and their `walls`."""

    shapes_m: np.ndarray
    layers: np.ndarray
    walls: shapely.Geometry
    wall_m: float
    notes: tuple[Finding, ...]

    @classmethod
    def from_layers(
        cls, layers: Layer | Iterable[Layer], plane: Plane, xy_m: np.ndarray
    ) -> Barriers:
        """Take what `layers` hold around the meters at `xy_m`."""
        alone = isinstance(layers, Layer | str | shapely.Geometry)
        # A wall thinner than a site could run through one.
        wall_m = max(WALL_M, site_size_m(xy_m))
        found, notes = [np.empty(0, dtype=object)], []
        for number, layer in enumerate([layers] if alone else layers, start=1):
            source = getattr(layer, "attrs", {}).get("source")
            name = f"Barrier layer {number}" + f" ({source})" * bool(source)
            shapes, remarks = shapes_around(layer, name, plane, xy_m, 2 * wall_m)
            found.append(shapes)
            notes += remarks
        shapes_m = np.concatenate(found)
        numbers = np.repeat(np.arange(len(found)), [len(shapes) for shapes in found])
        walls = shapely.union_all(shapely.buffer(shapes_m, wall_m, quad_segs=2))
        return cls(shapes_m, numbers, walls, wall_m, tuple(notes))

    def cover(self, xy_m: np.ndarray) -> np.ndarray:
        """Mark the points that are inside a barrier or on it."""
        shapely.prepare(self.walls)
        covered = shapely.intersects_xy(self.walls, *xy_m.T)
        if len(self.shapes_m):
            near = ~covered & self._near(xy_m, np.arange(len(xy_m))[:, None].repeat(2, axis=1))
            covered[near] = shapely.dwithin(self.walls, shapely.points(xy_m[near]), self.wall_m)
        return covered

    def block(self, xy_m: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Mark the edges that touch a barrier. Their ends must lie outside all barriers."""
        blocked = np.zeros(len(edges), dtype=bool)
        if len(self.shapes_m) and len(edges):
            near = self._near(xy_m, edges)
            shapely.prepare(self.walls)
            blocked[near] = shapely.intersects(self.walls, shapely.linestrings(xy_m[edges[near]]))
        return blocked

    def _near(self, xy_m: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Rule out most edges on a grid, to spare a city its two million line objects."""
        if len(edges) < _GRID * 10:
            return np.ones(len(edges), dtype=bool)
        cell_m = max(np.ptp(xy_m, axis=0).max() / _GRID, 1.0)
        corner = xy_m.min(axis=0) - 2 * cell_m
        outline = shapely.get_coordinates(shapely.segmentize(self.walls, cell_m))
        marked = np.zeros((_GRID + 6, _GRID + 6), dtype=np.int32)
        marked[tuple(np.clip((outline - corner) // cell_m, 0, _GRID + 5).astype(int).T)] = 1
        before = marked.cumsum(axis=0).cumsum(axis=1)
        x, y = (ends.take(edges.T) for ends in ((xy_m - corner) // cell_m).astype(np.int32).T)
        x0, y0 = (np.maximum(np.minimum(*ends) - 2, 0) for ends in (x, y))
        x1, y1 = (np.maximum(*ends) + 1 for ends in (x, y))
        return before[x1, y1] - before[x0, y1] - before[x1, y0] + before[x0, y0] > 0


def shapes_around(
    layer: Layer, name: str, plane: Plane, xy_m: np.ndarray, clear_m: float | None = None
) -> tuple[np.ndarray, list[Finding]]:
    """Return a layer's valid lines and polygons in the plane, and notes on what was changed.

    With `clear_m`, fine detail is boxed where that is further from the meters.
    """
    if not isinstance(layer, Layer):
        raise InputError(f"{name} is not a GeoDataFrame or GeoSeries. Read it with GeoPandas.")
    low, high = xy_m.min(axis=0), xy_m.max(axis=0)
    # Wider than any zone, whose margin is a part of the distance between two meters.
    margin_m = np.hypot(*(high - low)) / 2 + STRAIGHT_M
    area = shapely.box(*(low - margin_m), *(high + margin_m))
    given = _single_parts(layer.geometry.to_numpy()) if len(layer) else np.empty(0)
    if not len(given):
        return np.empty(0, dtype=object), [Finding("barrier_empty", f"{name} is empty.")]
    shapes = shapely.force_2d(given[shapely.get_dimensions(given) > 0])
    _check(shapes, layer.crs, name, plane, area)
    notes = []
    if points := len(given) - len(shapes):
        notes.append(
            Finding(
                "barrier_points",
                f"{name}: ignored {count(points, 'point')}, since a point parts nothing.",
                points=points,
            )
        )
    # Cut first: the far side of a continent has no place in a local CRS.
    window = _window(area, plane, layer.crs)
    shapes = shapes[shapely.intersects(shapely.envelope(shapes), window)]
    if clear_m and (vertices := shapely.get_num_coordinates(shapes).sum()) > EXACT_VERTICES:
        meters = np.column_stack(
            Transformer.from_crs(plane.crs, layer.crs, always_xy=True).transform(
                *plane.to_crs(xy_m).T
            )
        )
        shapes = boxed(shapes, Plane.around(meters, layer.crs), meters, clear_m, window)
        notes += _boxing_notes(name, vertices, shapely.get_num_coordinates(shapes).sum())
    if (invalid := ~shapely.is_valid(shapes)).any():
        notes.append(
            Finding(
                "barrier_repaired",
                f"{name}: repaired {count(int(invalid.sum()), 'invalid shape')}.",
            )
        )
    shapes = _cut(shapes, window)
    step = window.length / area.length * STRAIGHT_M
    moved = gpd.GeoSeries(shapely.segmentize(shapes, step), crs=layer.crs).to_crs(plane.crs)
    shapes = _cut(shapely.transform(moved.to_numpy(), plane.to_metres), area)
    if not len(shapes):
        notes.append(
            Finding("barrier_far", f"{name} has nothing near the meters, so it parts no zones.")
        )
    return shapes, notes


def _boxing_notes(name: str, given: int, kept: int) -> list[Finding]:
    if kept > MOST_VERTICES:
        raise InputError(
            f"{name} has {kept:,} vertices around the meters that cannot be spared, and the limit "
            f"is {MOST_VERTICES:,}. Simplify it in a GIS, or keep only the shapes that part "
            "customers."
        )
    text = (
        f"{name} has {given:,} vertices. Its finest detail was covered with boxes, which "
        "widen it slightly and reach no further meter."
    )
    return [Finding("barrier_boxed", text, vertices=int(given), kept=int(kept))] * int(kept < given)


def _check(
    shapes: np.ndarray, crs: CRS | None, name: str, plane: Plane, area: shapely.Polygon
) -> None:
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(f"{name} has no CRS. Give it one, in a GIS or with set_crs.")
    if not len(shapes):
        raise InputError(f"{name} holds only points. Give --barrier lines or polygons.")
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise InputError(f"{name} has missing or infinite coordinates. Remove those shapes.")
    region = _window(area.buffer(ASTRAY_M), plane, crs)
    if not shapely.intersects(shapely.envelope(shapes), region).any():
        raise InputError(
            f"{name} lies over {ASTRAY_M // 1000} km from every meter. Check its CRS ({crs.name}) "
            "and that of the meters, and whether x and y are swapped in either."
        )


def _window(area: shapely.Polygon, plane: Plane, crs: CRS) -> shapely.Polygon:
    """Return the box in `crs` that holds an area of the plane."""
    ring = shapely.transform(area.segmentize(area.length / 200), plane.to_crs)
    xy = gpd.GeoSeries([ring], crs=plane.crs).to_crs(crs).get_coordinates().to_numpy()
    return shapely.multipoints(xy[np.isfinite(xy).all(axis=1)]).envelope


def _cut(shapes: np.ndarray, window: shapely.Polygon) -> np.ndarray:
    valid = _single_parts(shapely.make_valid(shapes, method="structure"))
    # Left whole where possible: an overlay splits a line wherever it crosses itself.
    outside = ~shapely.covers(window, valid)
    valid[outside] = shapely.intersection(valid[outside], window)
    parts = _single_parts(valid)
    return parts[shapely.get_dimensions(parts) > 0]


def _single_parts(shapes: np.ndarray) -> np.ndarray:
    parts = shapely.get_parts(shapes.copy())
    if (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        return _single_parts(parts)
    return parts[~shapely.is_empty(parts)]
