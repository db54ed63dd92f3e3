"""Fitted models and their shares in a forecast. One model alone is a blend too."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.threads import in_threads
from geoload.forecast.history import History
from geoload.forecast.interface import Prediction, Predictor, Weights, concatenated
from geoload.forecast.models.catalogue import BY_NAME, Model

OWN, STRANGERS = "-own", "-strangers"
"""Endings of a model's name: without neighbours, and with random meters in their place."""

AT_ONCE = 1024
"""Meters that each model forecasts in turn, so that the next can use the same features."""

Shares = Mapping[str, float]


def model_of(name: str) -> Model:
    return BY_NAME[name.removesuffix(OWN).removesuffix(STRANGERS)]


def mapper_for(names: Collection[str]) -> Callable[..., Iterator]:
    """Return the `map` for work with these models. A slow one uses the cores in its own way."""
    return map if any(model_of(name).is_slow for name in names) else in_threads


def _seen_by(name: str, history: History, seed: int) -> History:
    if name.endswith(STRANGERS):
        return history.among_strangers(seed)
    return history.alone if name.endswith(OWN) else history


def fit_each(names: Collection[str], history: History, seed: int) -> dict[str, Weights]:
    """Train some models. Quick ones train side by side, and a slow one shows its progress."""

    def fit(name: str) -> Weights:
        return model_of(name).learner.fit(_seen_by(name, history, seed), seed)

    labels = [f"Training {name}" for name in names]
    return dict(zip(names, progress.staged(mapper_for(names)(fit, names), labels), strict=True))


@dataclass(frozen=True, eq=False)
class Blend:
    """The `shares` of some models, which add up to 1, and the `weights` that each has learnt."""

    shares: Shares
    weights: Mapping[str, Weights]
    seed: int = 0

    @classmethod
    def fit(cls, shares: Shares, history: History, seed: int) -> Self:
        return cls(shares, fit_each(shares, history, seed), seed)

    @property
    def reads_neighbours(self) -> bool:
        return any(model_of(n).reads_neighbours and not n.endswith(OWN) for n in self.shares)

    def predictor(self, history: History) -> Predictor:
        predictors = {
            name: model_of(name).learner.predictor(weights, _seen_by(name, history, self.seed))
            for name, weights in self.weights.items()
        }

        def predict(block: pd.DataFrame) -> Prediction:
            if (meters := block.shape[1]) <= AT_ONCE:
                return mix(self.shares, {name: one(block) for name, one in predictors.items()})
            parts = (block.iloc[:, at : at + AT_ONCE] for at in range(0, meters, AT_ONCE))
            return concatenated(map(predict, parts))

        return predict

    def __str__(self) -> str:
        if len(self.shares) == 1:
            return next(iter(self.shares))
        return ", ".join(f"{share:.0%} {name}" for name, share in self.shares.items())


def mix(shares: Shares, predictions: Mapping[str, Prediction]) -> Prediction:
    """Average the expected values, and each quantile."""
    parts = (share * np.stack(predictions[name], dtype=float) for name, share in shares.items())
    return Prediction(*np.asarray(sum(parts), dtype=np.float32))
