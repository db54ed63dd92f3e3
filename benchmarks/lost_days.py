"""Whole days taken out of real sets: how near does cleaning come, beside copying last week?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import geoload as gl
from benchmarks.measure import Figure, seconds
from benchmarks.real_sets import CASES, Case, scored_values
from geoload.core.readings import WEEK_HOURS
from geoload.prepare import repair

SETS = (*CASES, Case("iowa", {"unit": "kW"}, ()))
LEAST_DAYS = 1000
"""Small sets lose a day per meter several times over, until so many are drawn."""


def lost_hours(kw: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Mark a random day of every meter, after the first week and before the last day."""
    day = kw.index.normalize().factorize()[0]
    return day[:, None] == rng.integers(8, day[-1], kw.shape[1])


def errors_kwh(kw: pd.DataFrame, lost: np.ndarray) -> np.ndarray:
    """Return the summed error of cleaning and of the copy, in the hours that both fill."""
    filled = repair(gl.Readings.from_frame(kw.mask(lost))).readings.to_frame()
    errors = np.stack([(one - kw).abs().to_numpy()[lost] for one in (filled, kw.shift(WEEK_HOURS))])
    return errors[:, np.isfinite(errors).all(axis=0)].sum(axis=1, dtype=float)


def figure(case: Case) -> Figure:
    kw, rng = scored_values(case).to_frame(), np.random.default_rng(0)
    rounds = [lost_hours(kw, rng) for _ in range(-(-LEAST_DAYS // kw.shape[1]))]
    cleaned, copied = np.sum([errors_kwh(kw, lost) for lost in rounds], axis=0)
    readings = gl.Readings.from_frame(kw.mask(rounds[0]))
    return Figure(
        f"{case.folder}, {kw.shape[1]:,} meters",
        f"{len(rounds) * kw.shape[1]:,}",
        f"{cleaned / copied:.2f}",
        f"{seconds(lambda: repair(readings)):.1f} s",
    )


def figures() -> Iterator[Figure]:
    return map(figure, SETS)
