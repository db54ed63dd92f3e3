"""From files to `Readings`: tables, columns, rows, intervals, grid."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import chain, repeat
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.blocks import BlockStore, meters_per_block
from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.core.readings import Readings
from geoload.core.scratch import temporary_folder
from geoload.io.formats.tables import BATCH_ROWS, Sources, Table
from geoload.io.parse import names, stamps
from geoload.io.parse.clocks import Clock, as_index
from geoload.io.readings.columns import Columns, find_columns
from geoload.io.readings.described import described
from geoload.io.readings.end_stamps import stamped_at_end
from geoload.io.readings.fast_path import Steady, steady_meters
from geoload.io.readings.intervals import Intervals, Tally, to_intervals
from geoload.io.readings.long_tables import LongReader
from geoload.io.readings.netting import net_kw
from geoload.io.readings.reading_options import ReadingOptions, with_keywords
from geoload.io.readings.registers import LONGEST_GAP, difference
from geoload.io.readings.repeats import (
    HOW_TO_LABEL,
    LEAST_REPEATS,
    refuse_parted_rows,
    rows_of_meter,
)
from geoload.io.readings.spool import ROW, Spool, register_row
from geoload.io.readings.text_tables import open_readings
from geoload.io.readings.time_grid import Extent, Grid, plausible_span, spell
from geoload.io.readings.unnamed_columns import with_id
from geoload.io.readings.wide_tables import as_long

_NOTES = {
    "stray_rows": "Left out {rows} dated far from all others",
    "repeated_rows": "Counted {rows} only once, because another row says the same",
    "conflicting_rows": "Took the mean where {rows} gave another value for the same meter and time",
    "overlapping_readings": "Took the mean where readings overlap, in {intervals}",
    "unequal_total": "Took the total where its tariffs add up to another value, in {intervals}",
    "repeated_hour": "Told the repeated daylight-saving hour apart by row order, for {stamps}",
    "coarse_rows": "Left out {rows} where a meter reports less often than every hour",
    "sparse_values": "Took the step from the values, which stand in only some rows, for {stamps}",
    "stamps_snapped": "Moved {stamps} onto the regular step nearby",
    "like_a_register": "Left {meters} blank whose values keep rising like a cumulative register",
    "no_register": "Left {meters} blank whose values fall too often for a register",
    "register_conflict": "Left out {stamps} at which a register has different totals",
    "register_glitch": "Left out {stamps} at which a register dips or soars and then goes on as "
    "before",
    "register_reset": "Left {steps} blank where a register was reset, rolled over or was swapped",
    "register_short_gap": "Spread a register's rise evenly over {gaps}",
    "register_long_gap": f"Left {{gaps}} of over {spell(LONGEST_GAP)} blank, without the "
    "register's rise",
}
_REFUSALS = {
    "like_a_register": "the values keep rising like a cumulative register ({}). "
    "Pass --cumulative to take their differences.",
    "no_register": "the values often fall, so they are no register's totals ({}). "
    "Drop --cumulative, or check --value-column.",
    "register_conflict": "many stamps have several totals ({}). "
    "Pass --id-column if they are of different meters, or give each register a column.",
    "conflicting in one file": "many stamps have several values ({}). "
    f"If the rows are of different meters, pass --id-column. {HOW_TO_LABEL}",
    "unequal_total": "rows of tariffs stand beside other rows that are not their total ({}). "
    + HOW_TO_LABEL,
}
_NOUNS = ("row", "stamp", "interval", "meter", "step", "gap")


@with_keywords(ReadingOptions)
def read_readings(source: Sources, options: ReadingOptions) -> Readings:
    """Read meter readings as mean kW on one regular clock: import less export.

    Parameters
    ----------
    source
        A file, a folder, a pattern, a DataFrame, or several of them.

    Returns
    -------
    Readings
        Mean kW by interval and meter. Its `notes` say what was decided or skipped.

    Examples
    --------
    >>> table = pd.DataFrame(
    ...     {"meter": "007", "time": ["2024-05-01 00:00", "2024-05-01 00:30"], "Wh": [250, 500]}
    ... )
    >>> read_readings(table).to_frame()["007"].tolist()
    [0.5, 1.0]
    """
    readers, notes = choose_readers(source, options)
    return read_tables(readers, options, notes)[0]


def read_tables(
    readers: list[LongReader], options: ReadingOptions, notes: list[Finding]
) -> tuple[Readings, float]:
    """Return the readings with `notes` and their own, and the kWh that netting cancelled.

    A reader whose stamps prove to mark the end is replaced in `readers`.
    """
    tally = Tally()
    with temporary_folder() as folder, tempfile.TemporaryFile() as held:
        spool, clock, said = _spooled(readers, options, folder)
        notes = [*notes, *said, *(note for reader in readers for note in reader.notes())]
        hours = set().union(*(reader.hours for reader in readers))
        if not hours:
            why = "".join(f" {note}" for note in notes[:3])
            raise InputError(f"{readers[0].table.name} holds no readings.{why} Export it again.")
        zone, clock_notes = clock.zone()
        with progress.stage("Sorting readings", 0.6, 0.9):
            ids, extent = _settle_meters(spool, plausible_span(hours), held, tally)
        _refuse_parted_meters(readers, tally)
        _refuse_other_shapes(readers[0].table.name, tally, len(ids), extent.readings, zone)
        grid = extent.grid(len(ids), zone)
        with progress.stage("Arranging readings", 0.9, 1.0):
            parts = BlockStore().keep_all(_blocks(held, ids, grid, tally, options.cumulative))
    # Only now is it known whether tariffs add up to their totals.
    _refuse_other_shapes(readers[0].table.name, tally, len(ids), extent.readings, zone)
    notes += clock_notes + extent.notes(grid) + _tally_notes(tally, zone)
    step = pd.Timedelta(microseconds=grid.step)
    readings = Readings(grid.times(), step, parts, tuple(notes), faults=tally.faults)
    return readings, float(tally.netted_kwh)


def _spooled(
    readers: list[LongReader], options: ReadingOptions, folder: Path
) -> tuple[Spool, Clock, list[Finding]]:
    """Read all rows. Only the last one can show that stamps mark the end, and to read again."""
    registers = max(len(reader.columns.values) for reader in readers)
    spool = Spool(folder, register_row(registers) if options.cumulative else ROW)
    clock, share = Clock(options.stamps_timezone, options.timezone), 0.6 / len(readers)
    first_file = 0
    for at, reader in enumerate(readers):
        with progress.stage(f"Reading {reader.table.name}", at * share, (at + 1) * share):
            reader.read(first_file, spool, clock)
        first_file += len(reader.files)
    ended, notes = stamped_at_end(readers)
    if not ended:
        return spool, clock, []
    spool.clear()
    stamp = dict.fromkeys(readers, ("start", "other files")) | dict.fromkeys(
        ended, ("end", "whole days")
    )
    readers[:] = [
        one.again(stamp=stamp[one][0], stamp_from=stamp[one][1])
        if one.columns.stamp_from == "default"
        else one.again()
        for one in readers
    ]
    return *_spooled(readers, options, folder)[:2], notes


def choose_readers(
    source: Sources, options: ReadingOptions
) -> tuple[list[LongReader], list[Finding]]:
    """Choose how each table of `source` is read, and say what had to be decided."""
    tables = open_readings(source, options)
    found, dates, notes = {}, {}, []
    for table, own in (described(table, options) for table in tables):
        own = with_id(table, own)
        lacks_id = own.id_name and not names.named(table.columns, own.id_name)
        table = as_long(table, own)
        if not (sample := table.sample()):
            other = " left to use" if table.records and table.records.dropped else ""
            notes += [*table.notes, Finding("no_rows", f"{table.name} has no rows{other}.")]
            continue
        columns = found[table] = find_columns(table, sample, own, channels=True)
        if stamps.numeric_dates(sample[columns.time[0]]):
            dates[table] = set() if options.date_order else telling_dates(table, columns)
        if lacks_id and not names.named(table.columns, str(own.id_name)):
            text = f'{table.name} has no "{own.id_name}"; used "{columns.meter}".'
            notes.append(Finding("other_id_column", text, file=table.name, column=columns.meter))
    if not found:
        raise InputError(f"{tables[0].name} has a header but no rows. Export it again.")
    orders = {
        table: options.date_order or stamps.possible_order(own) for table, own in dates.items()
    }
    # A file for each day cannot show its order alone, but the files together do.
    if unsure := [table for table, order in orders.items() if order is None]:
        pooled = set().union(*(dates[table] for table in unsure))
        shown = set(orders.values()) - {None}
        order = shown.pop() if len(shown) == 1 else stamps.consecutive_order(pooled, unsure[0].name)
        orders |= dict.fromkeys(unsure, order)
        text = f"Dates were read as {order}, the order in which the days follow each other."
        notes.append(Finding("date_order_inferred", text, order=order))
    return [LongReader(table, found[table], orders.get(table)) for table in found], notes


def telling_dates(table: Table, columns: Columns) -> set[str]:
    """Collect a table's dates until they show whether the day comes first."""
    dates: set[str] = set()
    for (cells,) in table.batches(columns.time[:1], BATCH_ROWS):
        dates |= stamps.numeric_dates(cells)
        if len(dates) > 2 and stamps.possible_order(dates):
            break
    return dates


