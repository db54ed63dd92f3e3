"""The regression on a history: at its own origin, and at past ones to learn from."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from geoload.forecast.history import TRAINING_DAYS, History
from geoload.forecast.recent_weeks import Examples
from geoload.forecast.regression.ridge import Regressed, Ridge
from geoload.forecast.regression.terms import Terms
from geoload.forecast.stations import by_weather

MOST_DAYS = 1100
"""Older days would count for under a thirtieth of yesterday."""

AT_ONCE = 2**21
"""Hours of load in one fit, which needs several arrays of as many."""

EXAMPLES = 3072
MOST_ORIGINS = {False: TRAINING_DAYS, True: 32}
"""Days that serve as past origins. With several stations, each costs a solve per set of them."""


def _days(history: History) -> int:
    return min(history.days_read, MOST_DAYS)


def regress(history: History, block: pd.DataFrame) -> Regressed:
    """Fit the meters of a block at the history's origin."""
    kw = history.by_day(block, _days(history))
    return _in_order(
        (some, ridge.forecast(kw[some]))
        for members, ridge in _ridges(history, block)
        for some in _batches(members, kw[0].size)
    )


def regressed_examples(history: History, seed: int) -> tuple[Examples, Regressed] | None:
    """Draw past origins, and fit each on what came before it. None where there is none."""
    days = MOST_ORIGINS[history.stations is not None]
    examples = Examples.draw(history, EXAMPLES, seed, days).some_thinned(seed)
    return (examples, _in_order(_at_past_origins(history, examples))) if len(examples.day) else None


def _at_past_origins(
    history: History, examples: Examples
) -> Iterator[tuple[np.ndarray, Regressed]]:
    days = _days(history)
    sample = history.readings.select(examples.meter_ids[np.unique(examples.meter)])
    for block in sample.packed().blocks():
        kw, row = history.by_day(block, days), block.columns.get_indexer(examples.meter_ids)
        for members, ridge in _ridges(history, block):
            own = np.isin(row[examples.meter], members)
            for day in np.unique(examples.day[own]):
                known = day + days - examples.kw.shape[1]
                for some in _batches(np.flatnonzero(own & (examples.day == day)), 24 * known):
                    past = kw[row[examples.meter[some]], :known]
                    yield some, ridge.forecast(examples.thinned(past, some))


def _ridges(history: History, block: pd.DataFrame) -> Iterator[tuple[np.ndarray, Ridge]]:
    """Yield the positions of the meters of a block that share their weather, and their `Ridge`."""
    days = _days(history)
    hours = history.clock_hours(days, 7)
    groups: Iterable = [(np.arange(block.shape[1]), pd.DataFrame(index=block.index))]
    if history.weather is not None:
        groups = by_weather(history.weather, history.stations, history.places, block)
    for members, weather in groups:
        hourly = history.by_day(weather, days, 7) if weather.size else np.empty(0)
        terms = Terms.of(hours, 24 * days, history.country, hourly.reshape(-1, len(hours)))
        yield members, Ridge(terms)


def _batches(rows: np.ndarray, hours: int) -> list[np.ndarray]:
    return np.array_split(rows, min(len(rows), 1 + len(rows) * hours // AT_ONCE))


def _in_order(parts: Iterable[tuple[np.ndarray, Regressed]]) -> Regressed:
    rows, fits = zip(*parts, strict=True)
    order = np.argsort(np.concatenate(rows))
    return Regressed(*(np.concatenate(one)[order] for one in zip(*fits, strict=True)))
