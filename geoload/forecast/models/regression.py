"""The regression on the calendar and the weather alone, with intervals from its past errors."""

import numpy as np

from geoload.forecast.corrected import corrected
from geoload.forecast.history import History
from geoload.forecast.interface import NORMAL_ERROR, QUANTILES, Predictor, Weights
from geoload.forecast.signals import BASES, SCARCITY, STALENESS, Features
from geoload.forecast.training_set import training_set

DOUBT_WEEKS = 2
"""Weeks learnt from at which half of the median's past distance from the fit is believed."""


def fit(history: History, seed: int) -> Weights:
    """Learn the quantiles of the errors, in units of each hour's spread.

    The coefficients are not kept: they are fitted to each meter whenever it is forecast.
    """
    ends, lean = np.array([-NORMAL_ERROR, 0, NORMAL_ERROR]), np.array([1, 0], np.float32)
    if training := training_set(history, seed):
        features, read = training.features, training.weights > 0
        errors = training.wanted - features.signals[..., :BASES] @ (lean - training.lean)
        ends = np.quantile((errors / _spread(features))[read], QUANTILES)
        # A few weeks of rising load are no law.
        ends -= ends[1] * DOUBT_WEEKS / (training.weeks + DOUBT_WEEKS)
    return {"ends": ends, "lean": lean}


def predictor(weights: Weights, history: History) -> Predictor:
    def correct(features: Features) -> np.ndarray:
        return np.append(0, weights["ends"])[:, None, None] * _spread(features)

    return corrected(history, weights, correct)


def _spread(features: Features) -> np.ndarray:
    """Widen each hour's spread for a thin history, and where the fit is far from the usual."""
    thin = features.context[..., SCARCITY] + features.context[..., STALENESS] / 4
    return np.hypot(features.context[..., 0], features.signals[..., 0] / 4) * (1 + thin)
