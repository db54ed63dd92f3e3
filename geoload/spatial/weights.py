"""The graph of neighbours as PySAL holds it: a row for each meter."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.errors import InputError, some
from geoload.spatial.barriers import Layer
from geoload.spatial.graph import Graph, distinct_pairs
from geoload.spatial.layout import Ground, Layout
from geoload.spatial.locations import locate

if TYPE_CHECKING:
    import libpysal


def neighbour_graph(
    meters: gpd.GeoDataFrame, barriers: Layer | Iterable[Layer] = ()
) -> libpysal.graph.Graph:
    """Link each meter with the near meters that no barrier parts it from.

    Parameters
    ----------
    meters
        Points indexed by meter id, in any CRS.
    barriers
        Layers of lines and polygons, in any CRS.

    Returns
    -------
    libpysal.graph.Graph
        Binary and symmetric, in the order of `meters`. A meter is linked with the next one at its
        own site, and with one or more at each neighbouring site. A meter without a usable
        location, or inside a barrier, is an isolate.
    """
    return to_pysal(meters.index, *linked_sites(meters, barriers))


def linked_sites(
    meters: gpd.GeoDataFrame, barriers: Layer | Iterable[Layer]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each meter's site, or -1, and the pairs of sites that are neighbours."""
    site, edges = np.full(len(meters), -1), np.empty((0, 2), dtype=int)
    if (located := np.flatnonzero(locate(meters)[1])).size:
        ground = Ground.survey(meters.geometry.iloc[located], barriers)
        if (free := ~ground.barriers.cover(ground.xy_m)).any():
            layout = Layout.build(ground, free, free)
            site[located[free]], edges = layout.mesh.site, layout.graph.edges
    return site, edges


def to_pysal(ids: pd.Index, site: np.ndarray, edges: np.ndarray) -> libpysal.graph.Graph:
    """Spread the `edges` between sites over their meters. `site` is -1 for a meter without one."""
    import libpysal

    order = np.argsort(site, kind="stable")[np.count_nonzero(site < 0) :]
    sizes = np.bincount(site[order])
    starts = np.cumsum(sizes) - sizes
    # Linking all with all would give two towers of 500 flats a quarter of a million links.
    links = sizes[edges].max(axis=1)
    ends = edges.repeat(links, axis=0)
    turn = np.arange(len(ends)) - (np.cumsum(links) - links).repeat(links)
    between = order[starts[ends] + turn[:, None] % sizes[ends]]
    at_site = np.column_stack([order[:-1], order[1:]])[np.diff(site[order]) == 0]
    one_way = Graph(site, distinct_pairs(np.vstack([between, at_site]))).matrix()
    return libpysal.graph.Graph.from_sparse(one_way + one_way.T, ids=ids)


def from_pysal(graph: libpysal.graph.Graph, ids: pd.Index) -> np.ndarray:
    """Return the linked pairs as places in `ids`, which match as text. Weights do not count."""
    import libpysal

    if not isinstance(graph, libpysal.graph.Graph):
        raise InputError("The graph must be a libpysal.graph.Graph. Convert a W with Graph.from_W.")
    ids, known = ids.astype("str"), graph.unique_ids.astype("str")
    if not ids.isin(known).any():
        raise InputError(
            f"No id of the graph ({some(known)}) is among the meters ({some(ids)}). "
            "Build it from a layer that is indexed by meter id."
        )
    links = graph.adjacency.index[graph.adjacency != 0]
    pairs = np.column_stack(
        [ids.get_indexer(links.get_level_values(end).astype("str")) for end in (0, 1)]
    )
    return pairs[(pairs >= 0).all(axis=1)]
