"""Why two zones are apart, and the line between them."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoload.spatial.graph import distinct_pairs
from geoload.spatial.layout import Layout
from geoload.spatial.sites import nearest

BARRIER, GAP, WITHIN, LIMIT, LOAD = "barrier", "gap", "within", "limit", "load"


def borders(
    layout: Layout, zone: np.ndarray, unlimited: np.ndarray, group: np.ndarray
) -> gpd.GeoDataFrame:
    """Return a line for each pair of facing zones, `zone` and `other` from 1, and each `kind`.

    For each site, `unlimited` is its zone without limits to size or number, and `group` its
    feeder or district. The line runs midway between the sites, also where a barrier does not.
    """
    mesh, sites_m, near = layout.mesh, layout.mesh.sites_m, zone.copy()
    if (zoneless := zone < 0).any():
        near[zoneless] = zone[~zoneless][nearest(sites_m[~zoneless], sites_m[zoneless])[1][:, 0]]
    ends = np.append(near, np.full(4, -1))[mesh.edges]
    crossing = np.flatnonzero((ends[:, 0] != ends[:, 1]) & (ends[:, 1] >= 0))
    edges, pairs = mesh.edges[crossing], np.sort(ends[crossing])
    one, other = edges.T
    inner = zone[layout.graph.edges]
    linked = distinct_pairs(inner[(inner[:, 0] != inner[:, 1]) & (inner >= 0).all(axis=1)])
    joined = np.isin(pairs @ [len(zone), 1], linked @ [len(zone), 1]) & mesh.short[crossing]
    shops = (layout.graph.meters == 0) & (group < 0)
    kinds = {
        BARRIER: layout.ground.barriers.block(sites_m, edges) | shops[one] | shops[other],
        WITHIN: (group[one] != group[other]) & mesh.short[crossing],
        GAP: ~joined | zoneless[one] | zoneless[other],
        LIMIT: unlimited[one] == unlimited[other],
    }
    kind = np.select([*kinds.values()], [*kinds], LOAD)
    reach = np.where(np.isin(kind, (BARRIER, GAP)), 0.5, 20)[:, None]
    lines, facing = _midlines(mesh.points_m[edges], mesh.centres_m(mesh.sides[crossing]), reach)
    table = pd.DataFrame({"zone": pairs[:, 0] + 1, "other": pairs[:, 1] + 1, "kind": kind})
    shown = facing | (joined & ~kinds[BARRIER])
    pieces = gpd.GeoDataFrame(table, geometry=lines)[shown]
    merged = pieces.groupby([*table]).geometry.agg(lambda own: shapely.multilinestrings(own.array))
    table, lines = merged.index.to_frame(index=False), shapely.line_merge(merged.to_numpy())
    jutting = ~table["kind"].isin((BARRIER, GAP)) & ~shapely.contains(layout.land_m, lines)
    inland = shapely.intersection(lines[jutting], layout.land_m)
    lines[jutting] = np.where(
        shapely.length(inland) > 0, shapely.line_merge(inland), lines[jutting]
    )
    table["length_m"] = shapely.length(lines).round()
    return gpd.GeoDataFrame(table, geometry=layout.ground.plane.layer(lines))


def _midlines(
    ends_m: np.ndarray, centres_m: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the Voronoi edges, cut at `reach` times their sites' gap, and if they part them."""
    ends, centres = ends_m @ [1, 1j], centres_m @ [1, 1j]
    middle, across = ends.mean(axis=1, keepdims=True), 1j * np.diff(ends)
    along = ((centres - middle) / across).real
    cut = np.where(np.abs(along) <= reach, centres, middle + np.sign(along) * reach * across)
    lines = shapely.linestrings(np.stack([cut.real, cut.imag], axis=-1))
    return lines, along.prod(axis=1) <= 0
