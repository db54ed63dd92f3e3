"""Months as people write them, in headers and in cells."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from geoload.io.formats.tables import Table
from geoload.io.parse import names
from geoload.io.parse.cells import as_text, distinct
from geoload.io.parse.stamps import MONTHS
from geoload.io.readings.melt import with_columns

NO_YEAR = 1904
"""Stands in where months are named without a year."""

START = "month start"
_YEAR = frozenset(["year", "jahr", "jaar", "ano", "annee", "anno"])
_MONTH = frozenset(["month", "monat", "maand", "mes", "mois", "mese"])
_FILLERS = names.VALUE | _MONTH | {*map(str.lower, names.UNITS), "x", "m", "de", "bill", "in"}
_ENDINGS = (
    r"|t|uary|ruary|ch|il|e|y|ust|tember|ober|ember|uar|ruar|z|i|uari|ruari|rt|ustus|eiro|"
    r"ereiro|co|o|ho|sto|embro|ubro|ro|rero|zo|io|tiembre|ubre|iembre|vier|rier|s|n|let|tembre|"
    r"obre|embre|v|r"
)


def month_in(cell: str) -> int | None:
    """Return the month that a header or cell names, as 12 * year + month - 1.

    Of a quarter or a range of months, that is the last.

    >>> [label(month_in(text)) for text in ["Jan-13", "02/2013", "kWh_201303", "April"]]
    ['2013-01', '2013-02', '2013-03', 'month-04']
    >>> month_in("market") is None
    True
    """
    if span := _span(cell):
        return span[0]
    if re.fullmatch(r"[345]\d{4}", cell):
        day = pd.Timestamp("1899-12-30") + pd.Timedelta(days=int(cell))  # A spreadsheet's count.
        return 12 * day.year + day.month - 1 if day.is_month_start or day.is_month_end else None
    plain = " ".join(names.words(re.sub(r"[ T]00:00(:00)?(\.0+)?$", "", cell)))
    parts = [part for part in re.findall(r"\d+|[a-z]+", plain) if part not in _FILLERS]
    numbers = [part for part in parts if part.isdigit()]
    if named := [part for part in parts if not part.isdigit()]:
        month = _named(named[0]) if len(named) == 1 else None
        numbers = numbers[1:] if len(numbers) == 2 and int(numbers[0]) == 1 else numbers
        found = re.fullmatch(r"(19|20)?(\d\d)|", " ".join(numbers))
        if month is None or not found:
            return None
        return 12 * (int((found[1] or "20") + found[2]) if found[0] else NO_YEAR) + month
    year, number = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>0?[1-9]|1[0-2])"
    for pattern in (
        f"{year} ?{number}(?: 01| 2[89]| 3[01])?",
        f"(?:0?1 |2[89] |3[01] )?{number} {year}",
        f"{number} (?:0?1|2[89]|3[01]) {year}",
    ):
        if found := re.fullmatch(pattern, " ".join(numbers)):
            return 12 * int(found["year"]) + int(found["month"]) - 1
    return None


def months_spanned(cell: str) -> int | None:
    """Return how many months a quarter or a range of months has.

    >>> [months_spanned(text) for text in ["Q1 2024", "Dec-Jan 2024 (kWh)", "Jan 2024"]]
    [3, 2, None]
    """
    span = _span(cell)
    return span[1] if span else None


def _span(cell: str) -> tuple[int, int] | None:
    """Return the last month of a quarter or a range, and its number of months."""
    parts = re.findall(r"\d+|[a-z]+", " ".join(names.words(cell)))
    plain = " ".join(part for part in parts if part not in _FILLERS | names.START | names.END)
    year, quarter = r"(?P<year>(?:19|20)\d\d)", r"(?:q|quarter) (?P<quarter>[1-4])"
    found = re.fullmatch(f"{year} {quarter}", plain) or re.fullmatch(f"{quarter} {year}", plain)
    if found:
        return 12 * int(found["year"]) + 3 * int(found["quarter"]) - 1, 3
    if found := re.fullmatch(r"([a-z]+)(?: \d{2,4})? ([a-z]+(?: \d{2,4})?)", plain):
        first, last = _named(found[1]), month_in(found[2])
        if first is not None and last is not None:
            return last, (last - first) % 12 + 1
    return None


def _named(word: str) -> int | None:
    patterns = (f"({stems.replace(' ', '|')})({_ENDINGS})" for stems in MONTHS)
    return next((at for at, pattern in enumerate(patterns) if re.fullmatch(pattern, word)), None)


def label(month: int) -> str:
    """Write a month so that its last two characters are its number in the year."""
    return f"{'month' if month // 12 == NO_YEAR else month // 12}-{month % 12 + 1:02}"


def heads_months(row: list[str]) -> bool:
    """Say whether a row of months, which would pass for data, is a header."""
    months = month_columns(row)
    if names.usual_id(row):
        return len(set(months.values())) > 1
    # A bill with its period and its date names three months too, but has an amount beside them.
    amounts = [c for c in row if c not in months and re.fullmatch(r"(?!20\d\d$)-?\d[\d.,]*", c)]
    return len(set(months.values())) > 2 and not amounts


def month_columns(header: Sequence[str]) -> dict[str, int]:
    """Return the columns that name a month. Bare numbers do if they are just 1 to 12."""
    numbered = [column for column in header if re.fullmatch(r"[0-9]{1,2}", column)]
    if sorted(map(int, numbered)) == [*range(1, 13)]:
        return {column: 12 * NO_YEAR + int(column) - 1 for column in numbered}
    return {column: month for column in header if (month := month_in(column)) is not None}


def with_dates(table: Table, time_column: str | None) -> Table:
    """Replace a column of months, or one of years and one of months, by their first days."""
    sample = table.sample()
    year, month = (
        next((c for c in table.columns if names.key(c) in kind), None) for kind in (_YEAR, _MONTH)
    )
    given = names.named(table.columns, time_column) if time_column else None
    choices = [[year, month]] if year and month and given in (None, month) else []
    meter = names.usual_id(table.columns)
    choices += [[given]] if given else [[column] for column in table.columns if column != meter]
    parts = next((c for c in choices if are_months([sample[name][:200] for name in c])), None)
    # Readings with a day of their own may carry their month as well.
    dated = any(names.has(c, names.TIME) for c in table.columns if c not in (parts or ()))
    if parts is None or (dated and not given and len(parts) == 2):
        return table
    return with_columns(table, {START: (parts, first_days)})


def are_months(cells: list[pa.Array]) -> bool:
    """Say whether a column, or one of years and one of months, names months without a day."""
    if pa.types.is_temporal(cells[0].type):
        return False
    whole_dates = as_text(cells[0]).str.count(r"[^\W_]+") > 2
    whole_dates &= as_text(cells[0]).map(months_spanned).isna()
    return not whole_dates.any() and first_days(cells).null_count < len(cells[0]) / 10


def first_days(cells: list[pa.Array]) -> pa.Array:
    """Return the first day of each month that such columns name."""
    spelt = as_text(cells[0]) if len(cells) == 1 else as_text(cells[1]) + " " + as_text(cells[0])
    at, unique = distinct(pa.array(spelt.to_numpy(), pa.string()))
    months = map(month_in, unique.to_pylist())
    days = [month and pd.Timestamp(month // 12, month % 12 + 1, 1) for month in months]
    return pa.array(days, pa.timestamp("us")).take(at)
