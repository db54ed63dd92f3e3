"""Sites, and the Delaunay triangles that make them neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from geoload.core.threads import thread_count
from geoload.spatial.graph import Graph
from geoload.spatial.towns import NEARBY_M, bridges
from geoload.spatial.triangles import MOST_CELLS, delaunay

SITE_M = 0.1
"""Meters in one cell of this size are one site."""

LONG_SPACINGS = 2.0
"""An edge is long if it exceeds this many times the spacing at both of its ends."""

# Round coordinates then never fall on the edge of a cell, where a zone's border may run.
_PHASE = np.pi / 100


def site_size_m(xy_m: np.ndarray) -> float:
    """Return `SITE_M`, or more across a region so wide that its cells are too many to count."""
    return max(SITE_M, 2e-6 * np.abs(xy_m).max())


def spacing_m(points_m: np.ndarray, neighbours: int = 4) -> np.ndarray:
    """Return the distance from each point to its nth nearest, or to the last there is."""
    if len(points_m) < 2:
        return np.zeros(len(points_m))
    nth = min(neighbours + 1, len(points_m))
    return nearest(points_m, points_m, [nth])[0][:, 0]


def nearest(
    known_m: np.ndarray, wanted_m: np.ndarray, ranks: Sequence[int] = (1,)
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and rows of the known points that are nearest to each wanted one."""
    tree = KDTree(known_m, balanced_tree=False, compact_nodes=False)
    return tree.query(wanted_m, [*ranks], workers=thread_count() if len(wanted_m) > 5000 else 1)


@dataclass(frozen=True, eq=False)
class Mesh:
    """The triangulated sites, in an order that depends only on their position.

    Attributes
    ----------
    site
        The site of each meter.
    points_m
        The sites, then four far corners. With those, one site or sites on a line have
        triangles too, and every site's Voronoi cell is closed.
    edges, sides
        The two sites of each edge, and the two triangles beside it. An edge to a corner has the
        corner second.
    short
        Marks the edges that join two sites, are not long, and are no bridge between two towns.
    """

    site: np.ndarray
    points_m: np.ndarray
    spacing_m: np.ndarray
    triangles: np.ndarray
    edges: np.ndarray
    sides: np.ndarray
    short: np.ndarray

    @property
    def sites_m(self) -> np.ndarray:
        return self.points_m[:-4]

    def centres_m(self, triangles: np.ndarray) -> np.ndarray:
        """Return the centre of the circle through each of these triangles' corners."""
        first, second, third = np.moveaxis(
            self.points_m[self.triangles[triangles]] @ [1, 1j], -1, 0
        )
        u, v = second - first, third - first
        centres = first + (abs(u) ** 2 * v - abs(v) ** 2 * u) / (u.conj() * v - u * v.conj())
        # Sites on one circle, as on a street grid, give one centre several times, but for rounding.
        return np.stack([centres.real, centres.imag], axis=-1).round(5)

    @classmethod
    def from_meters(cls, xy_m: np.ndarray, cell_m: float, known: Mesh | None = None) -> Mesh:
        """Triangulate the meters' sites, unless they are those of a `known` mesh."""
        x, y = np.round(xy_m / cell_m - _PHASE).astype(np.int64).T + MOST_CELLS
        keys, site = np.unique(x * 2 * MOST_CELLS + y, return_inverse=True)
        cells = np.column_stack(np.divmod(keys, 2 * MOST_CELLS)) - MOST_CELLS
        sites_m = (cells + _PHASE) * cell_m
        if known and np.array_equal(known.sites_m, sites_m):
            return replace(known, site=site)
        far = 2 * (np.abs(cells).max() + int(NEARBY_M / cell_m))
        cells = np.vstack([cells, far * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])])
        points_m, (triangles, edges, sides) = (cells + _PHASE) * cell_m, _triangulated(cells)
        spacing = spacing_m(sites_m)
        limit_m = np.append(np.maximum(LONG_SPACINGS * spacing, NEARBY_M), np.zeros(4))
        first, second = edges.T
        length_m = np.sqrt(Graph(limit_m, edges).squared_gaps(points_m))
        short = (second < len(sites_m)) & (length_m <= np.maximum(limit_m[first], limit_m[second]))
        short[short] = ~bridges(sites_m, spacing, edges.compress(short, axis=0))
        return cls(site, points_m, spacing, triangles, edges, sides, short)


def _triangulated(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    corners, beside = delaunay(cells)
    triangle, opposite = np.nonzero(beside > np.arange(len(beside))[:, None])
    one, other = corners[triangle, opposite - 1], corners[triangle, opposite - 2]
    edges = np.column_stack([np.minimum(one, other), np.maximum(one, other)])
    return corners, edges, np.column_stack([triangle.astype(np.int32), beside[triangle, opposite]])
