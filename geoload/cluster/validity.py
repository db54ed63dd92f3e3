"""How well labels separate profiles."""

import numpy as np

from geoload.cluster.alignment import Warping
from geoload.cluster.distances import soft_dtw_divergence
from geoload.cluster.profiles import Profiles

MOST_ROWS = 1_000
FEWEST_ROWS = 100
SAMPLE_CELLS = 2**31
"""Alignment cells of all pairs in the sample. Slow alignments get fewer rows."""


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean silhouette of `labels` under any distance, from -1 to 1.

    Parameters
    ----------
    distances
        (n, n), none below 0. Take a sample where n is large.
    labels
        (n,). With one label for all, or one for each, the silhouette is 0.

    Examples
    --------
    >>> points = np.array([0, 1, 10, 11])
    >>> round(silhouette(abs(points[:, None] - points), np.array([0, 0, 1, 1])), 2)
    0.9
    """
    return float(silhouettes(distances, labels).mean())


def sampled_divergences(
    profiles: Profiles, gamma: float, band: int | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of a bounded sample of rows, and the divergences between them."""
    cells = Warping(gamma, band).cells(profiles.length, profiles.length)
    affordable = int((SAMPLE_CELLS / cells) ** 0.5)
    rows = profiles.draw(min(max(affordable, FEWEST_ROWS), MOST_ROWS), seed)
    values, upper = profiles.take(rows), np.zeros((len(rows), len(rows)))
    # The divergence is symmetric, so each run of rows meets only itself and the later ones.
    for at in range(0, len(rows), FEWEST_ROWS):
        run = slice(at, at + FEWEST_ROWS)
        upper[run, at:] = soft_dtw_divergence(values[run], values[at:], gamma, band)
    return rows, np.triu(upper) + np.triu(upper, 1).T


def silhouettes(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each row's own silhouette. The parameters are those of `silhouette`."""
    # Written out, as loading scikit-learn would take longer than a small job.
    _, own, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(own):
        return np.zeros(len(own))
    distances, rows = np.array(distances, dtype=np.float64), np.arange(len(own))
    np.fill_diagonal(distances, 0)
    sums = np.column_stack([distances[:, own == one].sum(axis=1) for one in range(len(sizes))])
    inside = sums[rows, own] / np.maximum(sizes[own] - 1, 1)
    sums[rows, own] = np.inf
    outside = (sums / sizes).min(axis=1)
    return (sizes[own] > 1) * (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)


def elbow(errors: np.ndarray) -> int:
    """Return the position at which a falling curve lies farthest below its chord.

    >>> elbow(np.array([100, 50, 10, 8, 7]))
    2
    """
    return int(np.argmax(np.linspace(errors[0], errors[-1], len(errors)) - errors))


def dunn(distances: np.ndarray, labels: np.ndarray) -> float:
    """Return the least distance between clusters over the greatest within one.

    >>> points = np.array([0, 1, 10, 12])
    >>> dunn(abs(points[:, None] - points), np.array([0, 0, 1, 1]))
    4.5
    """
    same = labels[:, None] == labels
    if same.all():
        return 0.0
    widest = distances[same].max()
    return float(distances[~same].min() / widest) if widest else np.inf


def euclidean_indices(points: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Return the silhouette and the indices of Calinski-Harabasz and Dunn. Higher is better."""
    from sklearn.metrics import calinski_harabasz_score, pairwise_distances

    distances, parted = pairwise_distances(points), 1 < len(np.unique(labels)) < len(labels)
    return {
        "silhouette": silhouette(distances, labels),
        "calinski_harabasz": calinski_harabasz_score(points, labels) if parted else 0.0,
        "dunn": dunn(distances, labels),
    }
