"""The dates in a table of bills, and the columns that state each bill's period."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.io import names, stamps
from geoload.io.cells import as_text, distinct
from geoload.io.values import Sample
from geoload.readings import clock

LONGEST_BILL_DAYS = 400
_DAYS = (
    r"(n|no|num|number)?(of)?(bill(ed|ing)?|service|period|read)?"
    r"(days|tage|dagen|dias|jours|giorni)(billed|(in|of)(service|period|bill|cycle))?"
)
_START = names.START | {"previous", "prev", "prior", "beginn", "anterior"}
_END = names.END | {"current", "present", "through", "thru", "atual", "actual"}


@dataclass(frozen=True)
class Stated:
    """The columns of a bill's first and last date."""

    start: str
    end: str


def stated_period(sample: Sample, meter: str | None) -> Stated | None:
    """Find the dates between which each bill runs, as opposed to those of a contract."""
    # A spreadsheet's counts of days are dates only by their heading.
    counted = (c for c in sample if names.has(c, names.START | names.END) and not names.unit_in(c))
    dated = [*dict.fromkeys([*(c for c in sample if stamps.has_dates(sample[c])), *counted])]
    starts = [column for column in dated if names.has(column, _START)]
    ends = [column for column in dated if column not in starts]
    ends.sort(key=lambda column: not names.has(column, _END))
    ids = as_text(sample[meter]).to_numpy() if meter else ""
    for end, start, order in product(ends, starts, ("dmy", "mdy")):
        first, last = read_dates(sample[start], order), read_dates(sample[end], order)
        days = ((last - first) / pd.Timedelta(days=1)).to_numpy()
        repeats = pd.DataFrame({"meter": ids, "start": first}).duplicated().mean()
        if ((days > 1.1) & (days < LONGEST_BILL_DAYS)).mean() > 0.5 and repeats < 0.4:
            return Stated(start, end)
    return None


def days_column(columns: tuple[str, ...]) -> str | None:
    """Find the column that says how many days each bill covers."""
    return next((column for column in columns if re.fullmatch(_DAYS, names.key(column))), None)


def read_dates(cells: pa.Array, order: str, timezone: str | None = None) -> pd.DatetimeIndex:
    """Return local times. Stamps in UTC need `timezone`, since their midnight is another."""
    at, unique = distinct(cells)
    wall, offset = stamps.parse(unique, order)
    wall = np.where((wall > stamps.EARLIEST) & (wall < stamps.LATEST), wall, stamps.NONE)
    times = pd.DatetimeIndex(wall.astype("datetime64[us]"))
    if zone := timezone or getattr(cells.type, "tz", None):
        times = times.where(offset != 0, clock(times.tz_localize("UTC").tz_convert(zone)))
    return times[at]


def date_order(dates: set[str], place: str) -> str:
    """Bills dated 01/02 and 01/03 are a month apart, if the first number never changes."""
    first, second = ({int(re.split(r"[-/.]", date)[at]) for date in dates} for at in (0, 1))
    if order := stamps.possible_order(dates):
        return order
    if len(first) == 1 or len(second) == 1:
        return "dmy" if len(first) == 1 else "mdy"
    return stamps.consecutive_order(dates, place)
