"""k-Shape: k-means on shapes, whatever their level, their size and their shift in time.

References
----------
Paparrizos and Gravano (2015), *k-Shape: Efficient and Accurate Clustering of Time Series*.
"""

import numpy as np
from scipy import fft
from scipy.linalg import eigh

from geoload.core.errors import InputError

MAX_LENGTH = 1_000
"""Each step solves an eigenproblem of this size."""

STARTS = 4
MAX_STEPS = 100
TOLERANCE = 1e-4


def fit_k_shape(values: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres, in the units of `values`, and the label of each row."""
    if values.shape[1] > MAX_LENGTH:
        raise InputError(
            f"The profiles have {values.shape[1]:,} values, and k-Shape's limit is {MAX_LENGTH:,}. "
            "Pass shorter profiles, or --method soft-dtw."
        )
    scores, rng = _z_scores(values), np.random.default_rng(seed)
    fits = [_descend(scores, _seeds(scores, k, rng)) for _ in range(STARTS)]
    cost, shapes, labels = min(fits, key=lambda fit: fit[0])
    if cost == np.inf:
        raise InputError(
            f"k-Shape cannot find {k} distinct shapes: it ignores level, size and shifts in time. "
            "Pass a smaller --k, or --method soft-dtw."
        )
    members = [values[labels == label] for label in range(k)]
    # k-Shape's centres are z-scores. Their members' level and spread put them back in scale.
    centres = [
        shape * rows.std(axis=1).mean() + rows.mean()
        for shape, rows in zip(shapes, members, strict=True)
    ]
    return np.array(centres), labels


def _seeds(scores: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Draw each row by its distance from those before it, as k-means++ does."""
    chosen = [int(rng.integers(len(scores)))]
    while len(chosen) < k:
        odds = shape_distances(scores[chosen], scores).min(axis=0).clip(1e-12)
        chosen.append(rng.choice(len(odds), p=odds / odds.sum()))
    return scores[chosen]


def _descend(scores: np.ndarray, shapes: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the mean distance, the shapes and the labels. A type left empty ends the search."""
    best = np.inf, shapes, np.empty(0, int)
    for _ in range(MAX_STEPS):
        distances, shifts = _aligned(shapes, scores)
        labels, cost = distances.argmin(axis=0), distances.min(axis=0).mean()
        if len(np.unique(labels)) < len(shapes) or cost > best[0] * (1 - TOLERANCE):
            break
        best = cost, shapes, labels
        groups = (labels == label for label in range(len(shapes)))
        shapes = np.array([_shape_of(scores[g], s[g]) for g, s in zip(groups, shifts, strict=True)])
    return best


def _shape_of(scores: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Return the shape that correlates most with some rows, once they are shifted."""
    length = scores.shape[1]
    places = (np.arange(length) + shifts[:, None]) % (2 * length)
    rows = np.take_along_axis(np.pad(scores, [(0, 0), (0, length)]), places, axis=1)
    rows -= rows.mean(axis=1, keepdims=True)
    shape = eigh(rows.T @ rows, subset_by_index=[length - 1] * 2)[1].T
    return _z_scores(shape if (rows @ shape.T).sum() >= 0 else -shape)[0]


def _aligned(centres: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and the best shifts, each as (centres, values)."""
    size = 2 * values.shape[1]
    spectra = fft.rfft(_z_scores(values), size)
    shapes = fft.rfft(_z_scores(centres), size).conj()
    products = (fft.irfft(spectra * shape, size) for shape in shapes)
    highest, shifts = zip(*((one.max(axis=1), one.argmax(axis=1)) for one in products), strict=True)
    return 1 - np.array(highest) / values.shape[1], np.array(shifts)


def shape_distances(centres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return 1 less the best correlation at any shift, as (centres, values)."""
    return _aligned(centres, values)[0]


def nearest_shape(centres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the centre with which each row correlates best."""
    return shape_distances(centres, values).argmin(axis=0)


def _z_scores(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=1, keepdims=True)
    return (values - values.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