def _settle_meters(
    spool: Spool, span: tuple[int, int], held: IO[bytes], tally: Tally
) -> tuple[list[str], Extent]:
    """Put each meter's intervals into `held`, where they wait until the grid is known."""
    ids: list[str] = []
    extent, registers = Extent(), spool.row != ROW
    convert = difference if registers else to_intervals
    for group, rows, sizes in spool.groups():
        steady = [None] * len(group) if registers else steady_meters(rows, sizes, span)
        meters: list[Steady | list[Intervals]] = []
        for meter_id, meter, end, size in zip(group, steady, sizes.cumsum(), sizes, strict=True):
            if meter is not None:
                extent.add_steady(meter)
                meters.append(meter)
                continue
            tally.meter, own = meter_id, rows[end - size : end]
            stray = (own["time"] < span[0]) | (own["time"] >= span[1])
            tally.add("stray_rows", own["time"][stray])
            parts = _hourly_or_finer(convert(own[~stray] if stray.any() else own, tally), tally)
            for part in parts:
                extent.add(part)
            meters.append(parts)
        # `held` has no name on disk, so only these bytes are ever unpickled.
        pickle.dump(meters, held, protocol=5)
        ids += group
    held.seek(0)
    return ids, extent


def _hourly_or_finer(parts: Iterable[Intervals], tally: Tally) -> list[Intervals]:
    fine, longest = [], 0
    for part in parts:
        if part.length.max() > stamps.HOUR:
            tally.add("coarse_rows", part.time)
            longest = int(part.length.max())
        else:
            fine.append(part)
    if longest and not fine:
        why = f"it has a reading every {spell(longest)}, not every hour"
        tally.faults[tally.meter] = Finding("coarse_step", why, step_hours=longest / stamps.HOUR)
    return fine


