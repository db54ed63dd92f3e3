"""What load may follow in each hour: the calendar, the season and the weather."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geoload.core.calendar import days_off

KNOTS = (0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97)
"""Quantiles of the temperature at which its effect may bend. So its unit does not matter."""

LAGS = ((0, 2, 4.0), (3, 3, 4.0), (12, 2, 4.0), (48, 1, 8.0))
"""Buildings answer slowly. Per half-life in hours: the daily harmonics, and the penalty."""

NOVELTY_LIMIT = 1.5
"""Standard deviations beyond all past weather, from which stranger weather changes no more."""

OTHER_VARIABLES, OTHER_PENALTY, SULTRY_PENALTY = 2, 100.0, 10.0
SEASON_PENALTY = 100.0

USUAL_DAYS = 14
"""Unknown weather is taken as that of the same hour over so many known days."""

CALENDAR, SEASON, WEATHER = range(3)


@dataclass(frozen=True, eq=False)
class Terms:
    """A row of `values` for each hour, with each column's ridge `penalty` and `kind`.

    `weather_known` marks the hours whose temperature was given.
    """

    values: np.ndarray
    penalty: np.ndarray
    kind: np.ndarray
    weather_known: np.ndarray

    @classmethod
    def of(
        cls, hours: pd.DatetimeIndex, past: int, country: str | None, weather: np.ndarray
    ) -> Self:
        """`weather` is (variables, hours), temperature first. The first `past` hours are over."""
        daily = _harmonics(hours.hour.to_numpy() / 24, 3)
        yearly = _harmonics(hours.day_of_year.to_numpy() / 365.25, 1)[:, 1:]
        parts = [(*one, CALENDAR) for one in _calendar(hours, country, daily)]
        parts.append((_crossed(yearly, daily[:, :5]), SEASON_PENALTY, SEASON))
        known = np.zeros(len(hours), bool)
        if len(weather) and _varies(weather[0, :past]):
            known = ~np.isnan(weather[0])
            parts += [(*one, WEATHER) for one in _weather(weather, past, daily)]
        columns, penalties, kinds = zip(*parts, strict=True)
        widths = [part.shape[1] for part in columns]
        values = np.hstack(columns, dtype=float)
        return cls(values, np.repeat(penalties, widths), np.repeat(kinds, widths), known)


def _calendar(
    hours: pd.DatetimeIndex, country: str | None, daily: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield each hour of the day, and ever smoother departures for ever rarer kinds of day."""
    weekday, off = hours.day_of_week.to_numpy()[:, None], days_off(hours, country)[:, None]
    each_hour = np.eye(24)[hours.hour]
    yield each_hour, 1e-3
    yield daily[:, :3] * off, 0.1
    yield each_hour * off, 0.5
    yield daily * (weekday == 5), 5
    yield daily[:, :3] * (off & (weekday < 5)), 5
    yield _crossed((weekday == np.arange(5)) & ~off, daily[:, :5]), 50


def _weather(
    weather: np.ndarray, past: int, daily: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    warmth = _standard(weather[0], past)
    knots = np.quantile(warmth[:past][~np.isnan(weather[0, :past])], KNOTS)
    sides = np.where(np.array(KNOTS) >= 0.5, 1, -1)
    for half_life, harmonics, penalty in LAGS:
        lagged = _lagged(warmth, half_life)[:, None]
        bent = np.hstack([lagged, np.maximum(sides * (lagged - knots), 0)])
        yield _crossed(bent, daily[:, : 1 + 2 * harmonics]), penalty
    # Humidity or wind acts one way in the heat, and another in the cold.
    seasons = np.column_stack([np.ones(len(warmth)), warmth.clip(min=0), warmth.clip(max=0)])
    heat = np.maximum(_lagged(warmth, 3)[:, None] - np.array([0.5, 1.2]), 0)
    for variable in weather[1 : 1 + OTHER_VARIABLES]:
        if _varies(variable[:past]):
            values = _standard(variable, past)
            both = np.column_stack([values, _lagged(values, 6)])
            yield _crossed(_crossed(both, seasons), daily[:, :5]), OTHER_PENALTY
            yield _crossed(heat * values[:, None], daily[:, :3]), SULTRY_PENALTY


def _varies(values: np.ndarray) -> bool:
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))


def _standard(values: np.ndarray, past: int) -> np.ndarray:
    """Count in standard deviations from the past's median, with the usual for unknown hours."""
    values = (values - np.nanmedian(values[:past])) / np.nanstd(values[:past], dtype=float)
    ends = np.nanmin(values[:past]) - NOVELTY_LIMIT, np.nanmax(values[:past]) + NOVELTY_LIMIT
    days = pd.DataFrame(values.clip(*ends).reshape(-1, 24))
    usual = days.rolling(USUAL_DAYS, min_periods=1).mean().where(days.notna()).ffill().bfill()
    return days.fillna(usual).interpolate(axis=1, limit_direction="both").to_numpy().ravel()


def _lagged(values: np.ndarray, half_life: float) -> np.ndarray:
    return pd.Series(values).ewm(halflife=half_life).mean().to_numpy() if half_life else values


def _harmonics(turns: np.ndarray, number: int) -> np.ndarray:
    """Return a constant, and then the sine and the cosine of each harmonic."""
    waves = [wave(2 * np.pi * n * turns) for n in range(1, number + 1) for wave in (np.sin, np.cos)]
    return np.column_stack([np.ones(len(turns)), *waves])


def _crossed(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one[:, :, None] * other[:, None, :]).reshape(len(one), -1)
