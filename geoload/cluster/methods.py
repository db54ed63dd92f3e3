"""The four ways to cluster, each fitted on a bounded sample and then applied to any rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from geoload.cluster.alignment import Warping
from geoload.cluster.k_shape import fit_k_shape, nearest_shape
from geoload.cluster.kmeans import fit_kmeans, nearest
from geoload.cluster.profiles import Profiles

METHODS = ("soft-dtw", "dtw", "k-shape", "euclidean")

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
    # Without room to shift, DTW is the Euclidean distance and its barycentre is the mean.
    warping = Warping(gamma if method == "soft-dtw" else 0.0, 0 if method == "euclidean" else band)
    warping.check_size(profiles.length, profiles.length)
    affordable = SAMPLE_CELLS // warping.cells(profiles.length, profiles.length)
    sample = profiles.sample(min(max(affordable, FEWEST_ROWS), MOST_ROWS), k, seed)
    fit = fit_kmeans(sample, k, warping, seed)
    rule = partial(nearest, fit.centres, warping=warping)
    return Model(fit.centres, rule, pd.Series(fit.labels, sample.fingerprints))
