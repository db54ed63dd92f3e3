"""How `auto` chooses: which models may take part, and what share each earns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.forecast.blend import OWN, Shares, model_of
from geoload.forecast.history import History
from geoload.forecast.models import catalogue
from geoload.forecast.scores import DailyErrors, ratios_to_first

TEST_METERS, TEST_METERS_WITH_CHRONOS = 1000, 200

PILOT_METERS = 40
"""Meters on which a slow model is tried while it has no share."""

FORGIVENESS = 0.02
"""A model with this much more error than the best gets 1/e of its share.

A few weeks rank models unsurely, and a blend of good ones usually beats the best of them.
"""

LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Candidates:
    """The `models` that take part, the number of `meters` to test on, and why others do not."""

    models: tuple[str, ...]
    meters: int
    notes: tuple[Finding, ...]

    @property
    def fallback(self) -> Shares:
        """What to use before any week has been tested: the quick models that learn, alike."""
        quick = [name for name in self.models if not model_of(name).is_slow]
        learning = [name for name in quick if name not in catalogue.BASELINES] or quick
        return dict.fromkeys(learning, 1 / len(learning))


def candidates_for(
    history: History, weeks: int, test_meters: int | None, minutes: float
) -> Candidates:
    """Admit the models whose forecasts, tests included, should take at most so many minutes."""
    meters = len(history.readings.meter_ids)
    names, notes, sample = ["median-days"], [], test_meters or TEST_METERS
    # Without a week to test on, a slow model can earn no share.
    slow = ["chronos"] if weeks and catalogue.has_chronos() else []
    for name in [*slow, "lstm", "lightgbm", "regression"]:
        tested = (test_meters or TEST_METERS_WITH_CHRONOS) if name == "chronos" else sample
        needed = model_of(name).seconds_per_meter * (meters + weeks * min(meters, tested)) / 60
        if needed > minutes:
            notes.append(
                Finding(
                    "model_too_slow",
                    f"auto left out {name}, which takes about {count(math.ceil(needed), 'minute')} "
                    "for this many meters. --model-minutes sets the limit.",
                    model=name,
                )
            )
        elif fault := _fault(name, history):
            notes.append(Finding("model_unavailable", f"auto left out {name}. {fault}", model=name))
        else:
            names.append(name)
            sample = tested
    return Candidates(tuple(names), sample, tuple(notes))


def _fault(name: str, history: History) -> InputError | None:
    """Load a model's library, and a pretrained one's weights."""
    try:
        learner = model_of(name).learner
        if name == "chronos":
            learner.fit(history, 0)
    except InputError as error:
        return error
    return None


class Challenge(NamedTuple):
    """A slow model's error in some `weeks` over that of the `best` quick one, and its `low` end."""

    weeks: int
    best: str
    mae_ratio: float
    low: float


@dataclass(frozen=True, eq=False)
class Standings:
    """The models' errors in the `weeks` so far. A slow model's may be those of a few meters.

    It earns a share only with under `bar` times the error of the best quick one.
    """

    seed: int = 0
    bar: float = 1.0
    weeks: list[DailyErrors] = field(default_factory=list)

    @classmethod
    def among(cls, meters: int, seed: int) -> Self:
        """Unless it is the best, a slow model adds under a per cent to a blend.

        That is worth its time only for as few meters as a pilot has.
        """
        least_share_at = 1 + FORGIVENESS * math.log(1 / LEAST_SHARE - 1)
        return cls(seed, 1.0 if meters > PILOT_METERS else least_share_at)

    def shares(self) -> Shares:
        totals = _quick_totals(self.weeks)
        for name, challenge in self._challenges().items():
            if challenge.mae_ratio < self.bar:
                totals[name] = challenge.mae_ratio * totals[challenge.best]
        return shares_by(totals)

    def hopeless(self) -> list[str]:
        """Name the slow models that would get no share even at the low end of their error."""
        return [name for name, one in self._challenges().items() if one.low >= self.bar]

    def notes(self) -> Iterator[Finding]:
        """Tell why a slow model has no share."""
        for name, (weeks, best, ratio, _) in self._challenges().items():
            if ratio >= self.bar:
                did = "stopped trying" if weeks < len(self.weeks) else "left out"
                text = (
                    f"auto {did} {name} after {count(weeks, 'past week')}, in which it had "
                    f"{ratio:.2f} times the error of {best}."
                )
                yield Finding("model_dropped", text, model=name, mae_ratio=ratio)

    def _challenges(self) -> dict[str, Challenge]:
        slow = dict.fromkeys(name for week in self.weeks for name in week if model_of(name).is_slow)
        return {name: self._challenge(name) for name in slow}

    def _challenge(self, name: str) -> Challenge:
        weeks = [week for week in self.weeks if name in week]
        best, pairs = _quick_totals(weeks).idxmin(), []
        for week in weeks:  # Each counts alike, however many meters the model had in it.
            own = week[name]
            pairs.append({best: _of(week, best).loc[own.index] / len(own), name: own / len(own)})
        _, found = ratios_to_first(pairs, self.seed).itertuples()
        return Challenge(len(weeks), best, found.mae_ratio, found.low)


def _quick_totals(weeks: list[DailyErrors]) -> pd.Series:
    names = dict.fromkeys(name for week in weeks for name in week if not model_of(name).is_slow)
    return pd.Series({n: sum(_of(week, n).sum(axis=None) for week in weeks) for n in names})


def _of(week: DailyErrors, name: str) -> pd.DataFrame:
    """In a week without zones, a model and its twin without neighbours are one."""
    return week[name if name in week else name.removesuffix(OWN)]


def shares_by(errors: pd.Series) -> Shares:
    """Share the forecast among models by their errors, each with or without its neighbours.

    >>> shares_by(pd.Series({"lstm": 8.1, "lstm-own": 8.0, "lightgbm": 8.0, "median-days": 12}))
    {'lstm-own': 0.5, 'lightgbm': 0.5}
    """
    best = errors[errors.groupby(errors.index.str.removesuffix(OWN), sort=False).idxmin()]
    if best.min() <= 0:
        return {best.idxmin(): 1.0}
    merit = np.exp((1 - best / best.min()) / FORGIVENESS)
    merit = merit[merit >= LEAST_SHARE * merit.sum()].sort_values(ascending=False, kind="stable")
    return (merit / merit.sum()).to_dict()
