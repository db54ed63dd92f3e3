"""Local clusters of peak load: Anselin's local Moran statistic, corrected for many tests."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from geoload.core.errors import InputError, count
from geoload.spatial.graph import Graph

QUADRANTS = ("hot spot", "low among high", "cold spot", "high among low")
NO_CLUSTER, UNTESTED = "no cluster", "no neighbours"
FEWEST_SITES = 30


def find_hotspots(
    peaks: pd.DataFrame, site: np.ndarray, edges: np.ndarray, false_share: float = 0.05
) -> pd.DataFrame:
    """Find where high or low peaks lie together more than chance would put them.

    A site has its meters' mean score, and one test. A site's neighbours are
    those within two links.

    Parameters
    ----------
    peaks
        As `compare_peaks` gives them.
    site, edges
        As `linked_sites` gives them, for the same meters. A meter without a site gets its own.
    false_share
        The false discovery rate (Benjamini and Hochberg).

    Returns
    -------
    DataFrame
        Per meter: its `peaks`, its `site`, the neighbours' mean `around_kw`, `moran_i`,
        `p_value`, the corrected `q_value`, and the kind of `cluster`.
    """
    site = np.where(site < 0, site.max() + (site < 0).cumsum(), site)
    near = _within_two_links(Graph(np.bincount(site), edges))
    tested = np.flatnonzero(np.diff(near.indptr))
    if len(tested) < FEWEST_SITES:
        raise InputError(
            f"Only {count(len(tested), 'site')} with readings and neighbours: clusters cannot be "
            f"told from chance with under {FEWEST_SITES}. Give readings for a larger area."
        )
    means = peaks.groupby(site).mean().iloc[tested]
    sites = _local_moran(means, near[tested][:, tested]).set_axis(tested)
    sites["q_value"] = stats.false_discovery_control(sites["p_value"])
    sites["cluster"] = sites.pop("quadrant").where(sites["q_value"] <= false_share, NO_CLUSTER)
    meters = sites.reindex(site).set_axis(peaks.index).fillna({"cluster": UNTESTED})
    return pd.concat([peaks.assign(site=pd.factorize(site)[0]), meters], axis=1)


def _within_two_links(graph: Graph) -> sparse.csr_array:
    """Six direct neighbours are too few for any cluster to outlast the correction in a city."""
    links = graph.matrix(np.ones(len(graph.edges), bool))
    itself = sparse.eye_array(len(graph), dtype=bool, format="csr")
    links = links + links.T + itself
    return links @ links != itself


def _local_moran(peaks: pd.DataFrame, near: sparse.csr_array) -> pd.DataFrame:
    """Test ranks, so that one factory does not make a hot spot of its street.

    On ranks, the exact mean and variance under shuffling give a sound normal p-value. Shuffling
    itself could not reach the small p-values that a city's many tests call for. The figures are
    those of esda, whose graph of a city would take gigabytes.
    """
    n, neighbours = len(peaks), np.diff(near.indptr)
    z = stats.rankdata(peaks["peak_score"]) - (n + 1) / 2
    z /= z.std() or 1
    around, around_kw = (near @ np.column_stack([z, peaks["peak_kw"]])).T / neighbours
    moran = (n - 1) / n * z * around
    # Sokal, Oden and Thomson (1998), with each site's own value held in its place.
    others = 1 - z**2 / (n - 1)
    variance = z**2 * n / (n - 2) * (1 / neighbours - 1 / (n - 1)) * others
    # A site of exactly middle rank has no variance.
    spread = np.sqrt(variance, where=variance > 0, out=np.full(n, np.inf))
    quadrant = np.where(around > 0, np.where(z > 0, 0, 1), np.where(z > 0, 3, 2))
    return pd.DataFrame(
        {
            "around_kw": around_kw,
            "moran_i": moran,
            "p_value": 2 * stats.norm.sf(np.abs(moran + z**2 / (n - 1)) / spread),
            "quadrant": pd.array(QUADRANTS, "str").take(quadrant),
        }
    )