def _blocks(
    held: IO[bytes], ids: list[str], grid: Grid, tally: Tally, registers: bool
) -> Iterator[pd.DataFrame]:
    size, times = meters_per_block(grid.size), grid.times()
    meters = chain.from_iterable(map(pickle.load, repeat(held)))
    for at in progress.track(range(0, len(ids), size), "Arranging readings"):
        columns = pd.Index(ids[at : at + size], dtype="str", name="meter_id")
        kw = np.empty((len(columns), grid.size), np.float32)
        for row, meter_id in enumerate(ids[at : at + size]):
            tally.meter, meter = meter_id, next(meters)
            if isinstance(meter, Steady):
                kw[row] = grid.lay_steady(meter, tally)
            else:
                kw[row] = net_kw(meter, grid, tally, registers)
        yield pd.DataFrame(kw.T, index=times, columns=columns, copy=False)


def _refuse_parted_meters(readers: list[LongReader], tally: Tally) -> None:
    """Look at the meter with the most repeated stamps. Its rows may lie far apart in a file."""
    for meter_id, repeats in tally.repeats.most_common(1):
        for reader in readers if repeats >= LEAST_REPEATS else ():
            table, columns = reader.table, reader.columns
            # No file with many repeats is bundled.
            has_more = not table.files and set(table.columns) - {*columns.keys, *columns.values}
            if has_more and len(rows := rows_of_meter(table, columns.meter, meter_id)):
                refuse_parted_rows(table, rows, columns.meter, columns.keys, columns.values)


def _refuse_other_shapes(
    place: str, tally: Tally, meters: int, readings: int, zone: tzinfo | None
) -> None:
    """Refuse files in which something is too common to be a fault of some meters."""
    if tally.counts["coarse_rows"] and not readings:
        meter_id, fault = next(iter(tally.faults.items()))
        raise InputError(
            f'{place}: no meter is read often enough for a daily shape ("{meter_id}": {fault}). '
            "Export finer readings, or check --time-column."
        )
    half, many = (meters - 1) / 2, max(readings / 4, 24)
    limits = {"like_a_register": half, "no_register": half, "register_conflict": many}
    limits |= {"conflicting in one file": many, "unequal_total": max(readings / 16, 24)}
    for what, refusal in _REFUSALS.items():
        if tally.counts[what] > limits[what]:
            raise InputError(f"{place}: {refusal.format(_example(tally, what, zone))}")


def _example(tally: Tally, what: str, zone: tzinfo | None) -> str:
    meter_id, time = tally.examples[what]
    return f'first: meter "{meter_id}" at {as_index(np.array([time]), zone)[0]}'


def _tally_notes(tally: Tally, zone: tzinfo | None) -> list[Finding]:
    notes = []
    for what, sentence in _NOTES.items():
        if number := tally.counts[what]:
            nouns = {f"{noun}s": count(number, noun) for noun in _NOUNS}
            text = f"{sentence.format(**nouns)} ({_example(tally, what, zone)})."
            notes.append(Finding(what, text, count=number, first_meter=tally.examples[what][0]))
    if zone is None and tally.counts["conflicting_rows"]:
        first = pd.Timestamp(tally.examples["conflicting_rows"][1], unit="us")
        if first.day_of_week == 6 and first.hour < 4:
            text = "If daylight saving repeats that hour, pass --timezone to keep both runs."
            notes.append(Finding("timezone_needed", text))
    return notes
