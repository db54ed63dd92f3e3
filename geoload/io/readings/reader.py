"""From files to `Readings`: tables, columns, rows, intervals, grid."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.blocks import BlockStore, meters_per_block
from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.core.readings import HOUR, Readings
from geoload.core.scratch import temporary_folder
from geoload.core.threads import in_threads
from geoload.io.formats.tables import BATCH_ROWS, Sources, Table
from geoload.io.parse import names, stamps
from geoload.io.parse.clocks import Clock
from geoload.io.readings.columns import Columns, find_columns
from geoload.io.readings.described import described
from geoload.io.readings.end_stamps import stamped_at_end
from geoload.io.readings.long_tables import LongReader
from geoload.io.readings.reading_options import ReadingOptions, with_keywords
from geoload.io.readings.repeats import LEAST_REPEATS, refuse_parted_rows, rows_of_meter
from geoload.io.readings.settling import Settled, lay, settle
from geoload.io.readings.spool import Spool
from geoload.io.readings.tally import Tally, refuse_other_shapes, tally_notes
from geoload.io.readings.text_tables import open_readings
from geoload.io.readings.time_grid import Extent, Grid, plausible_span
from geoload.io.readings.unnamed_columns import with_id
from geoload.io.readings.wide_tables import as_long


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
    place = readers[0].table.name
    with temporary_folder() as folder:
        spool, clock, said = _spooled(readers, options, folder)
        notes = [*notes, *said, *(note for reader in readers for note in reader.notes())]
        if not len(spool.hours()):
            why = "".join(f" {note}" for note in notes[:3])
            raise InputError(f"{place} holds no readings.{why} Export it again.")
        zone, clock_notes = clock.zone()
        with progress.stage("Sorting readings", 0.6, 0.9):
            held, extent, meters = _settle(spool, folder, tally)
        _refuse_parted_meters(readers, tally)
        refuse_other_shapes(place, tally, meters, extent.readings, zone)
        grid = extent.grid(meters, zone)
        with progress.stage("Arranging readings", 0.9, 1.0):
            parts = BlockStore().keep_all(_blocks(held, grid, tally, options.cumulative))
    # Only now is it known whether tariffs add up to their totals.
    refuse_other_shapes(place, tally, meters, extent.readings, zone)
    readings = Readings(
        grid.times(), pd.Timedelta(microseconds=grid.step), parts, faults=tally.faults
    )
    notes += clock_notes + extent.notes(grid) + tally_notes(tally, zone)
    readings = replace(readings, notes=(*notes, *_hours_in_each_row(readers, readings)))
    return readings, float(tally.netted_kwh)


def _spooled(
    readers: list[LongReader], options: ReadingOptions, folder: Path
) -> tuple[Spool, Clock, list[Finding]]:
    """Read all rows. Only the last one can show that stamps mark the end, and to read again."""
    registers = max(len(reader.columns.values) for reader in readers)
    spool = Spool(folder, registers * options.cumulative)
    clock, share = Clock(options.stamps_timezone, options.timezone), 0.6 / len(readers)
    first_file = 0
    for at, reader in enumerate(readers):
        with progress.stage(f"Reading {reader.table.name}", at * share, (at + 1) * share):
            reader.read(first_file, spool, clock)
        first_file += len(reader.files)
    ended, notes = stamped_at_end(readers)
    if not ended:
        return spool, clock, []
    del spool
    for path in [*folder.iterdir()]:
        path.unlink()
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


def _settle(spool: Spool, folder: Path, tally: Tally) -> tuple[list[Path], Extent, int]:
    """Put the meters' intervals into files, where they wait until the grid is known."""
    held, extent, meters, span = list[Path](), Extent(), 0, plausible_span(spool.hours())
    for settled, own, met in in_threads(lambda group: settle(*group, span), spool.groups()):
        held.append(folder / f"settled-{len(held)}")
        # Only this user can open the folder, so only these bytes are ever unpickled.
        with held[-1].open("wb") as file:
            pickle.dump(settled, file, protocol=5)
        extent.take_over(own)
        tally.take_over(met)
        meters += len(settled.ids)
    return held, extent, meters


def _blocks(held: list[Path], grid: Grid, tally: Tally, registers: bool) -> Iterator[pd.DataFrame]:
    def groups() -> Iterator[Settled]:
        for path in progress.track(held, "Arranging readings"):
            with path.open("rb") as file:
                yield from pickle.load(file).split(meters_per_block(grid.size))
            path.unlink()

    times = grid.times()
    for ids, kw, met in in_threads(lambda one: (one.ids, *lay(one, grid, registers)), groups()):
        tally.take_over(met)
        yield pd.DataFrame(kw.T, times, pd.Index(ids, dtype="str", name="meter_id"), copy=False)


def _hours_in_each_row(readers: list[LongReader], readings: Readings) -> list[Finding]:
    """An hour's energy that is spread evenly and one that is repeated look the same."""
    rows = HOUR // readings.step
    kw = readings.parts[0].view().to_numpy()[: 168 * rows]
    moves = np.abs(np.diff(kw, axis=0)) > 0
    on_the_hour = moves[readings.times[1 : len(kw)].minute == 0].sum()
    in_energy = any(unit.endswith("h") for reader in readers for unit in reader.units)
    if rows < 2 or not in_energy or not 24 <= on_the_hour == moves.sum():
        return []
    text = (
        f"The energy is the same in all {rows} rows of each hour, and each was taken as its row's "
        f"own. If it is the whole hour's, the load is {rows} times too high: head it kW instead."
    )
    return [Finding("hours_in_each_row", text, rows=rows)]


def _refuse_parted_meters(readers: list[LongReader], tally: Tally) -> None:
    """Look at the meter with the most repeated stamps. Its rows may lie far apart in a file."""
    for meter_id, repeats in tally.repeats.most_common(1):
        for reader in readers if repeats >= LEAST_REPEATS else ():
            table, columns = reader.table, reader.columns
            # No file with many repeats is bundled.
            has_more = not table.files and set(table.columns) - {*columns.keys, *columns.values}
            if has_more and len(rows := rows_of_meter(table, columns.meter, meter_id)):
                refuse_parted_rows(table, rows, columns.meter, columns.keys, columns.values)
