"""Rows wait on disk, so that memory stays small whether a file is sorted by meter or by time."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.io.parse.stamps import EARLIEST, HOUR, LATEST
from geoload.io.readings.series import Series, varies

FIELDS = {
    "meter": "i4",
    "file": "i4",
    "fold_minutes": "i2",
    "flags": "u2",
    "channel": "u2",
    "minutes": "u2",  # The interval's length; 0 where only the stamps show it
}
"""What every shape of file is turned into, beside a `time` and a `value` in kWh or kW."""

ENERGY, ENDS, SPARE, EXPORT = 1, 2, 4, 8
"""The bits of a row's flags."""

WHOLE = 0
"""The channel of rows that hold all of a direction, not one tariff of it."""

SORTED_ROWS = 2**24
"""So many rows are sorted by meter at once, or a sixteenth as many that mostly are so already."""

GROUP_ROWS = 2**22
"""Meters are handed back in groups of about this many rows."""

Rows = dict[str, np.ndarray]
_FIRST_HOUR = EARLIEST // HOUR - 50


class Spool:
    """Takes rows in any order, and hands them back meter by meter in the order of their ids.

    With `registers`, a value is so many totals, each too long a number for four bytes.
    """

    def __init__(self, folder: Path, registers: int = 0) -> None:
        self._folder, self.registers = folder, registers
        self._codes: dict[str, int] = {}
        self._ids: list[str] = []
        self._channels = {"": WHOLE}
        self._waiting: list[Rows] = []
        self._rows = self._runs = 0
        self._stacks: list[tuple[_Stack, _Stack]] = []
        self._hours = np.zeros((LATEST - EARLIEST) // HOUR + 100, bool)

    def channel(self, name: str) -> int:
        """Return the number by which rows refer to a channel."""
        if len(self._channels) >= 2**16:
            raise InputError("The files name over 65,000 channels. Read fewer files at a time.")
        return self._channels.setdefault(name, len(self._channels))

    def codes(self, ids: pd.Series) -> np.ndarray:
        """Return the number by which rows refer to each of `ids`."""
        for one in (given := ids.tolist()):
            if self._codes.setdefault(one, len(self._ids)) == len(self._ids):
                self._ids.append(one)
        return np.array([self._codes[one] for one in given], np.int32)

    def add(self, rows: Rows) -> None:
        """Take a `time`, a `value` and the `FIELDS`, of which each may be one for all rows."""
        time, meter = rows["time"], rows["meter"]
        if not len(time):
            return
        self._hours[time // HOUR - _FIRST_HOUR] = True
        same = [name for name in FIELDS if (rows[name] == rows[name][:1]).all()]
        self._waiting.append(rows | {name: rows[name][:1].copy() for name in same})
        self._rows += len(time)
        self._runs += int(np.count_nonzero(meter[1:] != meter[:-1]))
        if self._rows >= SORTED_ROWS // (16 if 64 * self._runs < self._rows else 1):
            self._write()

    def hours(self) -> np.ndarray:
        """Return the hours since 1970 that have a stamp."""
        return np.flatnonzero(self._hours) + _FIRST_HOUR

    def _write(self) -> None:
        waiting, sizes = self._waiting, [len(rows["time"]) for rows in self._waiting]
        self._waiting, self._rows, self._runs = [], 0, 0
        kinds = FIELDS | {"time": "i8", "value": "f8" if self.registers else "f4"}
        rows = {
            name: _joined([rows.pop(name) for rows in waiting], sizes, kind)
            for name, kind in kinds.items()
        }
        present = np.zeros(len(self._ids), bool)
        present[rows["meter"]] = True
        keys = self._ranks(np.flatnonzero(present))[rows["meter"]]
        if varies(rows["channel"]) or varies(rows["flags"]):
            keys = keys.astype(np.int64) << 17 | sides(rows)
        if (keys[1:] < keys[:-1]).any():
            order = keys.argsort(kind="stable")
            rows = {name: one[order] if varies(one) else one for name, one in rows.items()}
        series = Series.of(rows.pop("time"), rows.pop("value"), rows)
        path = self._folder / str(len(self._stacks))
        self._stacks.append((_Stack(path, series.heads), _Stack(f"{path}-values", series.values)))

    def _ranks(self, codes: np.ndarray) -> np.ndarray:
        """Give each of some meters its place in the order of their ids."""
        order = pc.sort_indices(pa.array([self._ids[code] for code in codes.tolist()]))
        ranks = np.zeros(len(self._ids), np.int32)
        ranks[codes[order]] = np.arange(len(codes))
        return ranks

    def groups(self) -> Iterator[tuple[list[str], Series]]:
        """Yield some meters' ids and their rows, whose `meter` is a position among those ids.

        The rows of a meter's channel are in the order in which they came.
        """
        if self._rows:
            self._write()
        counts = np.zeros(len(self._ids), np.int64)
        for heads in (stack.peek() for stack, _ in self._stacks):
            np.add.at(counts, heads["meter"], heads["size"].astype(np.int64))
        present = np.flatnonzero(counts)
        ranks = self._ranks(present)
        order = present[ranks[present].argsort()]
        edges = np.unique((counts[order].cumsum() - 1) // GROUP_ROWS, return_index=True)[1]
        pieces = defaultdict(list)
        for stacks in self._stacks:
            groups = edges.searchsorted(ranks[stacks[0].peek()["meter"]], "right") - 1
            for group, size in zip(*np.unique(groups, return_counts=True), strict=True):
                pieces[group].append((*stacks, size))
        for group, members in enumerate(
            progress.track(np.split(order, edges[1:]), "Sorting readings")
        ):
            found = ((heads.pop(size), values) for heads, values, size in pieces.pop(group))
            series = Series.joined(
                [Series(one, rest.pop(one["size"].sum())) for one, rest in found]
            )
            series.heads["meter"] = ranks[series.heads["meter"]] - edges[group]
            yield [self._ids[code] for code in members.tolist()], series


def _joined(parts: list[np.ndarray], sizes: list[int], kind: str) -> np.ndarray:
    """Put the cells of some batches in a row. One that is the same in all takes no room."""
    if all(one.shape == (1,) and one[0] == parts[0][0] for one in parts):
        return np.broadcast_to(parts[0].astype(kind), sum(sizes))
    pairs = zip(parts, sizes, strict=True)
    whole = [np.broadcast_to(one, (size, *one.shape[1:])) for one, size in pairs]
    with np.errstate(over="ignore"):
        return np.concatenate(whole, dtype=kind, casting="unsafe")


class _Stack:
    """An array in a file, last item first, so that the disk is given back as it is read."""

    def __init__(self, path: Path | str, items: np.ndarray) -> None:
        self._path, self._size = Path(path), len(items)
        self._item = np.dtype((items.dtype, items.shape[1:]))
        self._path.write_bytes(items[::-1].copy().view(np.uint8).data)

    def peek(self) -> np.ndarray:
        return np.fromfile(self._path, self._item)[::-1]

    def pop(self, size: int) -> np.ndarray:
        self._size -= int(size)
        items = np.fromfile(self._path, self._item, offset=self._size * self._item.itemsize)
        os.truncate(self._path, self._size * self._item.itemsize)
        return items[::-1]


def sides(rows: Rows | np.ndarray) -> np.ndarray:
    """Number each row's channel and direction."""
    return rows["channel"].astype(np.int32) << 1 | (rows["flags"] & EXPORT > 0)


def by_channel(rows: np.ndarray) -> list[np.ndarray]:
    """Part a meter's rows by direction and channel."""
    keys = sides(rows)
    return (
        [rows[keys == key] for key in np.flatnonzero(np.bincount(keys))] if keys.any() else [rows]
    )
