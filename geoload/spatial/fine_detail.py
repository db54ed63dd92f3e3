"""Cover the fine detail of barriers with boxes. GEOS needs far more than linear time for it.

A box holds the run of vertices that it replaces, so a barrier only ever grows.
"""

from collections.abc import Iterator

import numpy as np
import shapely

from geoload.spatial.plane import Plane

RUNS = (16_384, 4096, 1024, 256, 64, 16)
"""The lengths of run that are tried, in segments."""

SLACK_M = 5.0
"""A box may have the area of a strip of this width along its run."""


def boxed(
    shapes: np.ndarray, plane: Plane, meters: np.ndarray, clear_m: float, window: shapely.Polygon
) -> np.ndarray:
    """Return shapes that cover the given lines and polygons, and come no nearer to any meter.

    All are in the plane's CRS. A meter within `clear_m` of an outline is on it already, and a box
    keeps that far from the others. Beyond the `window`, no detail is kept.
    """
    filled = shapely.get_dimensions(shapes) == 2
    rings, polygon = shapely.get_rings(shapes[filled], return_index=True)
    xy, line = shapely.get_coordinates([*rings, *shapes[~filled]], return_index=True)
    window_m = shapely.transform(window, plane.to_metres)
    found = _boxes(plane.to_metres(xy), line, plane.to_metres(meters), clear_m, window_m)
    runs, boxes_m = (np.concatenate(part) for part in zip(*found, strict=True))
    kept = np.ones(len(xy), bool)
    kept[_vertices(runs)[0]] = False
    # Four vertices of each run stay, which is enough for a ring. Their chords lie in the box.
    kept[np.linspace(runs[:, 0], runs[:, 1], 4).round().astype(int)] = True
    on_ring, on_line = kept & (line < len(rings)), kept & (line >= len(rings))
    rings = shapely.linearrings(xy[on_ring], indices=line[on_ring])
    plain = shapes.copy()
    plain[filled] = shapely.polygons(rings, indices=polygon) if len(rings) else []
    plain[~filled] = shapely.linestrings(xy[on_line], indices=line[on_line] - len(rings))
    changed = shapely.get_num_coordinates(plain) < shapely.get_num_coordinates(shapes)
    plain[changed] = shapely.make_valid(plain[changed], method="structure")
    near = boxes_m[shapely.intersects(window_m, boxes_m)]
    return np.append(plain, shapely.transform(shapely.union_all(near), plane.to_crs))


def _boxes(
    xy_m: np.ndarray, line: np.ndarray, meters_m: np.ndarray, clear_m: float, window_m: object
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the runs that get a box, as first and last vertex, and those boxes. Longest first."""
    firsts = np.flatnonzero(np.diff(line, prepend=-1))
    runs = np.column_stack([firsts, np.append(firsts[1:], len(line)) - 1])
    meters = shapely.points(meters_m)
    shortest = _lines(xy_m, _split(runs, RUNS[-1]))
    on_outline = shapely.STRtree(meters).query(shortest, "dwithin", clear_m)[1]
    free = shapely.STRtree(np.delete(meters, on_outline))
    for length in RUNS:
        runs = _split(runs, length)
        lines = _lines(xy_m, runs := runs[runs[:, 1] - runs[:, 0] >= RUNS[-1] / 2])
        boxes = shapely.oriented_envelope(lines)
        fits = shapely.area(boxes) <= SLACK_M * shapely.length(lines)
        fits[np.flatnonzero(fits)[free.query(boxes[fits], "dwithin", clear_m)[0]]] = False
        fits |= shapely.disjoint(window_m, boxes)
        yield runs[fits], boxes[fits]
        runs = runs[~fits]


def _split(runs: np.ndarray, length: int) -> np.ndarray:
    pieces = -((runs[:, 0] - runs[:, 1]) // length)
    place, run = _vertices(np.column_stack([0 * pieces, pieces - 1]))
    first = runs[run, 0] + place * length
    return np.column_stack([first, np.minimum(first + length, runs[run, 1])])


def _vertices(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers from each run's first to its last, and the run of each."""
    sizes = runs[:, 1] - runs[:, 0] + 1
    run = np.arange(len(runs)).repeat(sizes)
    return np.arange(len(run)) + (runs[:, 0] + sizes - sizes.cumsum())[run], run


def _lines(xy_m: np.ndarray, runs: np.ndarray) -> np.ndarray:
    vertex, run = _vertices(runs)
    return shapely.linestrings(xy_m.take(vertex, axis=0), indices=run)
