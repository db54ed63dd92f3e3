"""Tables made from other tables, batch by batch."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geoload.io.formats.tables import Batch, Table
from geoload.io.parse import names
from geoload.io.parse.cells import distinct

WIDE_CELLS = 2**20
"""About this many cells of a wide table are held at once."""

_SUMMARY = rf"({names.TOTAL}|all|aggregate|average|avg|mean|median|min|max|minimum|maximum)"


def is_total(name: str) -> bool:
    """Say whether a heading or a row's label stands for a sum or a mean of the others."""
    words = names.words(re.sub(r"(?i)\bsom[ _-]?\d", "", name))  # "SOM 12" is a meter.
    return any(re.fullmatch(_SUMMARY, word) for word in words)


def once(heading: str) -> str:
    """Return a heading without the mark that tells it from an equal one."""
    return re.sub(r" \(\d+\)$|(?<=:\d\d)\.[1-9]$", "", heading)


def derived(
    table: Table,
    columns: Sequence[str],
    make: Callable[[Sequence[str]], Iterator[Batch]],
    shape: str,
) -> Table:
    """Return the table whose cells `make(columns)` yields, with the name and notes of `table`."""

    def batches(wanted: Sequence[str], rows: int) -> Iterator[list[pa.Array]]:
        for batch in make(wanted):
            for at in range(0, len(batch[wanted[0]]), rows):
                yield [batch[column][at : at + rows] for column in wanted]

    return replace(table, columns=tuple(columns), batches=batches, shape=shape)


def with_columns(
    table: Table, made: Mapping[str, tuple[Sequence[str], Callable[[list[pa.Array]], pa.Array]]]
) -> Table:
    """Put new columns first. Each is a function of some old ones, whose place it takes."""
    used = [column for sources, _ in made.values() for column in sources]

    def batches(wanted: Sequence[str], rows: int) -> Iterator[list[pa.Array]]:
        read = [*dict.fromkeys(old for c in wanted for old in (made[c][0] if c in made else [c]))]
        for cells in table.batches(read, rows):
            old = dict(zip(read, cells, strict=True))
            yield [made[c][1]([*map(old.get, made[c][0])]) if c in made else old[c] for c in wanted]

    kept = (column for column in table.columns if column not in (*used, *made))
    return replace(table, columns=(*made, *kept), batches=batches)


def melt(
    table: Table,
    keep: Mapping[str, str],
    spread: Sequence[str],
    labels: Mapping[str, Sequence[str]],
    shape: str,
    value: str = "value",
) -> Table:
    """Give each cell of the columns `spread` its own row, as column `value`, in reading order.

    `keep` maps a new column to the old one that it repeats, and `labels` to its text for each of
    `spread`. The first of `keep` names the row; rows of totals are left out.
    """
    source = [*keep.values(), *spread]

    def make(wanted: Sequence[str]) -> Iterator[Batch]:
        for cells in table.batches(source, max(WIDE_CELLS // len(source), 1)):
            kept, size = dict(zip(keep, cells, strict=False)), len(cells[0])
            keys = [cells[0], *([kept["meter_id"]] if "meter_id" in kept else [])]
            rows = np.flatnonzero(~np.any([_totals(key) for key in keys], axis=0))
            row, column = np.repeat(rows, len(spread)), np.tile(np.arange(len(spread)), len(rows))
            batch = {name: kept[name].take(row) for name in kept if name in wanted}
            for name in labels.keys() & set(wanted):
                batch[name] = pa.array(labels[name], pa.string()).take(column)
            if value in wanted:
                batch[value] = _stacked(cells[len(keep) :]).take(column * size + row)
            yield batch

    return derived(table, list({**keep, **labels, value: ""}), make, shape)


def _totals(cells: pa.Array) -> np.ndarray:
    at, unique = distinct(cells)
    found = pc.match_substring_regex(unique.cast(pa.string()), rf"(?i)^\s*{_SUMMARY}:?\s*(\(.*)?$")
    return np.asarray(found.fill_null(False))[at]


def _stacked(columns: list[pa.Array]) -> pa.Array:
    filled = (cells.type for cells in columns if cells.null_count < len(cells))
    numeric = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in filled)
    kind = pa.float64() if numeric else pa.string()
    return pa.concat_arrays([cells.cast(kind, safe=False) for cells in columns])
