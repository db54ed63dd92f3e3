"""The dates in a table of bills, and the columns that state each bill's period."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.core.readings import clock
from geoload.io.formats.tables import Batch, Table
from geoload.io.parse import names, stamps
from geoload.io.parse.cells import as_text, distinct
from geoload.io.readings.melt import with_columns
from geoload.jobs.bills.month_names import are_months, first_days

LONGEST_BILL_DAYS = 400
FIRST, LAST = "period start", "period end"
_DAYS = (
    r"(n|no|num|number)?(of)?(bill(ed|ing)?|service|period|read)?"
    r"(days|tage|dagen|dias|jours|giorni)(billed|(in|of)(service|period|bill|cycle))?"
)
_MONTHS = r"(n|no|num|number)?(of)?(bill(ed|ing)?)?months(billed|covered)?"
_DATE = r"(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4})"
_RANGE = rf"^\s*{_DATE}\s*(?:[-/\u2013]|to|bis|tot|au?)\s*{_DATE}\s*$"
_START = names.START | {"previous", "prev", "prior", "beginn", "anterior"}
_END = names.END | {"current", "present", "through", "thru", "atual", "actual"}


@dataclass(frozen=True)
class PeriodColumns:
    """The columns of a bill's first and last date."""

    start: str
    end: str


def with_period_dates(table: Table) -> Table:
    """Turn a range of dates in one cell, or a first and a last month, into two columns of dates."""
    sample = {column: cells[:200] for column, cells in table.sample().items()}
    for column, cells in sample.items():
        if as_text(cells).str.match(_RANGE).mean() > 0.5:
            return with_columns(table, {FIRST: ([column], _part(0)), LAST: ([column], _part(1))})
    first, last = (
        next((c for c in sample if names.has(c, side) and _names_months(sample[c])), None)
        for side in (names.START, names.END)
    )
    if first and last:
        dated = with_columns(table, {FIRST: ([first], first_days), LAST: ([last], _last_days)})
        if stated_period(dated.sample(), names.usual_id(table.columns)):
            return dated
    return table


def _names_months(cells: pa.Array) -> bool:
    """A spreadsheet's count of days is a date, even on the first of a month."""
    return are_months([cells]) and not as_text(cells).str.fullmatch(r"\d{5}").any()


def _part(at: int) -> Callable[[list[pa.Array]], pa.Array]:
    return lambda cells: pa.array(as_text(cells[0]).str.extract(_RANGE)[at].fillna(""), pa.string())


def _last_days(cells: list[pa.Array]) -> pa.Array:
    return pa.array(first_days(cells).to_pandas() + pd.offsets.MonthEnd())


def stated_period(sample: Batch, meter: str | None) -> PeriodColumns | None:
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
        fitting = ((days > 1.1) & (days < LONGEST_BILL_DAYS)).sum()
        if fitting > np.isfinite(days).sum() / 2 and repeats < 0.4:
            return PeriodColumns(start, end)
    return None


def length_column(columns: tuple[str, ...]) -> tuple[str | None, str]:
    """Find the column that says how long each bill is, and whether in "days" or "months"."""
    for (unit, pattern), column in product({"days": _DAYS, "months": _MONTHS}.items(), columns):
        if re.fullmatch(pattern, names.key(column)):
            return column, unit
    return None, "days"


def read_dates(cells: pa.Array, order: str, timezone: str | None = None) -> pd.DatetimeIndex:
    """Return local times. Stamps in UTC need `timezone`, since their midnight is another."""
    at, unique = distinct(cells)
    wall, offset = stamps.parse(unique, order)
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
