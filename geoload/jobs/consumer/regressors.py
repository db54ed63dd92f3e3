"""The four models, the ranges of their hyperparameters, and the scaling that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import loguniform, randint, uniform
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVR

from geoload.jobs.consumer.artmap import Artmap
from geoload.jobs.consumer.cases import Cases
from geoload.jobs.consumer.networks import Network, draw_batches, train

Predict = Callable[[np.ndarray], np.ndarray]
Params = dict[str, Any]

LOADS = r"lag_|usual_|maximum|minimum|mean|median|quantile|range|deviation|variance"


def learn_svr(
    x: pd.DataFrame, y: np.ndarray, C: float, epsilon: float, tol: float = 0.01
) -> Predict:
    known = x.to_numpy()
    gamma = 0.25 / max(known.var(axis=0).sum(), 1e-6)
    kernel = rbf_kernel(known, gamma=gamma)  # One kernel serves the models of all half-hours.
    weights, offsets = np.zeros(y.shape), np.zeros(y.shape[1])
    for ahead, target in enumerate(y.T):
        rows = np.flatnonzero(~np.isnan(target))
        svr = SVR(kernel="precomputed", C=C, epsilon=epsilon, tol=tol)
        svr.fit(kernel[rows][:, rows], target[rows])
        weights[rows[svr.support_], ahead], offsets[ahead] = svr.dual_coef_[0], svr.intercept_[0]
    return lambda new: rbf_kernel(new, known, gamma=gamma) @ weights + offsets


def _artmap(x: pd.DataFrame, y: np.ndarray, vigilance: float, alpha: float) -> Predict:
    maps = [
        Artmap.fit(x.to_numpy()[known], target[known], vigilance, alpha)
        for target, known in zip(y.T, ~np.isnan(y.T), strict=True)
    ]
    return lambda new: np.column_stack([one.predict(new) for one in maps])


def _mlp(x: pd.DataFrame, y: np.ndarray, layers: int, neurons: int, steps: int) -> Predict:
    network = Network(x.shape[1], y.shape[1], [neurons] * layers)
    return train(network, x.to_numpy(), y, draw_batches(len(x), 0, steps))


def _lstm(x: pd.DataFrame, y: np.ndarray, layers: int, loops: int, steps: int) -> Predict:
    network = Network(x.shape[1], y.shape[1], [32], last_lags(x, loops), layers)
    return train(network, x.to_numpy(), y, draw_batches(len(x), 0, steps))


def last_lags(x: pd.DataFrame, most: int) -> list[int]:
    """Return the places of the latest lags among the columns, the oldest first."""
    return np.flatnonzero(x.columns.str.startswith("lag_"))[:most][::-1].tolist()


@dataclass(frozen=True, eq=False)
class Model:
    """How a model learns, what is searched how often, and on how many cases at most."""

    learn: Callable[..., Predict]
    space: Params
    trials: int
    most_rows: int
    per_output: bool = False
    compress: bool = True

    def fit(
        self, cases: Cases, params: Params, seed: int, ahead: Sequence[int]
    ) -> Callable[[Cases], np.ndarray]:
        """Learn the half-hours `ahead`, counted from 0, and return what forecasts them in kW."""
        low, high = np.nanmin(cases.kw), np.nanmax(cases.kw)
        # Peaks would squeeze all other loads into a corner of 0..1. asinh keeps medians and signs.
        unit = float(np.nanmean(np.abs(cases.kw))) / 2

        def squeezed(kw: Any) -> Any:
            return np.arcsinh(kw / unit) if self.compress else kw

        def inputs(some: Cases) -> np.ndarray:
            values = some.features.to_numpy()
            return np.where(some.features.columns.str.match(LOADS), squeezed(values), values)

        scaler = MinMaxScaler().fit(inputs(cases))
        floor, span = squeezed(low), squeezed(high) - squeezed(low)
        sample = cases.sample(self.most_rows, seed)
        x = pd.DataFrame(scaler.transform(inputs(sample)), columns=cases.features.columns)
        y = (squeezed(sample.kw) - floor) / span
        predict = self.learn(x, y[:, ahead] if self.per_output else y, **params)

        def forecast(new: Cases) -> np.ndarray:
            scaled = predict(scaler.transform(inputs(new)))
            kw = floor + span * np.clip(scaled if self.per_output else scaled[:, ahead], 0, 1.2)
            return unit * np.sinh(kw) if self.compress else kw

        return forecast


EPSILON = {"epsilon": uniform(0.001, 0.009)}
_ARTMAP = {"vigilance": uniform(0.8, 0.18), "alpha": uniform(0.0001, 0.0099)}
_DENSE = {"layers": randint(1, 3), "neurons": randint(24, 65)}

QUICK = {
    "svr": Model(learn_svr, {"C": loguniform(0.1, 2)} | EPSILON, 3, 1000, per_output=True),
    "mlp": Model(_mlp, _DENSE | {"steps": [600]}, 2, 20_000),
    "lstm": Model(_lstm, {"layers": [1], "loops": randint(7, 13), "steps": [300]}, 2, 20_000),
    "fuzzy-artmap": Model(_artmap, _ARTMAP, 4, 400, per_output=True),
}
