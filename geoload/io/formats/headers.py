"""Which of a text's first rows names the columns, and what stands above and below it."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_low

from geoload.io.parse import names
from geoload.io.parse.cells import MISSING, looks_like_data

SEPARATORS = ";\t|, "
"""Of two that fit alike the first wins, since cells hold commas more often than the others.

DuckDB's `sniff_csv` takes the comma in `7;oven, dryer, car`, and knows no spaces.
"""
DATE = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[-/. ]*[A-Za-z]{3,9}[-/., ]*\d{2,4}|"
    r"[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
)
CELLS_JUDGED = 50
_HEADER_WORDS = names.TIME | names.COORDINATE | names.VALUE
_OTHER_UNIT = r"(?i)[\[(]?([°º] ?[cf]|deg(rees)? ?[cf]|celsius|fahrenheit|m³)[\])]?"

Row = list[str]
IsHeader = Callable[[Row], bool]


@dataclass(frozen=True)
class Header:
    """The column names with any units row joined in, the lines before the data, and the title."""

    separator: str
    columns: tuple[str, ...]
    skip: int
    title: str


def find_header(
    lines: list[str], is_header: IsHeader | None = None, skip: int = 0
) -> Header | None:
    """Find the separator, and the header past `skip` lines. One that `is_header` accepts wins."""
    separators = SEPARATORS
    if stated := re.fullmatch(r'(?i)"?sep=(.)"?[,;\s]*', lines[0]):
        separators, lines = stated[1].replace('"', ","), ["\n", *lines[1:]]
    split = {separator: rows_of(lines, separator) for separator in separators}
    for separator, rows in split.items() if is_header else ():
        for at, (_, row) in enumerate(rows[:30]):
            if is_header and is_header(row):
                return header_at(rows, at, separator)
    found = {s: _likeliest([row for line, row in split[s] if line > skip]) for s in split}
    separator = max(separators, key=lambda s: (s != " " and found[s][0] > 0, found[s][0]))
    fit, at = found[separator]
    at += sum(line <= skip for line, _ in split[separator])
    return header_at(split[separator], at, separator) if fit else None


def separator_of(lines: list[str]) -> str:
    """Return the first separator that parts most of these rows of data."""
    return next((s for s in SEPARATORS if 2 * sum(s in one for one in lines) > len(lines)), ",")


def is_dated(row: Row) -> bool:
    return any(re.search(DATE, cell[:100]) for cell in row[:CELLS_JUDGED])


def rows_of(lines: list[str], separator: str) -> list[tuple[int, Row]]:
    """Return the rows that hold something, each with the number of its last line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error:
        return []
    return [(line, row) for line, row in rows if any(row)]


