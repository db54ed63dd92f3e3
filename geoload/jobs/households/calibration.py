"""Turn a classifier's support for each class into the share of homes that are of that class."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

LEAST_SLOPE = 1e-3
"""A classifier that does worse than chance says next to nothing, rather than the opposite."""


def calibrate(
    truth: np.ndarray, support: np.ndarray, homes: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Fit Platt's (1999) scaling, for any number of classes, to the `support` of held-out homes.

    A home may have several rows; `homes` counts the different ones in each class. As in Platt's
    targets, n homes of a class justify no more than (n + 1) / (n + 2), so nothing is certain.
    """
    classes = len(homes)
    doubt = 1 / (homes[truth, np.newaxis] + 2)
    targets = np.where(np.eye(classes, dtype=bool)[truth], 1 - doubt, doubt / (classes - 1))

    def logits(weights: np.ndarray, of: np.ndarray) -> np.ndarray:
        return np.asarray(weights[0] * of + weights[1:])

    def loss(weights: np.ndarray) -> float:
        return -float((targets * log_softmax(logits(weights, support), axis=1)).sum(axis=1).mean())

    bounds = [(LEAST_SLOPE, None), *[(None, None)] * classes]
    weights = minimize(loss, np.zeros(classes + 1), bounds=bounds).x
    return lambda new: softmax(logits(weights, new), axis=1)
