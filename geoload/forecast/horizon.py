"""How far ahead a forecast looks, and in which steps."""

import math
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.readings import DAY, HOUR, WEEK_HOURS

MINUTE = HOUR / 60
WEEK = WEEK_HOURS * HOUR
LONGEST = 2 * WEEK

_UNITS = {
    "m|mins?|minutes?": MINUTE,
    "h|hrs?|hours?": HOUR,
    "d|days?": DAY,
    "w|weeks?": WEEK,
}


@dataclass(frozen=True)
class Horizon:
    """The `length` of a forecast, and its `step`.

    >>> tomorrow = Horizon.parse("1 day", "30min")
    >>> tomorrow.intervals, str(tomorrow), str(Horizon.parse("14d", None))
    (48, '24 hours', '14 days')
    """

    length: pd.Timedelta = WEEK
    step: pd.Timedelta = HOUR

    def __post_init__(self) -> None:
        if not HOUR <= self.length <= LONGEST:
            raise InputError(
                f"--horizon is {spelt(self.length)}. Give from 1 hour to 14 days, such as 24h."
            )
        if self.step < MINUTE or self.step % MINUTE or HOUR % self.step:
            raise InputError(
                f"--step is {spelt(self.step)}. Give an hour or whole minutes that divide it, "
                "such as 1h, 30min or 15min."
            )
        if rest := self.length % self.step:
            raise InputError(
                f"--horizon is {spelt(self.length)}, which is no multiple of --step, "
                f"{spelt(self.step)}. Give {(self.length - rest + self.step) / HOUR:g}h, or a "
                "finer step."
            )

    @classmethod
    def parse(cls, horizon: object, step: object, usual: "Horizon | None" = None) -> Self:
        """Read the options. A bare number counts hours ahead, and minutes in a step."""
        usual = usual or Horizon()
        return cls(
            usual.length if horizon is None else _duration(horizon, HOUR, "--horizon", "24h or 2d"),
            usual.step if step is None else _duration(step, MINUTE, "--step", "30min or 1h"),
        )

    def check_readable(self, read_every: pd.Timedelta) -> None:
        """Refuse a step that readings of this step cannot tell."""
        if self.step % read_every:
            fault = "finer than" if self.step < read_every else "no whole number of intervals of"
            raise InputError(
                f"--step is {spelt(self.step)}, which is {fault} the readings: their step is "
                f"{spelt(read_every)}. Pass --step {read_every / MINUTE:g}min, or give finer "
                "readings."
            )

    @property
    def per_hour(self) -> int:
        return HOUR // self.step

    @property
    def intervals(self) -> int:
        return self.length // self.step

    @property
    def hours(self) -> int:
        """The hours that it reaches into."""
        return math.ceil(self.length / HOUR)

    @property
    def weeks(self) -> int:
        """The weeks that it reaches into."""
        return math.ceil(self.length / WEEK)

    def times(self, origin: pd.Timestamp) -> pd.DatetimeIndex:
        """Return the start of each interval."""
        return pd.date_range(origin, periods=self.intervals, freq=self.step, name="timestamp")

    def __str__(self) -> str:
        """Fit after "the", as in "the week" and "the 24 hours"."""
        return {WEEK: "week", HOUR: "hour"}.get(self.length) or spelt(self.length)


def spelt(length: pd.Timedelta) -> str:
    """Write a length of time in the largest unit that it fills.

    >>> spelt(90 * MINUTE), spelt(DAY), spelt(3 * DAY)
    ('90 minutes', '24 hours', '3 days')
    """
    if length > DAY and not length % DAY:
        return count(length // DAY, "day")
    for unit, name in ((HOUR, "hour"), (MINUTE, "minute")):
        if not length % unit:
            return count(length // unit, name)
    return f"{length / MINUTE:g} minutes"


def _duration(given: object, bare: pd.Timedelta, flag: str, examples: str) -> pd.Timedelta:
    if isinstance(given, timedelta):
        return pd.Timedelta(given)
    found = re.fullmatch(r"\s*(-?\d{1,4}(?:\.\d+)?)\s*([a-z]*)\s*", str(given).lower())
    for words, unit in {"": bare, **_UNITS}.items():
        if found and re.fullmatch(words, found[2]):
            return (float(found[1]) * unit).round("s")
    raise InputError(f'{flag} is "{given}". Give a number and its unit, such as {examples}.')
