"""k-means, Ward and a self-organizing map on points. Each learns from a bounded sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from minisom import MiniSom
from scipy.cluster import hierarchy
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from geoload.cluster.validity import elbow, silhouette, silhouettes
from geoload.core import progress

METHODS = ("k-means", "ward", "som")
KMEANS_ROWS, WARD_ROWS, SOM_ROWS, SILHOUETTE_ROWS = 20_000, 4_000, 10_000, 2_000
MOST_K = 10


@dataclass(frozen=True, eq=False)
class PointClusters:
    """Three clusterings of the same points.

    Attributes
    ----------
    labels
        A column per method.
    sweep
        For each k, the squared error of k-means and each method's mean silhouette.
    silhouettes
        A column per method, for a sample of the points.
    tree, u_matrix
        Ward's linkage matrix, and each map cell's distance from its neighbours.
    """

    k: int
    labels: pd.DataFrame
    sweep: pd.DataFrame
    silhouettes: pd.DataFrame
    tree: np.ndarray
    u_matrix: np.ndarray


def cluster_points(points: pd.DataFrame, k: int | None = None, seed: int = 0) -> PointClusters:
    """Cluster the rows in three ways. Without `k`, take the elbow of k-means."""
    values = points.to_numpy(float)
    order = np.random.default_rng(seed).permutation(len(values))
    fitted, linked, mapped = (values[order[:n]] for n in (KMEANS_ROWS, WARD_ROWS, SOM_ROWS))
    tree = hierarchy.ward(linked)
    som = train_map(mapped, seed)
    cells = som.get_weights().reshape(-1, values.shape[1])
    leaf, cell = KDTree(linked).query(values)[1], KDTree(cells).query(values)[1]
    hits = np.bincount(cell, minlength=len(cells))
    scored = np.sort(order[:SILHOUETTE_ROWS])
    distances = cdist(values[scored], values[scored])

    def cut(k: int) -> tuple[float, dict[str, np.ndarray]]:
        means = KMeans(k, n_init=5, random_state=seed).fit(fitted)
        groups = KMeans(min(k, np.count_nonzero(hits)), n_init=5, random_state=seed)
        labels = (
            means.predict(values),
            hierarchy.fcluster(tree, k, "maxclust")[leaf],
            groups.fit(cells, sample_weight=hits).labels_[cell],
        )
        return -means.score(values), dict(zip(METHODS, labels, strict=True))

    rows = {}
    most = min(max(MOST_K, k or 0), len(np.unique(fitted, axis=0)))
    for number in progress.track(range(1, most + 1), "Trying numbers of classes"):
        error, labels = cut(number)
        widths = {name: silhouette(distances, found[scored]) for name, found in labels.items()}
        rows[number] = {"sse": error} | widths
    sweep = pd.DataFrame.from_dict(rows, orient="index").rename_axis("k")
    k = k or max(elbow(sweep["sse"].to_numpy()) + 1, 2)
    labels = cut(k)[1]
    own = {name: silhouettes(distances, found[scored]) for name, found in labels.items()}
    table, sample = pd.DataFrame(labels, points.index), pd.DataFrame(own, points.index[scored])
    return PointClusters(k, table, sweep, sample, tree, som.distance_map(scaling="mean"))


def train_map(values: np.ndarray, seed: int) -> MiniSom:
    side = int(np.ceil((5 * len(values) ** 0.5) ** 0.5))
    som = MiniSom(side, side, values.shape[1], sigma=side / 4, random_seed=seed)
    som.random_weights_init(values)
    som.train(values, max(len(values), 3000), random_order=True)
    return som
