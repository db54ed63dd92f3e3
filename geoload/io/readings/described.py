"""A table as the options describe it: its chosen rows, one column of ids and one of stamps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np
import pandas as pd
import pyarrow as pa

from geoload.core.errors import InputError, some
from geoload.io.formats.tables import Batch, Table
from geoload.io.parse import cells, names, stamps
from geoload.io.readings.melt import derived, with_columns
from geoload.io.readings.reading_options import EVERY_COLUMN, ReadingOptions

_PARTS = {"year": (1970, 2200), "month": (1, 12), "day": (1, 31)}
_BY_SIZE = ((1970, 2200), (1, 12), (1, 31)), ((1, 31), (1, 31), (1970, 2200))
_MINUTES = [{*range(0, 60, step)} for step in (5, 10, 15, 30)]
_MINUTE = frozenset({"minute", "minutes", "min", "minuto", "minuut"})


def described(
    table: Table, options: ReadingOptions, dated: bool = True
) -> tuple[Table, ReadingOptions]:
    """Return the table, and options that name each of its columns by one name.

    A table that is `dated` may have its dates in three columns without being told.
    """
    if not (sample := table.sample()):
        return table, options
    ids, times = options.id_columns, _columns(table, options.time_columns, "--time-column")
    # One id may be meant for the meter layer alone.
    if len(ids) > 1 or (ids and ids[0].isdigit()):
        ids = _columns(table, ids, "--id-column")
    if both := set(ids) & set(times):
        raise InputError(f"{table.name}: {some(both)} is --id-column and --time-column. Drop one.")
    values = options.value_columns
    options = replace(
        options,
        value_column=[_column(table, one) or one if one != EVERY_COLUMN else one for one in values],
        export_column=[_column(table, one) or one for one in options.export_columns],
    )
    choices = defaultdict(list)
    for name, value in options.row_choices:
        choices[given_column(table, name, "--rows")].append(value.casefold())
    for column, wanted in choices.items():
        table = _chosen_rows(table, column, wanted)
    if len(ids) > 1:
        place = table.name
        table = with_columns(
            table, {"meter_id": (ids, lambda parts: cells.joined_ids(parts, place))}
        )
        ids = ("meter_id",)
    if len(times) > 1 or (dated and not times and (times := _date_parts(sample, ids))):
        table, times = _one_stamp(table, times)
    return table, replace(options, id_column=ids, time_column=times)


def _column(table: Table, given: str) -> str | None:
    """Find a column by its name, with or without its unit, or else by its number from 1."""
    without_unit = {column.partition(" [")[0]: column for column in table.columns}
    by_number = {str(at): column for at, column in enumerate(table.columns, 1)}
    return names.named(table.columns, given) or without_unit.get(given) or by_number.get(given)


def given_column(table: Table, given: str, option: str) -> str:
    """Return the column that an `option` names."""
    if column := _column(table, given):
        return column
    raise names.no_column(table.name, f'column "{given}"', table.columns, option)


def _columns(table: Table, given: Sequence[str], option: str) -> tuple[str, ...]:
    """A single name may be that of a column which reshaping makes, and is checked after it."""
    if len(given) == 1:
        return (_column(table, given[0]) or given[0],)
    return tuple(dict.fromkeys(given_column(table, one, option) for one in given))


def _chosen_rows(table: Table, column: str, wanted: list[str]) -> Table:
    """Keep the rows that have any of the `wanted` values, in any letter case."""

    def make(columns: Sequence[str]) -> Iterator[Batch]:
        seen: dict[str, None] = {}
        found = False
        for labels, *others in table.batches([column, *columns], 2**16):
            at, unique = cells.distinct(labels)
            text = cells.as_text(unique)
            seen |= dict.fromkeys(text[: max(12 - len(seen), 0)])
            kept = text.str.casefold().isin(wanted).to_numpy()[at]
            found |= kept.any()
            yield {name: one.filter(kept) for name, one in zip(columns, others, strict=True)}
        if not found:
            raise InputError(
                f'{table.name}: no row has {some(wanted)} in column "{column}". Set --rows to one '
                f"of {some(seen, 12)}."
            )

    return derived(table, table.columns, make, table.shape)


def _date_parts(sample: Batch, ids: Sequence[str]) -> tuple[str, ...]:
    """Find a year, a month and a day in their own columns, and any hour and minute after them."""
    columns = [column for column in sample if column not in ids][:20]
    if any(stamps.has_dates(sample[column]) for column in columns):
        return ()
    numbers = {
        c: pd.to_numeric(cells.as_text(sample[c].unique()), errors="coerce") for c in columns
    }

    def fit(parts: Sequence[str | None], limits: Sequence[tuple[int, int]]) -> bool:
        pairs = zip(parts, limits, strict=True)
        return all(
            c and numbers[c].dropna().isin(range(a, b + 1)).mean() > 0.9 for c, (a, b) in pairs
        )

    by_name = tuple(names.named(columns, word) for word in _PARTS)
    triples = [tuple(columns[at : at + 3]) for at in range(len(columns) - 2)]
    found = [parts for limits in _BY_SIZE for parts in triples if fit(parts, limits)]
    if not (found := [by_name] * fit(by_name, [*_PARTS.values()]) or found):  # type: ignore[list-item]
        return ()
    time = columns[max(map(columns.index, found[0])) + 1 :][:2]
    by_minute = len(time) == 2 and fit(time, [(0, 24), (0, 59)])
    by_minute = by_minute and (names.has(time[1], _MINUTE) or {*numbers[time[1]]} in _MINUTES)
    return (*found[0], *time * by_minute)


def _one_stamp(table: Table, parts: Sequence[str]) -> tuple[Table, tuple[str, ...]]:
    """Make one column of dates. Return it, or the column of times or periods that goes with it."""
    if len(parts) > 5:
        raise InputError(
            "--time-column is given over five times: for year, month, day, hour, minute."
        )
    sample, date = table.sample(), parts[0]
    if len(parts) > 2 and not stamps.has_dates(sample[date]):
        sign = "-" if cells.as_text(sample[date]).str.len().max() >= 4 else "/"
        table = with_columns(table, {"date": (parts[:3], lambda some: _joined(some, sign))})
        date, parts = "date", ("date", *parts[3:])
    if len(parts) > 2:
        table = with_columns(table, {"time": (parts[1:3], lambda some: _joined(some, ":"))})
        parts = (date, "time")
    if len(parts) == 2 and date in sample and not stamps.has_dates(sample[date]):
        # Bare numbers such as 20240513 are dates only under a heading that says so.
        table = with_columns(
            table, {"date": ([date], itemgetter(0)), "time": (parts[1:], itemgetter(0))}
        )
        parts = ("date", "time")
    others = {c for c in sample if c not in parts and stamps.has_dates(sample[c])}
    kept = tuple(column for column in table.columns if column not in others)
    return replace(table, columns=kept), (parts[-1],)


def _joined(parts: list[pa.Array], sign: str) -> pa.Array:
    """Write each combination once, with two digits or more a part. A blank part blanks it."""
    at, combinations = pd.factorize(pd.MultiIndex.from_arrays([*map(cells.as_text, parts)]))
    texts = (
        sign.join(part.removesuffix(".0").zfill(2) for part in one) if all(one) else ""
        for one in combinations
    )
    return pa.array(texts, pa.string()).take(np.asarray(at))
