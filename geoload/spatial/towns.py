"""Let lone sites join the nearest town, but never join two towns."""

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from geoload.spatial.graph import Graph

NEARBY_M = 250.0
"""No site with four others this near is isolated, and no edge this short is long."""

TOWN_SPACING_M = 60.0
"""Sites that stand closer than this all count as equally dense."""

LOOSE_TIMES = 2.5
"""A site is lone if its spacing is this many times a neighbour's."""

GAP_SPACINGS = 3
"""Two towns are apart if the way between them is this many times the spacing in either."""

FEWEST_SITES = 5


def fence_m(reach_m: np.ndarray) -> float:
    """Return Tukey's fence on a log scale, since town and country differ by a factor."""
    low, high = np.quantile(np.maximum(reach_m, 1), [0.25, 0.75]) if len(reach_m) else (1, 1)
    # On a regular street grid the quartiles meet, and the plain fence would cut off the corners.
    return max(NEARBY_M, float(np.ceil(high * max(3, (high / low) ** 1.5))))


def bridges(sites_m: np.ndarray, spacing_m: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Mark the edges by which lone sites would join towns that are otherwise apart."""
    graph = Graph(np.ones(len(sites_m)), edges)
    settled = _in_town(graph, spacing_m)
    if settled.all() or not settled.any():
        return np.zeros(len(edges), dtype=bool)
    inner = settled[edges].all(axis=1)
    outer = Graph(graph.meters, edges[~inner])
    lengths_m, sources = np.sqrt(outer.squared_gaps(sites_m)), np.flatnonzero(settled)
    away_m, _, nearest = csgraph.dijkstra(
        outer.matrix(lengths_m), False, sources, return_predecessors=True, min_only=True
    )
    cores = Graph(graph.meters, edges[inner]).components
    town = cores[np.where(nearest >= 0, nearest, sources[0])]
    # The sites around a tight estate look lone beside it, yet no gap parts it from its town.
    usual_m = pd.Series(spacing_m).groupby(cores).median().to_numpy()
    gap_m, pairs = lengths_m + away_m[outer.edges].sum(axis=1), town[outer.edges]
    close = gap_m <= np.maximum(GAP_SPACINGS * usual_m[pairs].max(axis=1), NEARBY_M)
    town = Graph(np.ones(len(usual_m)), pairs[close]).components[town]
    return town[edges[:, 0]] != town[edges[:, 1]]


def _in_town(graph: Graph, spacing_m: np.ndarray) -> np.ndarray:
    """Mark the groups of sites that are far sparser than neither a neighbour nor the map."""
    ends = np.vstack([graph.edges, graph.edges[:, ::-1]])
    own_m, other_m = np.maximum(spacing_m, TOWN_SPACING_M)[ends.T]
    lone = spacing_m > fence_m(spacing_m)
    lone[ends[own_m > LOOSE_TIMES * other_m, 0]] = True
    return ~lone & graph.within(lone).in_large_group(FEWEST_SITES)
