"""Shapes as the paths of an SVG picture, in whole numbers to keep the page small."""

from itertools import pairwise

import numpy as np
import shapely


def relative_path(points: np.ndarray) -> str:
    """Write a line as its first point and the steps from there.

    >>> relative_path(np.array([[0, 5], [2, 3.2], [4, 9]]))
    'M0 5l2-2 2 6'
    """
    if len(points) < 2:
        return ""
    points = np.rint(points).astype(int)
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{steps}"


def shape_path(shapes: np.ndarray | shapely.Geometry) -> str:
    """Write lines and the rings of polygons. Points are passed over."""
    parts = shapely.get_parts(shapely.get_parts(shapes))
    lines = parts[shapely.get_type_id(parts) == shapely.GeometryType.LINESTRING]
    return "".join(
        relative_path(shapely.get_coordinates(line)) for line in (*shapely.get_rings(parts), *lines)
    )


def dots_path(points: np.ndarray) -> str:
    """Write points as lines of no length, whose round ends keep their size at any zoom."""
    return "".join(f"M{x} {y}h0" for x, y in np.rint(points).astype(int).tolist())


def pie_slices(shares: np.ndarray, radius: float) -> list[str]:
    """Write a circle's slices, clockwise from the top.

    >>> pie_slices(np.array([0.25, 0.75]), 10)[0]
    'M0 0L0.0-10.0A10 10 0 0 1 7.1-7.1A10 10 0 0 1 10.0 0.0z'
    """
    ends = 2 * np.pi * np.r_[0, np.cumsum(shares)]

    def at(angle: float) -> str:
        return f"{radius * np.sin(angle):z.1f} {-radius * np.cos(angle):z.1f}".replace(" -", "-")

    arc = f"A{radius:.3g} {radius:.3g} 0 0 1 "
    # In two halves, since one arc cannot be a whole circle.
    return [
        f"M0 0L{at(start)}{arc}{at((start + end) / 2)}{arc}{at(end)}z"
        for start, end in pairwise(ends)
    ]
