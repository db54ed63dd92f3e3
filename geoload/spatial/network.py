"""Neighbours along cables or streets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from geoload.core.errors import InputError
from geoload.spatial.barriers import Barriers, Layer, shapes_around
from geoload.spatial.graph import distinct_pairs
from geoload.spatial.layout import Ground

REACH_M = 250.0
"""A site hangs on the nearest line within this distance."""

GAP_M = 2.0
"""A line that ends within this distance of another is joined to it."""


@dataclass(frozen=True, eq=False)
class Network:
    """The `given_m` lines in the plane, and the same `lines_m` cut at crossings and barriers."""

    given_m: np.ndarray
    lines_m: np.ndarray
    barriers: Barriers

    @classmethod
    def from_layer(cls, layer: Layer, ground: Ground) -> Network:
        if isinstance(layer, Layer):
            layer = layer[shapely.get_dimensions(layer.geometry.array) == 1]
            if layer.is_empty.all():
                raise InputError("The network holds no lines. Give --network cables or streets.")
        given_m = shapes_around(layer, "The network", ground.plane, ground.xy_m)[0]
        cuts = ground.barriers.walls.buffer(GAP_M, quad_segs=2)
        lines_m = shapely.get_parts(shapely.difference(shapely.union_all(given_m), cuts))
        return cls(given_m, lines_m[shapely.length(lines_m) > 0], ground.barriers)

    def nearest_lines(self, sites_m: np.ndarray) -> np.ndarray:
        """Return the nearest line that each site reaches without crossing a barrier, or -1."""
        points, tree = shapely.points(sites_m), shapely.STRtree(self.lines_m)
        found = np.full(len(points), -1)
        site, line = tree.query_nearest(points, REACH_M, all_matches=False)
        clear = self._clear(points[site], line)
        found[site[clear]] = line[clear]

        parted = site[~clear]
        site, line = tree.query(points[parted], "dwithin", REACH_M)
        clear = self._clear(points[parted[site]], line)
        site, line = parted[site[clear]], line[clear]
        order = np.argsort(shapely.distance(points[site], self.lines_m[line]), kind="stable")
        sites, nearest = np.unique(site[order], return_index=True)
        found[sites] = line[order[nearest]]
        if (found < 0).all():
            raise InputError(
                f"No meter is within {REACH_M:.0f} m of the network, on its side of the barriers. "
                "Check that --network covers the meters, and the CRS of both."
            )
        return found

    def edges(self, sites_m: np.ndarray, line: np.ndarray, group: np.ndarray) -> np.ndarray:
        """Link the sites that follow each other along the lines. `line` is -1 for those off them.

        Sites of one `group` also link past those of others, as two feeders in one street do.
        """
        on = np.flatnonzero(line >= 0)
        at_m = shapely.line_locate_point(self.lines_m[line[on]], shapely.points(sites_m[on]))
        sites = pd.DataFrame({"line": line[on], "at_m": at_m, "node": on})
        junctions = self._junctions()
        edges = [_next_sites(pd.concat([junctions, sites]))]
        if group[on].any():
            sites["group"] = group[on]
            own = junctions.merge(sites[["line", "group"]].drop_duplicates())
            own["node"] = -1 - own.groupby(["node", "group"]).ngroup()
            stops = pd.concat([own, sites], ignore_index=True)
            edges.append(_next_sites(stops.assign(line=stops.groupby(["line", "group"]).ngroup())))
        return distinct_pairs(np.vstack(edges))

    def _clear(self, points: np.ndarray, line: np.ndarray) -> np.ndarray:
        shapely.prepare(self.barriers.walls)
        services = shapely.shortest_line(points, self.lines_m[line])
        return ~shapely.intersects(self.barriers.walls, services)

    def _junctions(self) -> pd.DataFrame:
        """List where each line's end, a `node` below 0, lies on its own and on touching lines."""
        lines = self.lines_m
        ends = np.concatenate([shapely.get_point(lines, 0), shapely.get_point(lines, -1)])
        xy, node = np.unique(shapely.get_coordinates(ends) @ [1, 1j], return_inverse=True)
        points = shapely.points(xy.real, xy.imag)
        near, line = shapely.STRtree(lines).query(points, "dwithin", GAP_M)
        at_m = shapely.line_locate_point(lines[line], points[near])
        return pd.DataFrame(
            {
                "line": np.concatenate([np.tile(np.arange(len(lines)), 2), line]),
                "at_m": np.concatenate([np.zeros(len(lines)), shapely.length(lines), at_m]),
                "node": -1 - np.concatenate([node, near]),
            }
        ).drop_duplicates()


def _next_sites(stops: pd.DataFrame) -> np.ndarray:
    """Give each junction to its nearest site along the lines, and pair the sites that then meet."""
    import networkx as nx

    stops = stops.sort_values(["line", "at_m"], kind="stable")
    node, on_one_line = stops["node"].to_numpy(), np.diff(stops["line"]) == 0
    pairs = np.column_stack([node[:-1], node[1:]])[on_one_line]
    lengths_m = np.diff(stops["at_m"])[on_one_line]
    # Most stretches run from one site to the next, and need no search.
    searched = np.flatnonzero((pairs < 0).any(axis=1))
    searched = searched[np.argsort(-lengths_m[searched], kind="stable")]
    streets = nx.Graph()
    streets.add_weighted_edges_from(
        zip(*pairs[searched].T.tolist(), lengths_m[searched].tolist(), strict=True)
    )
    paths = nx.multi_source_dijkstra_path(streets, [site for site in streets if site >= 0])
    owners = [paths.get(end, [-1])[0] for end in pairs[searched].ravel().tolist()]
    pairs[searched] = np.reshape(owners, (-1, 2))
    return pairs[(pairs >= 0).all(axis=1)]
