"""Zone polygons: Voronoi cells, dissolved, within the settled land and outside the barriers."""

import geopandas as gpd
import numpy as np
import shapely
from numpy.typing import ArrayLike

from geoload.spatial.plane import Plane
from geoload.spatial.sites import Mesh

MIN_MARGIN_M = 15.0
FIRST_POINTS = 5000


def zone_polygons(
    mesh: Mesh, zone: np.ndarray, land: shapely.Geometry, plane: Plane
) -> gpd.GeoSeries:
    """Return a MultiPolygon for each zone from 0. `zone` is -1 for the sites that have none.

    All borders are noded together, in the output CRS, and each face between them goes to the zone
    whose sites it holds. So neighbours share their vertices exactly, and no zone keeps the piece
    of a cell that lies on the far bank of a river.
    """
    borders = shapely.line_merge(shapely.multilinestrings(_voronoi_borders(mesh, zone)))
    # Borders run out to the far corners, which may be no place on Earth.
    borders = shapely.intersection(borders, land.envelope.buffer(1, join_style="mitre"))
    outline = plane.layer(np.array([land])).iloc[0]
    faces = _faces([outline.boundary, *plane.layer(np.array([borders]))])
    shapely.prepare(outline)
    faces = faces[shapely.contains(outline, shapely.point_on_surface(faces))]
    site = _point_in_each(faces, plane.to_crs(mesh.sites_m))
    owner = _adopt(faces, np.where(site >= 0, zone[site], -1), vacant=site < 0)
    order = np.argsort(owner, kind="stable")
    by_zone = np.split(faces[order], np.searchsorted(owner[order], np.arange(zone.max() + 1)))[1:]
    shapes = [shapely.multipolygons(shapely.get_parts(shapely.union_all(own))) for own in by_zone]
    return gpd.GeoSeries(shapes, crs=plane.crs)


def _adopt(faces: np.ndarray, owner: np.ndarray, vacant: np.ndarray) -> np.ndarray:
    """Give each vacant face to the zone with which it shares the longest border, if any.

    Barriers have a width, so that zone is on the same bank. Otherwise banks would be ragged.
    """
    owned, free = np.flatnonzero(owner >= 0), np.flatnonzero(vacant)
    host, guest = shapely.STRtree(faces[free]).query(faces[owned], predicate="intersects")
    host, guest = owned[host], free[guest]
    rings = shapely.boundary(faces)
    shared = shapely.length(shapely.intersection(rings[host], rings[guest]))
    longest_first = np.argsort(-shared, kind="stable")[: np.count_nonzero(shared)]
    guests, best = np.unique(guest[longest_first], return_index=True)
    adopted = owner.copy()
    adopted[guests] = owner[host[longest_first[best]]]
    return adopted


def _voronoi_borders(mesh: Mesh, zone: np.ndarray) -> np.ndarray:
    """Return the Voronoi edges between sites of different zones."""
    one, other = np.append(zone, np.full(4, -1))[mesh.edges.T]
    return shapely.linestrings(mesh.centres_m(mesh.sides[one != other]))


def settled_land(mesh: Mesh) -> shapely.Geometry:
    """Return the triangles and edges between near sites, with a margin that follows density."""
    solid = np.bincount(mesh.sides[mesh.short].ravel(), minlength=len(mesh.triangles)) == 3
    rim = mesh.short & ~solid[mesh.sides].all(axis=1)
    beside = mesh.sides[rim][solid[mesh.sides[rim]]]
    faces = _faces(shapely.linestrings(mesh.points_m[mesh.edges[rim]]))
    inland = faces[_point_in_each(faces, mesh.points_m[mesh.triangles[beside]].mean(axis=1)) >= 0]

    alone = np.ones(len(mesh.sites_m), dtype=bool)
    alone[mesh.edges[mesh.short]] = False
    ends = np.vstack([mesh.edges[rim], np.flatnonzero(alone)[:, None].repeat(2, axis=1)])
    margin_m = np.minimum(mesh.spacing_m, 4 * np.median(mesh.spacing_m)) / 2
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    radii_m = np.maximum(margin_m[ends], MIN_MARGIN_M)[..., None, None]
    discs = mesh.points_m[ends][:, :, None] + radii_m * circle
    margins = shapely.convex_hull(shapely.linestrings(discs.reshape(len(ends), -1, 2)))
    return shapely.union_all([*inland, shapely.union_all(margins)])


def _faces(lines: ArrayLike) -> np.ndarray:
    """Return the polygons that `lines` enclose."""
    return shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))


def _point_in_each(faces: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Return the number of one of the points in each face, or -1."""
    found = np.full(len(faces), -1)

    def search(tried: np.ndarray) -> None:
        face, point = shapely.STRtree(shapely.points(xy[tried])).query(faces, "intersects")
        found[face] = tried[point]

    # A sample settles the large faces, which spares a city most of its point objects.
    search(np.arange(0, len(xy), 1 + len(xy) // FIRST_POINTS))
    if (found < 0).any():
        shapely.prepare(rest := shapely.multipolygons(faces[found < 0]))
        search(np.flatnonzero(shapely.intersects_xy(rest, *xy.T)))
    return found
