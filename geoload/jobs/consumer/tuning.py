"""Choose thresholds, hyperparameters and models. Nothing here sees the test part."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterSampler

from geoload.core import progress
from geoload.forecast.repeatable import repeatable
from geoload.jobs.consumer.cases import AHEAD, HORIZONS, Cases
from geoload.jobs.consumer.expected_load import Uplift
from geoload.jobs.consumer.feature_filter import Relevance
from geoload.jobs.consumer.regressors import QUICK, Model, Params

CORRELATIONS, INFORMATIONS = (0.05, 0.1, 0.2, 0.3), (0.4, 0.6, 0.8)
EVERY, ENDS = list(range(AHEAD)), [0, AHEAD - 1]
SEARCH_ROWS = 1000


class Forecast(NamedTuple):
    """The expected and the median load, with a row per case and a column per horizon."""

    kw: np.ndarray
    kw_p50: np.ndarray


@dataclass(frozen=True, eq=False)
class Candidate:
    """A tuned model's `runs` of training, and its mean validation MAE at each horizon."""

    name: str
    selection: bool
    runs: Sequence[Callable[[Cases], np.ndarray]]
    validation_mae: np.ndarray
    features: list[str]
    params: Params
    model: Model | None = None
    seconds: float = 0.0

    def forecasts(self, uplift: Uplift, last: int) -> list[Forecast]:
        """Forecast the `last` held-out cases. Persistence stays the plain last reading."""
        medians = (run(uplift.cases.columns(self.features)) for run in self.runs)
        return [
            Forecast((uplift.added_to(m) if self.model else m)[-last:], m[-last:]) for m in medians
        ]


def persistence(validation: Cases) -> Candidate:
    error = mae(validation.persistence(), validation.kw)
    return Candidate("persistence", False, [Cases.persistence], error, ["lag_1"], {})


def choose_thresholds(
    relevance: Relevance,
    training: Cases,
    validation: Cases,
    given: tuple[float | None, float | None],
    seed: int,
) -> tuple[float, float]:
    """Fill in the thresholds that are not `given` with those under which a quick SVR does best."""
    few, check = training.sample(600, seed), validation.sample(SEARCH_ROWS, seed)

    @cache
    def error(*names: str) -> float:
        fitted = QUICK["svr"].fit(few.columns(list(names)), {"C": 0.5, "epsilon": 0.01}, seed, ENDS)
        return _search_error(fitted(check.columns(list(names))), check)

    grid = product(
        CORRELATIONS if given[0] is None else [given[0]],
        INFORMATIONS if given[1] is None else [given[1]],
    )
    return min(grid, key=lambda pair: error(*relevance.kept(*pair)))


def tune(
    name: str, model: Model, training: Cases, validation: Cases, kept: list[str] | None, seed: int
) -> Candidate:
    """Search at random, by the error at the first and the last half-hour."""
    started = time.perf_counter()
    features = kept or list(training.features)
    training, validation = training.columns(features), validation.columns(features)
    check = validation.sample(SEARCH_ROWS, seed)
    tried = []
    for params in ParameterSampler(model.space, model.trials, random_state=seed):
        fitted = model.fit(training, params, seed, ENDS if model.per_output else EVERY)
        tried.append((_search_error(fitted(check)[:, [0, -1]], check), params, fitted))
        tried = [min(tried, key=lambda trial: trial[0])]
    _, params, fitted = tried[0]
    run = model.fit(training, params, seed, EVERY) if model.per_output else fitted
    error = mae(run(validation), validation.kw)
    seconds = time.perf_counter() - started
    return Candidate(name, kept is not None, [run], error, features, params, model, seconds)


def tune_all(
    training: Cases, validation: Cases, kept: list[str], trials: int | None, seed: int
) -> Iterator[Candidate]:
    """Tune each model with all features, and with those `kept`."""
    entries = list(product(QUICK.items(), [None, kept]))
    for (name, model), features in progress.track(entries, "Tuning models"):
        model = replace(model, trials=trials or model.trials)
        with repeatable(seed):
            tuned = tune(name, model, training, validation, features, seed)
        yield tuned


def choose(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the candidate with the least validation error at each horizon."""
    return [candidates[at] for at in np.argmin([c.validation_mae for c in candidates], axis=0)]


def forecast_next(
    chosen: Sequence[Candidate], cases: Cases, uplift: Uplift, seed: int
) -> pd.DataFrame:
    """Train the chosen models again on all cases, and forecast from the last."""
    last = cases.rows(slice(-1, None))
    median, lift = last.persistence()[0], np.zeros(AHEAD)
    for one in dict.fromkeys(chosen):
        if one.model:
            ahead = [at for at in EVERY if chosen[at] is one]
            fitted = one.model.fit(cases.columns(one.features), one.params, seed, ahead)
            median[ahead] = fitted(last.columns(one.features))[0]
            # Misses on cases that a model has learnt would understate those to come.
            lifts = [run.kw[0] - run.kw_p50[0] for run in one.forecasts(uplift, 1)]
            lift[ahead] = np.mean(lifts, axis=0)[ahead]
    return pd.DataFrame(
        {
            "timestamp": pd.date_range(last.features.index[0], periods=AHEAD, freq="30min"),
            "horizon": HORIZONS,
            "kw": np.maximum(median + lift, np.fmin(uplift.lowest[-1], median)),
            "kw_p50": median,
            "model": [one.name for one in chosen],
            "selection": [one.selection for one in chosen],
        }
    )


def mae(predicted: np.ndarray, kw: np.ndarray) -> np.ndarray:
    """Return the mean absolute error of each column, where the load was measured."""
    return np.nanmean(np.abs(predicted - kw), axis=0)


def _search_error(ends: np.ndarray, cases: Cases) -> float:
    return float(mae(ends, cases.kw[:, ENDS]).mean())
