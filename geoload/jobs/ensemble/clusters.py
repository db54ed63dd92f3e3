"""K-means of the homes at several resolutions, and a shortlist of the sound settings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

from geoload.cluster.validity import elbow, euclidean_indices
from geoload.core import progress
from geoload.core.errors import InputError
from geoload.jobs.ensemble.resolutions import period_means, widths

INDICES = ("silhouette", "calinski_harabasz", "dunn")
RUNS, MOST_CV, TINY_SHARE, SHORTLIST = 10, 0.5, 0.05, 4


@dataclass(frozen=True, eq=False)
class Sweep:
    """A row of `table`, `labels` and `sizes` per setting, and each resolution's two components.

    `sizes` has a row per run of k-means, from its smallest cluster to its largest.
    """

    table: pd.DataFrame
    labels: list[np.ndarray]
    sizes: list[np.ndarray]
    components: dict[str, np.ndarray]


def size_spread(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the SD and CV of cluster sizes over runs (rows), as the paper's Table 2 has them."""
    return sizes.std(axis=0), sizes.std(axis=0, ddof=1) / np.maximum(sizes.mean(axis=0), 1e-9)


def sweep(kw: pd.DataFrame, max_k: int, compress: bool, seed: int) -> Sweep:
    """Cluster the columns of `kw`. Each index votes for one k at each resolution."""
    tables, labels, sizes, components = [], [], [], {}
    fitting = {name: width for name, width in widths(kw.index).items() if width <= len(kw)}
    for name, width in progress.track(fitting.items(), "Clustering the homes"):
        points = _points(period_means(kw, width).to_numpy().T, compress)
        distinct = len(np.unique(points.round(4), axis=0))
        rows = []
        for k in range(2, min(max_k, distinct, len(points) // 2) + 1):
            best, counts, row = _repeated(points, k, seed)
            sizes.append(counts)
            labels.append(best)
            rows.append({"resolution": name, "k": k, **row, **euclidean_indices(points, best)})
        if rows:
            table = pd.DataFrame(rows)
            bend = elbow(np.r_[np.square(points).sum(), table["inertia"]])
            votes = [max(bend - 1, 0), *(table[index].argmax() for index in INDICES)]
            tables.append(table.assign(votes=np.bincount(votes, minlength=len(table))))
            components[name] = np.pad(points, ((0, 0), (0, 1)))[:, :2]
    if not tables:
        raise InputError("All homes have the same readings, so none can be told apart. Check ids.")
    table = pd.concat(tables, ignore_index=True)
    ranked = table.sort_values(["votes", "silhouette"], ascending=False, kind="stable")
    sound = ranked[ranked["stable"]] if ranked["stable"].any() else ranked
    table["shortlisted"] = table.index.isin(sound.index[:SHORTLIST])
    return Sweep(table, labels, sizes, components)


def _points(use: np.ndarray, compress: bool) -> np.ndarray:
    """Standardize, and turn to principal axes: the distances stay, in far fewer columns."""
    if compress:
        use = np.arcsinh(use / (np.median(np.abs(use).mean(axis=1)) or 1))
    scaled = StandardScaler().fit_transform(use)
    # With far more intervals than homes, scikit-learn's PCA takes six times as long.
    if scaled.shape[1] <= len(scaled):
        return scaled @ np.linalg.eigh(scaled.T @ scaled)[1][:, ::-1]
    variances, axes = np.linalg.eigh(scaled @ scaled.T)
    return (axes * np.sqrt(variances.clip(0)))[:, ::-1]


def _repeated(
    points: np.ndarray, k: int, seed: int
) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """Return the best of ten runs, numbered from its smallest cluster, all sizes and a summary."""
    fits = [KMeans(k, n_init=1, random_state=seed + run).fit(points) for run in range(RUNS)]
    sizes = np.array([np.bincount(fit.labels_, minlength=k) for fit in fits])
    best = int(np.argmin([fit.inertia_ for fit in fits]))
    cv, smallest = size_spread(np.sort(sizes))[1].max(), sizes[best].min()
    labels = np.argsort(np.argsort(sizes[best], kind="stable"))[fits[best].labels_]
    return (
        labels,
        np.sort(sizes),
        {
            "inertia": fits[best].inertia_,
            "size_cv": cv,
            "smallest": smallest,
            "stable": cv < MOST_CV and smallest >= max(2, TINY_SHARE * len(points)),
        },
    )
