"""Which columns hold the load: import and export, each whole or in tariffs that add up."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

from geoload.core.errors import InputError, some
from geoload.io.formats.tables import Batch, Table
from geoload.io.parse import directions, names
from geoload.io.parse.cells import NumberReader, holds_numbers
from geoload.io.parse.directions import OUTWARD, Flow
from geoload.io.readings.label_numbers import label_numbers

Sides = tuple[tuple[str, ...], tuple[str, ...]]
"""The columns of import, and those of export."""


def given_sides(chosen: list[str], exports: list[str]) -> Sides:
    """Part the columns that the user chose. A column of generation alone is the load itself."""
    chosen = [*dict.fromkeys([*chosen, *exports])]
    outward = exports or [column for column in chosen if directions.flow(column) in OUTWARD]
    if outward == chosen and not exports:
        outward = [column for column in chosen if directions.flow(column) is Flow.EXPORT]
    return tuple(column for column in chosen if column not in outward), tuple(outward)


def find_sides(
    table: Table, sample: Batch, rest: list[str], exports: list[str], time: Sequence[str]
) -> Sides:
    """Choose among the columns `rest` by their names and first cells, beside given `exports`."""
    found = _candidates(sample, [column for column in rest if column not in exports])
    if len(found) > 1:
        labels = label_numbers(table, sample, [c for c in found if not names.unit_in(c)], time)
        found = [column for column in found if column not in labels] or found
    if exports and not found:
        return (), tuple(exports)
    if not found:
        raise names.no_column(table.name, "column of readings", table.columns, "--value-column")
    # A name of one word may be that of a sheet or a file for each kind of energy.
    stem = PurePosixPath(table.name).stem
    title = f"{table.title} {stem * stem.isalpha()}"
    if (
        len(found) == 1
        and not exports
        and directions.is_fed_in(title)
        and directions.flow(found[0]) is Flow.UNSAID
    ):
        raise InputError(
            f'{table.name} is named as export. If it is, pass --export-column "{found[0]}". If it '
            f'is load, pass --value-column "{found[0]}".'
        )
    for column in found:
        if other := directions.other_energy(column) or directions.other_energy(title):
            raise InputError(
                f'{table.name}: column "{column}" is named as {other}, and not as electricity. If '
                f'it is electricity, pass --value-column "{column}".'
            )
    flow = {column: directions.flow(column) for column in found}
    kept = (
        {Flow.OTHER, flow[found[0]]} if len(found) == 1 else directions.at_the_meter(flow.values())
    )
    if kept and kept - {Flow.OTHER} != {Flow.GENERATION}:
        drawn = _to_add([c for c in found if flow[c] in kept.difference(OUTWARD)], sample)
        fed = _to_add([c for c in found if flow[c] in kept.intersection(OUTWARD)], sample)
        if drawn is not None and fed is not None:
            return tuple(drawn), (*fed, *exports)
    raise InputError(
        f"{table.name}: the load may be in {some(found, 6)}. Choose with --value-column, and "
        "repeat it to add columns. --export-column names export."
    )


def _candidates(sample: Batch, rest: list[str]) -> list[str]:
    usable = [
        column
        for column in rest
        if not names.has(column, names.NOT_LOAD)
        and directions.flow(column) is not Flow.OTHER
        and holds_numbers(sample[column], unit="")
    ]
    named = [column for column in usable if names.unit_in(column) or directions.is_load(column)]
    if any(map(directions.tariff, named)):
        named = [column for column in usable if column in named or directions.tariff(column)]
    exact = [column for column in rest if names.key(column) == "value"]
    if exact and not any(directions.flow(column) in OUTWARD for column in usable):
        return exact[:1]
    filled = [c for c in usable if sample[c].null_count < len(sample[c]) and c != "column 1"]
    return named or filled or [column for column in rest if names.unit_in(column)]


def _to_add(columns: list[str], sample: Batch) -> list[str] | None:
    """Return the one column of a direction, or its tariffs; None if they may be anything else."""
    if len(columns) < 2:
        return columns
    tariffs = {column: directions.tariff(column) for column in columns}
    numbers = {c: np.nan_to_num(NumberReader("", ";").read(sample[c])[0]) for c in columns}
    together = np.sum(list(numbers.values()), axis=0)
    sums = [c for c in columns if np.isclose(2 * numbers[c], together, 0.01, 0.011).mean() > 0.95]
    wholes = [column for column in columns if not tariffs[column]]
    if wholes:
        return wholes if len(wholes) == 1 and wholes[0] in sums else None
    if len(set(tariffs.values())) < len(columns):
        return None
    # A total may be named like a tariff. Two equal columns, or idle ones, show nothing.
    busy = [column for column in columns if numbers[column].any()]
    return sums if len(sums) == 1 and len(busy) > 2 else columns
