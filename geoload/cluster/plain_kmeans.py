"""k-means on a few thousand points. Loading scikit-learn's would take longer than a small job."""

import numpy as np
from numba import njit

MOST_STEPS = 300
TOLERANCE = 1e-4
"""The centres have settled when their squared moves add up to this share of a mean variance."""

_compile = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


def plain_kmeans(points: np.ndarray, k: int, starts: int, seed: int = 0) -> np.ndarray:
    """Return each point's cluster, from the best of some `starts`. `k` points or more must differ.

    References
    ----------
    Arthur and Vassilvitskii (2007), *k-means++: the advantages of careful seeding*.

    Examples
    --------
    >>> plain_kmeans(np.array([[0.0], [1], [10], [11]]), 2, starts=1).tolist()
    [1, 1, 0, 0]
    """
    # This generator gives the starts of scikit-learn, which is the reference in the tests.
    offers = 2 + int(np.log(k))
    draws = np.random.RandomState(seed).random((starts, 1 + (k - 1) * offers))
    axes = np.array((points - points.mean(axis=0)).T, np.float32, order="C")
    settled = TOLERANCE * float(axes.var(axis=1).mean())
    firsts = (axes.T[_seeds(axes, k, offers, own)].astype(float) for own in draws)
    return min((_descend(axes, one, settled) for one in firsts), key=lambda fit: fit[0])[1]


@_compile
def _squares(axes: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return each point's squared distance. `axes` has a column per point."""
    squares = np.zeros(axes.shape[1], np.float32)
    for axis in range(len(axes)):
        values, middle = axes[axis], np.float32(centre[axis])
        for n in range(len(squares)):
            squares[n] += (values[n] - middle) * (values[n] - middle)
    return squares


@_compile
def _seeds(axes: np.ndarray, k: int, offers: int, draws: np.ndarray) -> np.ndarray:
    """Choose one point after another: the best of a few, drawn by their squared distance."""
    chosen = np.full(k, int(draws[0] * axes.shape[1]))
    gaps = _squares(axes, axes[:, chosen[0]])
    for added in range(1, k):
        odds, before, least = gaps.cumsum(), gaps, np.inf
        for draw in draws[1 + (added - 1) * offers : 1 + added * offers]:
            offer = np.searchsorted(odds, draw * odds[-1])
            nearer = np.minimum(before, _squares(axes, axes[:, offer]))
            cost = nearer.sum()
            if cost < least:
                least, gaps, chosen[added] = cost, nearer, offer
    return chosen


@_compile
def _nearest(axes: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's squared distance to its nearest centre, and that centre."""
    gaps, labels = _squares(axes, centres[0]), np.zeros(axes.shape[1], np.int32)
    for label in range(1, len(centres)):
        squares = _squares(axes, centres[label])
        for n in range(len(gaps)):
            labels[n] = label if squares[n] < gaps[n] else labels[n]
            gaps[n] = min(gaps[n], squares[n])
    return gaps, labels


@_compile
def _descend(axes: np.ndarray, centres: np.ndarray, settled: float) -> tuple[float, np.ndarray]:
    """Return the cost and the labels. A centre without points stays."""
    # Only the points that change their centre are added up again. They start in a spare row.
    sums, sizes = np.zeros((len(centres) + 1, len(axes))), np.zeros(len(centres) + 1)
    before = np.full(axes.shape[1], len(centres), np.int32)
    gaps, labels = _nearest(axes, centres)
    for _ in range(MOST_STEPS):
        for n in range(len(labels)):
            if labels[n] != before[n]:
                sizes[labels[n]] += 1
                sizes[before[n]] -= 1
                for axis in range(len(axes)):
                    sums[labels[n], axis] += axes[axis, n]
                    sums[before[n], axis] -= axes[axis, n]
        before, moved = labels, 0.0
        for label in range(len(centres)):
            for axis in range(len(axes) if sizes[label] else 0):
                mean = sums[label, axis] / sizes[label]
                moved += (mean - centres[label, axis]) ** 2
                centres[label, axis] = mean
        gaps, labels = _nearest(axes, centres)
        if moved <= settled:
            break
    return gaps.sum(), labels
