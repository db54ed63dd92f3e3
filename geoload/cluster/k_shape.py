"""k-Shape: fitted by tslearn, and applied to any number of rows."""

import warnings

import numpy as np

from geoload.core.errors import InputError

MAX_LENGTH = 1_000
"""Each step solves an eigenproblem of this size."""


def fit_k_shape(values: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres, in the units of `values`, and the label of each row."""
    if values.shape[1] > MAX_LENGTH:
        raise InputError(
            f"The profiles have {values.shape[1]:,} values, and k-Shape's limit is {MAX_LENGTH:,}. "
            "Pass shorter profiles, or --method soft-dtw."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "h5py not installed")
        from tslearn.clustering import KShape

        warnings.filterwarnings("ignore", "All initializations")  # The error below says it.
        model = KShape(k, random_state=seed % 2**32).fit(values[:, :, None])
    if model.labels_ is None or len(np.unique(model.labels_)) < k:
        raise InputError(
            f"k-Shape cannot find {k} distinct shapes: it ignores level, size and shifts in time. "
            "Pass a smaller --k, or --method soft-dtw."
        )
    members = [values[model.labels_ == label] for label in range(k)]
    # k-Shape's centres are z-scores. Their members' level and spread put them back in scale.
    centres = [
        shape * rows.std(axis=1).mean() + rows.mean()
        for shape, rows in zip(model.cluster_centers_[:, :, 0], members, strict=True)
    ]
    return np.array(centres), model.labels_


def shape_distances(centres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return 1 less the best correlation at any shift, as (centres, values).

    tslearn's `predict` does the same pair by pair, which is too slow for a city.
    """
    size = 2 * values.shape[1]
    spectra = np.fft.rfft(_z_scores(values), size)
    products = [
        np.fft.irfft(spectra * shape.conj(), size).max(axis=1)
        for shape in np.fft.rfft(_z_scores(centres), size)
    ]
    return 1 - np.array(products) / values.shape[1]


def nearest_shape(centres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the centre with which each row correlates best."""
    return shape_distances(centres, values).argmin(axis=0)


def _z_scores(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=1, keepdims=True)
    return (values - values.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
