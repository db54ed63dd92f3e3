"""k-means on a few thousand points. Loading scikit-learn's would take longer than a small job."""

import numpy as np

MOST_STEPS = 300
TOLERANCE = 1e-4
"""The centres have settled when their squared moves add up to this share of a mean variance."""


def plain_kmeans(points: np.ndarray, k: int, starts: int) -> np.ndarray:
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
    rng, points = np.random.RandomState(0), points - points.mean(axis=0)
    settled = TOLERANCE * points.var(axis=0).mean()
    fits = (_descend(points, _seeds(points, k, rng), settled) for _ in range(starts))
    return min(fits, key=lambda fit: fit[0])[1]


def _excess(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return squared distances as (centres, points), less each point's own square."""
    return (-2 * centres) @ points.T + np.square(centres).sum(axis=1)[:, None]


def _seeds(points: np.ndarray, k: int, rng: np.random.RandomState) -> np.ndarray:
    """Add one centre after another: the best of a few points, drawn by their squared distance."""
    squares, chosen = np.square(points).sum(axis=1), []
    gaps, drawn = np.full(len(points), np.inf), np.array([int(rng.random() * len(points))])
    while True:
        offers = np.minimum(np.maximum(_excess(points[drawn], points) + squares, 0), gaps)
        best = offers.sum(axis=1).argmin()
        chosen.append(drawn[best])
        if len(chosen) == k:
            return points[chosen]
        odds = (gaps := offers[best]).cumsum()
        drawn = odds.searchsorted(rng.random(2 + int(np.log(k))) * odds[-1])


def _descend(points: np.ndarray, centres: np.ndarray, settled: float) -> tuple[float, np.ndarray]:
    """Return the cost, but for a constant, and the labels. A centre without points stays."""
    numbers = np.arange(len(centres))[:, None]
    for _ in range(MOST_STEPS):
        members = (_excess(centres, points).argmin(axis=0) == numbers).astype(float)
        sizes = members.sum(axis=1, keepdims=True)
        moves = (members @ points - sizes * centres) / np.maximum(sizes, 1)
        centres = centres + moves
        if np.vdot(moves, moves) <= settled:
            break
    excess = _excess(centres, points)
    return excess.min(axis=0).sum(), excess.argmin(axis=0)
