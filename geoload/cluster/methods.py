"""The four ways to cluster, each fitted on a bounded sample and then applied to any rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from geoload.cluster.alignment import Bundles, Warping
from geoload.cluster.k_shape import fit_k_shape, nearest_shape, shape_distances
from geoload.cluster.kmeans import fit_kmeans, nearest
from geoload.cluster.profiles import Profiles

METHODS = ("soft-dtw", "dtw", "k-shape", "euclidean")

MEAN_SCALED_GAMMA = 10.0
"""Weeks that are divided by their mean span about three times as much as those from 0 to 1."""

MOST_ROWS = 10_000
FEWEST_ROWS = 1_000
SAMPLE_CELLS = 2**24
"""Alignment cells of one pass over the sample. Slow alignments get fewer rows."""


@dataclass(frozen=True, eq=False)
class Model:
    """Centres, a rule that labels rows, and the labels of the sample by fingerprint."""

    centres: np.ndarray
    nearest: Callable[[np.ndarray], np.ndarray]
    fitted: pd.Series

    def fitted_labels(self, fingerprints: np.ndarray) -> np.ndarray:
        """Return the labels of rows that were in the sample, and -1 for the others."""
        return self.fitted.reindex(fingerprints, fill_value=-1).to_numpy(np.int8)

    def label(self, values: np.ndarray, fitted_labels: np.ndarray) -> np.ndarray:
        """Label rows. Those of the sample keep their label, so no type is left empty."""
        labels = fitted_labels.astype(np.int64)
        if (new := labels < 0).any():
            labels[new] = self.nearest(values if new.all() else values[new])
        return labels


def fit_model(
    profiles: Profiles, method: str, k: int, gamma: float, band: int | None, seed: int
) -> Model:
    """Fit one of `METHODS` on a sample of `profiles`."""
    if method == "k-shape":
        sample = profiles.sample(FEWEST_ROWS, k, seed)
        centres, labels = fit_k_shape(sample.values, k, seed)
        rule = partial(nearest_shape, centres)
        return Model(centres, rule, pd.Series(labels, sample.fingerprints))
    warping = _warping(method, gamma, band)
    warping.check_size(profiles.length, profiles.length)
    affordable = SAMPLE_CELLS // warping.cells(profiles.length, profiles.length)
    sample = profiles.sample(min(max(affordable, FEWEST_ROWS), MOST_ROWS), k, seed)
    fit = fit_kmeans(sample, k, warping, seed)
    rule = partial(nearest, fit.centres, warping=warping)
    return Model(fit.centres, rule, pd.Series(fit.labels, sample.fingerprints))


def most_meters(months: int) -> int:
    """Return how many meters a sample may hold with all their weeks: 5,000, or fewer for years."""
    return max(1, 5 * MOST_ROWS // max(months, 10))


def usual_gamma(profiles: Profiles) -> float:
    """Return the gamma that suits the profiles' scale."""
    return MEAN_SCALED_GAMMA if profiles.scaling == "mean" else 1.0


def divergences(
    centres: np.ndarray, values: np.ndarray, method: str, gamma: float, band: int | None
) -> np.ndarray:
    """Return how far each row lies from each centre as (centres, values), less a term per row."""
    if method == "k-shape":
        return shape_distances(centres, values)
    warping = _warping(method, gamma, band)
    own = warping.to_itself(Bundles.of(centres))
    return warping.between(centres, Bundles.of(values)) - own[:, None] / 2


def _warping(method: str, gamma: float, band: int | None) -> Warping:
    # Without room to shift, DTW is the Euclidean distance and its barycentre is the mean.
    return Warping(gamma if method == "soft-dtw" else 0.0, 0 if method == "euclidean" else band)
