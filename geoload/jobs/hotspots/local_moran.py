"""Local clusters of peak load: Anselin's local Moran statistic, corrected for many tests."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse, stats

from geoload.core.errors import InputError, count

if TYPE_CHECKING:
    from libpysal.graph import Graph

QUADRANTS = ("hot spot", "low among high", "cold spot", "high among low")
"""In esda's order."""
NO_CLUSTER, UNTESTED = "no cluster", "no neighbours"
FEWEST_SITES = 30


def find_hotspots(
    peaks: pd.DataFrame, points: gpd.GeoSeries, graph: Graph, false_share: float = 0.05
) -> pd.DataFrame:
    """Find where high or low peaks lie together more than chance would put them.

    Meters at one point are one site, with their mean score, and one test. A site's neighbours are
    those within two links.

    Parameters
    ----------
    peaks, points
        By meter id, for every meter of the graph. `peaks` is as `compare_peaks` gives it.
    graph
        Which meters are linked.
    false_share
        The false discovery rate (Benjamini and Hochberg).

    Returns
    -------
    DataFrame
        Per meter: its `peaks`, its `site`, the neighbours' mean `around_kw`, `moran_i`,
        `p_value`, the corrected `q_value`, and the kind of `cluster`.
    """
    ids = graph.unique_ids
    site = pd.factorize(points[ids].x + 1j * points[ids].y)[0]
    near = _within_two_links(graph, site)
    tested = np.flatnonzero(near.sum(axis=1))
    if len(tested) < FEWEST_SITES:
        raise InputError(
            f"Only {count(len(tested), 'site')} with readings and neighbours: clusters cannot be "
            f"told from chance with under {FEWEST_SITES}. Give readings for a larger area."
        )
    means = peaks.loc[ids].groupby(site).mean().iloc[tested]
    sites = _local_moran(means, near[tested][:, tested]).set_axis(tested)
    sites["q_value"] = stats.false_discovery_control(sites["p_value"])
    sites["cluster"] = sites.pop("quadrant").where(sites["q_value"] <= false_share, NO_CLUSTER)
    meters = sites.reindex(site).set_axis(ids).fillna({"cluster": UNTESTED})
    return peaks.loc[ids].assign(site=site).join(meters).reindex(peaks.index)


def _within_two_links(graph: Graph, site: np.ndarray) -> sparse.csr_array:
    """Six direct neighbours are too few for any cluster to outlast the correction in a city."""
    members = sparse.csr_array((np.ones(len(site)), (np.arange(len(site)), site)))
    links = members.T @ sparse.csr_array(graph.sparse) @ members
    pairs = sparse.triu(links + links @ links, k=1)
    return sparse.csr_array((pairs + pairs.T) > 0, dtype=float)


def _local_moran(peaks: pd.DataFrame, near: sparse.csr_array) -> pd.DataFrame:
    """Test ranks, so that one factory does not make a hot spot of its street.

    On ranks, the exact mean and variance under shuffling give a sound normal p-value. Shuffling
    itself could not reach the small p-values that a city's many tests call for.
    """
    from esda import Moran_Local
    from libpysal.graph import Graph

    ranks = stats.rankdata(peaks["peak_score"])
    # A site of exactly middle rank has no variance, and esda changes the warning filters.
    with warnings.catch_warnings(), np.errstate(invalid="ignore", divide="ignore"):
        local = Moran_Local(ranks, Graph.from_sparse(near), permutations=0)
        z = np.nan_to_num((local.Is - local.EIc) / np.sqrt(local.VIc), posinf=0, neginf=0)
    return pd.DataFrame(
        {
            "around_kw": near @ peaks["peak_kw"].to_numpy() / near.sum(axis=1),
            "moran_i": local.Is,
            "p_value": 2 * stats.norm.sf(np.abs(z)),
            "quadrant": np.array(QUADRANTS)[local.q - 1],
        }
    )
