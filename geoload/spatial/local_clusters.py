"""Places where a rare type crowds together, though they make no zone: a spatial scan."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.special import betainc

from geoload.spatial.folds import Sites
from geoload.spatial.graph import Graph, means_by
from geoload.spatial.permutation import SIGNIFICANCE
from geoload.spatial.polygons import MIN_MARGIN_M

RARE = 0.25
WINDOW_SITES = np.array([4, 6, 9, 14, 21, 32, 48, 72])
CROWDED = 0.3
"""A site can be the centre of a cluster if it and its neighbours have this share of the type."""


class Cluster(NamedTuple):
    """A place in a `zone` whose `meters` of one `type` are a `share` far above the `usual` one."""

    type: int
    zone: int
    meters: int
    share: float
    usual: float
    p_value: float
    outline_m: shapely.Polygon


def local_clusters(sites: Sites, zone: np.ndarray) -> Iterator[Cluster]:
    """Find circles of sites with more of a rare type than their zone's share can explain.

    The binomial p-value is multiplied by the number of circles and types, so that a whole map
    without clusters shows one less than one time in twenty (after Kulldorff, 1997).
    """
    graph, shares = sites.graph, sites.loads.shares
    area = shares.sum(axis=0) / shares.sum()
    rare = np.flatnonzero((area > 0) & (area < RARE))
    sizes = WINDOW_SITES[len(graph) >= 2 * WINDOW_SITES]
    if not len(rare) or not len(sizes):
        return
    usual = np.maximum(means_by(zone + 1, shares, shares.sum(axis=1)), area)
    tree = KDTree(sites.xy_m, balanced_tree=False, compact_nodes=False)
    for label in rare:
        own, expected = shares[:, label], usual[zone + 1, label]
        crowded = (own > 0) & (
            graph.averaged(own[:, None])[:, 0] >= np.maximum(CROWDED, 1.5 * expected)
        )
        centres = np.flatnonzero(crowded)
        near = tree.query(sites.xy_m[centres], sizes[-1])[1]
        inside = zone[near] == zone[centres, None]
        tried, found = (one.cumsum(axis=1)[:, sizes - 1] for one in (inside, own[near] * inside))
        chance = betainc(found, tried - found + 1, expected[centres, None])
        p_values = chance.min(axis=1) * len(graph) * len(sizes) * len(rare)
        window = inside & (np.arange(sizes[-1]) < sizes[chance.argmin(axis=1), None])
        real = p_values <= SIGNIFICANCE
        # A circle takes in streets beside the cluster too, so only the centres outline it.
        core = np.isin(near, centres[real]) & window & real[:, None]
        links = np.column_stack([centres[core.nonzero()[0]], near[core]])
        place = Graph(graph.meters, links).components[centres]
        for one in np.unique(place[real]):
            members = np.flatnonzero(place == one)
            best = members[p_values[members].argmin()]
            outline = shapely.multipoints(sites.xy_m[centres[members]]).convex_hull
            outline, home = outline.buffer(MIN_MARGIN_M, 4), zone[centres[best]]
            around = np.unique(near[members][inside[members]])
            around = around[shapely.contains_xy(outline, sites.xy_m[around])]
            meters = graph.meters[around] @ own[around]
            share = meters / graph.meters[around].sum()
            yield Cluster(
                int(label),
                home,
                round(meters),
                share,
                usual[home + 1, label],
                p_values[best],
                outline,
            )
