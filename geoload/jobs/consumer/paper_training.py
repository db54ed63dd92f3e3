"""The paper's experiment: one search per model, then repeated training on the first 75%."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import ParameterSampler

from geoload.core import progress
from geoload.core.threads import blas_on_one_thread, tracked
from geoload.jobs.consumer.cases import AHEAD, Cases
from geoload.jobs.consumer.networks import count_steps
from geoload.jobs.consumer.paper_models import LSTM_STEPS, MLP_STEPS, PAPER
from geoload.jobs.consumer.regressors import Params
from geoload.jobs.consumer.tuning import EVERY, Candidate, mae

MOST_RUNS, SETTLED = 10, 0.05


class Parts(NamedTuple):
    """`known` has all that precedes the `test`: the `training` and the `validation` cases."""

    training: Cases
    validation: Cases
    known: Cases
    test: Cases

    def columns(self, names: list[str]) -> "Parts":
        return Parts(*(part.columns(names) for part in self))


def tune_all(parts: Parts, kept: list[str], trials: int | None, seed: int) -> Iterator[Candidate]:
    """Search with the features `kept`. Train what is found with all features, and with those."""
    for place, name in enumerate(PAPER):
        with progress.stage("", place / len(PAPER), (place + 1) / len(PAPER)):
            started = time.perf_counter()
            with progress.stage("", 0, 0.7):
                params = search(name, parts.columns(kept), trials, seed)
            searched = time.perf_counter() - started
            with progress.stage(f"Training {name} with all features", 0.7, 0.85):
                plain = _trained(name, params, parts, seed)
            with progress.stage(f"Training {name} with the selected features", 0.85, 1):
                selected = _trained(name, params, parts.columns(kept), seed)
        yield plain
        yield replace(selected, selection=True, seconds=searched + selected.seconds)


def search(name: str, parts: Parts, trials: int | None, seed: int) -> Params:
    """Return the random hyperparameters that validate best at the next half-hour."""
    model, validation = PAPER[name], parts.validation

    def error(params: Params) -> float:
        fitted = model.fit(parts.training, params, seed, [0])
        return mae(fitted(validation), validation.kw[:, :1]).item()

    drawn = list(ParameterSampler(model.space, trials or model.trials, random_state=seed))
    with blas_on_one_thread():
        errors = list(tracked(error, drawn, f"Trying {len(drawn)} settings of {name}"))
    return drawn[np.argmin(errors)]


def _trained(name: str, params: Params, parts: Parts, seed: int) -> Candidate:
    """Train and test until one more run moves the mean error by under 5%."""
    started, model = time.perf_counter(), PAPER[name]
    early = model.fit(parts.training, params, seed, EVERY)

    def held_out(late: Callable[[Cases], np.ndarray]) -> Callable[[Cases], np.ndarray]:
        """The lift to the expected load needs misses from before the test, which `late` learnt."""

        def forecast(cases: Cases) -> np.ndarray:
            tested = cases.features.index >= parts.test.features.index[0]
            return np.vstack([early(cases.rows(~tested)), late(cases.rows(tested))])

        return forecast

    runs, errors = [], list[float]()
    for run in range(MOST_RUNS):
        progress.report("", (run + 1) / (run + 2))
        late = model.fit(parts.known, params, seed + run, EVERY)
        runs.append(held_out(late))
        errors.append(mae(late(parts.test), parts.test.kw).mean())
        if settled(errors):
            break
    error, features = mae(early(parts.validation), parts.validation.kw), parts.test.features
    seconds = time.perf_counter() - started
    return Candidate(name, False, runs, error, list(features), params, model, seconds)


def settled(errors: list[float]) -> bool:
    """Say whether the last run left the mean where it was.

    >>> settled([10]), settled([10, 12]), settled([10, 12, 12])
    (False, False, True)
    """
    if len(errors) < 2:
        return False
    before = np.mean(errors[:-1])
    return bool(abs(np.mean(errors) - before) <= SETTLED * before)


def minutes(parts: Parts, trials: int | None) -> float:
    """Return roughly how long the experiment takes on two cores."""
    total = 0.0
    for name, model in PAPER.items():
        trial, final = (_fit_seconds(name, len(part)) for part in (parts.training, parts.known))
        outputs = 2 if name in ("mlp", "lstm") else AHEAD
        # The C that wins is mostly small, and SVR is then quicker than in the average trial.
        again = 2 * outputs * (trial + 2 * final) * (0.3 if name == "svr" else 1)
        total += (trials or model.trials) * trial / progress.TWO_CORES + again
    return total / 60


def _fit_seconds(name: str, cases: int) -> float:
    """Return the processor time of one output's fit, averaged over the search's ranges."""
    thousands = min(cases, PAPER[name].most_rows) / 1000
    return {
        "svr": 0.25 * thousands**2,
        "mlp": 0.0004 * count_steps(cases, *MLP_STEPS),
        "lstm": 0.003 * count_steps(cases, *LSTM_STEPS),
        "fuzzy-artmap": 0.015 * thousands**2,
    }[name]
