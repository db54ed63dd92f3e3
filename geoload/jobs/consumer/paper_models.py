"""The four models as the paper has them: plain networks, and the search of its Table 4."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.stats import loguniform, randint
from torch import nn

from geoload.forecast.repeatable import seeded, steady
from geoload.jobs.consumer.cases import AHEAD, Cases
from geoload.jobs.consumer.networks import LSTM_UNITS, draw_batches, train
from geoload.jobs.consumer.regressors import (
    EPSILON,
    QUICK,
    Model,
    Params,
    Predict,
    last_lags,
    learn_svr,
)

MLP_STEPS, LSTM_STEPS = (600, 3000), (200, 1000)
"""The fewest and the most steps of training. Thirty epochs of a short history are too few."""


class Recurrent(nn.Module):
    """An LSTM that steps through the columns `lags`, and reads the `others` at every step."""

    def __init__(self, lags: list[int], others: list[int], layers: int, outputs: int) -> None:
        super().__init__()
        # Where selection leaves no lag, there is a single step.
        self.steps = torch.tensor([[lag, *others] for lag in lags] or [others])
        self.lstm = nn.LSTM(self.steps.shape[1], LSTM_UNITS, layers, batch_first=True)
        self.output = nn.Linear(LSTM_UNITS, outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.output(self.lstm(x[:, self.steps])[0][:, -1])


def _mlp(x: pd.DataFrame, y: np.ndarray, layers: int, neurons: int, seed: int) -> Predict:
    with seeded(seed):
        network = nn.Sequential()
        for width in [x.shape[1]] + [neurons] * (layers - 1):
            network.extend([nn.Linear(width, neurons), nn.Sigmoid()])
        network.append(nn.Linear(neurons, y.shape[1]))
        batches = draw_batches(len(x), *MLP_STEPS)
    return train(network, x.to_numpy(), y, batches, first_weight=1)


def _lstm(x: pd.DataFrame, y: np.ndarray, layers: int, loops: int, seed: int) -> Predict:
    others = np.flatnonzero(~x.columns.str.startswith("lag_")).tolist()
    with seeded(seed):
        network = Recurrent(last_lags(x, loops), others, layers, y.shape[1])
        batches = draw_batches(len(x), *LSTM_STEPS)
    return train(network, x.to_numpy(), y, batches, first_weight=1)


class TwoNetworks(Model):
    """One network for the next half-hour, and one with twelve outputs for the others."""

    def fit(
        self, cases: Cases, params: Params, seed: int, ahead: Sequence[int]
    ) -> Callable[[Cases], np.ndarray]:
        fit = partial(super().fit, cases, params | {"seed": seed}, seed)
        with steady():
            near = fit([0]) if 0 in ahead else None
            far = fit(range(AHEAD)) if any(ahead) else None

        def forecast(new: Cases) -> np.ndarray:
            with steady():
                kw = far(new) if far else np.empty((len(new), 1))
                if near:
                    kw[:, :1] = near(new)
            return kw[:, ahead]

        return forecast


_PLAIN = {"per_output": True, "compress": False}
_LAYERS = {"layers": randint(1, 6)}

# A solver that stops within 0.01 cannot tell the paper's values of epsilon apart.
_svr = partial(learn_svr, tol=0.001)

PAPER = {
    "svr": Model(_svr, {"C": loguniform(0.01, 100)} | EPSILON, 50, 3000, **_PLAIN),
    "mlp": TwoNetworks(_mlp, _LAYERS | {"neurons": randint(5, 21)}, 60, 20_000, **_PLAIN),
    "lstm": TwoNetworks(_lstm, _LAYERS | {"loops": randint(7, 26)}, 72, 20_000, **_PLAIN),
    "fuzzy-artmap": replace(QUICK["fuzzy-artmap"], trials=200, most_rows=3000, compress=False),
}
