"""What every model is: fitted on a history, it predicts the coming week for a block of meters."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from geoload.forecast.history import History

QUANTILES = (0.1, 0.5, 0.9)

NORMAL_ERROR = 1.6
"""The 90% point of a normal error, in mean absolute deviations."""


class Prediction(NamedTuple):
    """The expected value and three quantiles, each with a row per meter."""

    kw: np.ndarray
    kw_p10: np.ndarray
    kw_p50: np.ndarray
    kw_p90: np.ndarray


Predictor = Callable[[pd.DataFrame], Prediction]
"""Takes a block of the history, and gives (meters, 7, 24) arrays on the wall clock."""

Weights = Mapping[str, np.ndarray]
"""All that a model has learnt, as arrays of numbers or text, so that saving needs no pickle."""


class Learner(Protocol):
    """A model. A module with these two functions is one."""

    def fit(self, history: History, seed: int) -> Weights:
        """Learn from a history."""

    def predictor(self, weights: Weights, history: History) -> Predictor:
        """Prepare to forecast from that history, or from a later one with any meters."""


def concatenated(weeks: Iterable[Prediction]) -> Prediction:
    """Put the meters of one after those of another."""
    return Prediction(*map(np.concatenate, zip(*weeks, strict=True)))


def predict_week(history: History, predictor: Predictor, block: pd.DataFrame) -> Prediction:
    """Predict `history.next_week`: (meters, 168) arrays, below zero only for meters that export."""
    values = np.stack(predictor(block), dtype=np.float32).reshape(4, block.shape[1], -1)
    floor = np.where((block < 0).any(), -np.inf, 0).astype(np.float32)
    values = values.take(history.clock_positions(), axis=2)
    return Prediction(*np.maximum(values, floor[:, None], out=values))
