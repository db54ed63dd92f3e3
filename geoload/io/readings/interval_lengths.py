"""The length of each row's interval, where a table states it or has both its start and end."""

import numpy as np
import pyarrow as pa

from geoload.io.parse import cells, names, stamps
from geoload.io.parse.stamps import DAY, HOUR, MINUTE, NONE

LONGEST_MINUTES = 2**16 - 1
_HEADERS = ("minutes", "intervalminutes", "durationminutes", "durationmin", "intervallength")


def minutes_column(sample: dict[str, pa.Array], rest: list[str]) -> str | None:
    """Return the column of lengths. One that counts from 0 is the minute of the hour."""
    for column in rest:
        if names.key(column) in _HEADERS:
            minutes = stated_minutes(sample[column])[sample[column].is_valid().to_numpy(False)]
            if (column == "minutes" and minutes.all()) or np.isin(minutes, (5, 15, 30, 60)).all():
                return column
    return None


def stated_minutes(column: pa.Array) -> np.ndarray:
    """Return whole minutes; 0 where the step must be told from the stamps."""
    minutes = cells.NumberReader("").read(column)[0]
    return np.where(minutes % 1 == 0, minutes, 0).clip(0, LONGEST_MINUTES)


def minutes_between(start: list[pa.Array], end: list[pa.Array], order: str) -> np.ndarray:
    """Return the minutes from `start` to `end`, which may be a time of day alone."""
    undated = len(end) == 1 and not stamps.has_dates(end[0])
    if undated:
        end = [pa.repeat("2000-01-01", len(end[0])), end[0]]
    first, last = _wall(start, order), _wall(end, order)
    known = (first != NONE) & (last != NONE)
    minutes = np.where(known, -((first - last) // MINUTE), 0)
    # An end without its own date may lie past midnight.
    minutes = (minutes + 60) % 1440 - 60 if undated else minutes
    # An end such as 00:14 names the interval's last minute.
    minutes += np.isin(minutes, (4, 9, 14, 29, 59))
    at_night = (first + 2 * HOUR) % DAY < 6 * HOUR
    odd = (minutes > -60) & (minutes <= 0) | (minutes > 60) & (minutes <= 120)
    if odd.mean() < 0.5:
        # The clocks changed within these.
        minutes = np.where(odd & at_night, (minutes - 1) % 60 + 1, minutes)
    # Stamps that wander by seconds do not show the length.
    return np.where(known & (first % MINUTE == 0), minutes, 0).clip(0, LONGEST_MINUTES)


def _wall(columns: list[pa.Array], order: str) -> np.ndarray:
    at, unique = cells.distinct(stamps.joined(*columns))
    return stamps.parse(unique, order)[0][at]