def _likeliest(rows: list[Row]) -> tuple[int, int]:
    """Return how many rows from the likeliest header on fit it, and that header's position."""
    if not rows:
        return 0, 0
    filled = [sum(map(bool, row)) for row in rows]
    usual = median_low(filled[len(rows) // 2 :])
    scores = {}
    for at, row in enumerate(rows[:60]):
        if filled[at] < max(usual - 1, 1 if row[0].lower() == "wkt" else 2):
            continue
        row, on_top = row[:CELLS_JUDGED], _tops_the_dates(rows, at)
        only_names = not any(map(looks_like_data, row))
        # Times of day, ids and dates look like data, but can head columns.
        if only_names or on_top or (filled[at] >= usual and _is_key(row[0])):
            known = sum(names.has(c, _HEADER_WORDS) or bool(names.usual_id([c])) for c in row)
            full = filled[at] >= usual or known > 1 or on_top
            # A wider table of particulars may stand above the readings.
            exact = on_top and only_names and known > 1 and filled[at] == usual
            scores[at] = (
                exact,
                full,
                only_names or on_top,
                known,
                on_top,
                filled[at] >= usual,
                -at,
            )
    if not scores:
        return 0, 0
    at = max(scores, key=scores.__getitem__)
    # Lines that are not parted at all do not fit a title that happens to hold one separator.
    width = len(rows[at])
    return sum(abs(len(row) - width) <= 1 and len(row) >= min(width, 2) for row in rows[at:]), at


def _is_key(cell: str) -> bool:
    return names.key(cell) in names.TIME or bool(names.usual_id([cell]))


def _tops_the_dates(rows: list[Row], at: int) -> bool:
    """Say whether a column of dates starts right under this row, or under its units."""
    if is_dated(rows[at]) and _is_units_row(rows, at + 1):
        return False
    if not any(rows[at][2:]) and names.usual_id(rows[at][:1]):  # "Meter,A-100" is a title.
        return names.has(" ".join(rows[at]), names.TIME)
    if not any(map(is_dated, rows[at + 1 : at + 4])):
        return False
    below = [rows[n] for n in range(len(rows))[at + 1 : at + 4] if not _is_units_row(rows, n)][:2]
    for column, cell in enumerate(rows[at][:10]):
        if below and all(is_dated(row[column : column + 1]) for row in below):
            # A word for "missing" among the dates is no name, and neither is a blank.
            first = not any(len(row) > 2 and all(row[:3]) and is_dated(row) for row in rows[:at])
            named = not (looks_like_data(cell) or is_dated([cell])) and bool(cell or not column)
            return named and (first or names.has(cell, names.TIME))
    return False


def header_at(rows: list[tuple[int, Row]], at: int, separator: str) -> Header:
    cells = [row for _, row in rows]
    if at and _repeats_a_unit(cells[at - 1], cells[at]) and _is_units_row(cells, at):
        at -= 1
    skip, header = rows[at]
    if _is_units_row(cells, at + 1):
        skip, units = rows[at + 1]
        pairs = zip(header, units + [""] * len(header), strict=False)
        header = [
            f"{name} [{unit.strip('[]()')}]"
            if _is_unit(unit) and unit.strip("[]()") not in name.split()
            else name or unit
            for name, unit in pairs
        ]
    title = "\n".join(" ".join(filter(None, row)) for _, row in rows[:at])
    return Header(separator, unique(header), skip, title)


def _repeats_a_unit(above: Row, row: Row) -> bool:
    """Say whether `row` only repeats a unit, under a row that tells the columns apart."""
    units = [at for at, cell in enumerate(row[:CELLS_JUDGED]) if names.unit_in(cell)]
    repeats = len({row[at] for at in units}) < len(units)
    return repeats and all(at < len(above) and above[at] for at in units)


def _is_unit(cell: str) -> bool:
    other = names.has(cell, names.OTHER_UNITS) or re.fullmatch(_OTHER_UNIT, cell)
    return bool(other or names.unit_in(cell))


def _is_units_row(rows: list[Row], at: int) -> bool:
    """Say whether a row gives the units of the numbers below it. Data may mention a unit too."""
    if at >= len(rows) or any(map(looks_like_data, rows[at][:CELLS_JUDGED])):
        return False
    columns = [*zip_longest(*(row[:CELLS_JUDGED] for row in rows[at:]), fillvalue="")]
    if any(_alike_ids(*column[:2]) for column in columns if len(column) > 1):
        return False
    return any(_is_unit_of(cell, below) for cell, *below in columns)


def _alike_ids(one: str, other: str) -> bool:
    return one != other and re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other)


def _is_unit_of(cell: str, below: list[str]) -> bool:
    named = _is_unit(cell) or names.key(cell) in ("deg", "degrees", "m")
    if not named or re.search(r"(?i)(?<![\w.:])[\d.,]+ ?[km]?w|^-?\d+([.,]\d+)? ?[^\W\d]", cell):
        return False
    numbers = [bool(re.match(r"\W*\d", one)) for one in below if not re.fullmatch(MISSING, one)]
    return 2 * sum(numbers) > len(numbers) if numbers else bool(below) and " " not in cell


def unique(header: Row) -> tuple[str, ...]:
    columns: dict[str, None] = {}
    for at, cell in enumerate(header, start=1):
        name = " ".join(cell.split()).lstrip("# ") or f"column {at}"
        while name in columns:
            name = f"{name} ({at})"
        columns[name] = None
    return tuple(columns)
