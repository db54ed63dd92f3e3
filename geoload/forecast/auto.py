"""How `auto` chooses: which models may take part, and what share each earns."""

import math
from dataclasses import dataclass, field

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
"""Meters on which a slow model is tried in a week that serves only to choose."""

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
        """What to use before any week has been tested: all but the simple rule, alike."""
        learning = [name for name in self.models if name not in catalogue.BASELINES] or self.models
        return dict.fromkeys(learning, 1 / len(learning))

    @property
    def pilot_meters(self) -> int:
        """The meters of a week that is not scored. A few can show that a slow model is hopeless."""
        slow = any(model_of(name).is_slow for name in self.models)
        return min(self.meters, PILOT_METERS) if slow else self.meters


def candidates_for(
    history: History, weeks: int, test_meters: int | None, minutes: float
) -> Candidates:
    """Admit the models whose forecasts, tests included, should take at most so many minutes."""
    meters = len(history.readings.meter_ids)
    names, notes, sample = ["median-days"], [], test_meters or TEST_METERS
    for name in ["chronos"] * catalogue.has_chronos() + ["lstm", "lightgbm", "regression"]:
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


@dataclass(frozen=True, eq=False)
class Standings:
    """The models' errors in the `weeks` so far, and why some were `dropped` on the way."""

    weeks: list[DailyErrors] = field(default_factory=list)
    dropped: dict[str, Finding] = field(default_factory=dict)

    def shares(self) -> Shares:
        return shares_by(self._totals())

    def drop_hopeless(self, seed: int) -> None:
        """Stop trying a slow model that would get no share even at the low end of its error."""
        for name in [name for name in self._totals().index if model_of(name).is_slow]:
            totals = self._totals()
            best = totals.idxmin()
            pairs = [{"best": _of(week, best), name: week[name]} for week in self.weeks]
            _, own = ratios_to_first(pairs, seed).itertuples()
            totals[name] = own.low * totals[best]
            if name not in shares_by(totals):
                text = (
                    f"auto stopped trying {name} after {count(len(self.weeks), 'past week')}, in "
                    f"which it had {own.mae_ratio:.2f} times the error of {best}."
                )
                self.dropped[name] = Finding(
                    "model_dropped", text, model=name, mae_ratio=own.mae_ratio
                )

    def _totals(self) -> pd.Series:
        names = dict.fromkeys(name for week in self.weeks for name in week)
        return pd.Series(
            {
                name: sum(_of(week, name).sum(axis=None) for week in self.weeks)
                for name in names
                if name not in self.dropped
            }
        )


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
