"""Where blocks of meters wait: in memory while they are few, in private files beyond."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from geoload.core.errors import InputError
from geoload.core.ids import is_among, joined
from geoload.core.scratch import folder_of

BLOCK_VALUES = 2**23
"""Values in a block. A step needs several arrays of this size at once."""

BLOCK_METERS = 8192
"""Meters in a block at most, since a forecast is as large however short the history."""

MEMORY_BYTES = 2**27
"""Bytes that one set of blocks keeps in memory before all of it goes to disk."""


@dataclass(frozen=True, eq=False)
class Block:
    """Some meters, and a way to see their table: a row per interval and a column per meter.

    A `view` may map a file. It serves to cut a part out cheaply, and must not be held on to.
    """

    meter_ids: pd.Index
    view: Callable[[], pd.DataFrame]

    def load(self) -> pd.DataFrame:
        return self.view().copy()

    def lend(self) -> pd.DataFrame:
        """Return what `load` does, laid out alike, for a function that does not hold on to it."""
        table = self.view()
        return table if table.to_numpy().flags.f_contiguous else table.copy()

    def __reduce__(self) -> tuple:
        """Take the values into a copy or a pickle, which may outlive the file."""
        return Block, (self.meter_ids, partial(self.load().copy, deep=False))

    def only(self, kept: np.ndarray) -> "Block":
        """Keep the meters that are marked."""
        if kept.all():
            return self
        return Block(self.meter_ids[kept], partial(_cut, self.view, slice(None), kept))

    def within(self, rows: slice) -> "Block":
        """Keep a run of rows."""
        return Block(self.meter_ids, partial(_cut, self.view, rows, slice(None)))

    def blanked(self, meters: np.ndarray) -> "Block":
        """Give the meters that are marked no values."""
        return Block(self.meter_ids, partial(_blanked, self.view, meters)) if meters.any() else self

    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Block":
        """Pass the values through a pure function whenever they are read."""
        return Block(self.meter_ids, partial(_changed, self.view, change))

    def at(self, times: pd.Index) -> "Block":
        """Label the rows with `times`, repeating each where those are finer."""
        return Block(self.meter_ids, partial(_at, self.view, times))


def meters_per_block(intervals: int) -> int:
    """Return how many meters with this many intervals make one block."""
    return min(max(1, BLOCK_VALUES // max(intervals, 1)), BLOCK_METERS)


def read_only(kw: np.ndarray, kind: type | None = None) -> np.ndarray:
    """Hand a kernel its rows without a copy, and always alike, so that it is compiled once."""
    rows = np.ascontiguousarray(kw, kind).view()
    rows.flags.writeable = False
    return rows


def select(blocks: Sequence[Block], wanted: pd.Index) -> tuple[Block, ...]:
    """Keep the `wanted` meters, and the blocks that have any."""
    ids = [block.meter_ids for block in blocks]
    marks = np.split(is_among(joined(ids), wanted), np.cumsum([*map(len, ids)], dtype=int))
    return tuple(block.only(kept) for block, kept in zip(blocks, marks, strict=False) if kept.any())


class BlockStore:
    """Keeps tables as blocks. Its files go when the last of its blocks is dropped."""

    def __init__(self) -> None:
        self._bytes, self._lock = 0, threading.Lock()
        self._in_memory: list[_Kept] = []
        self._folder: _Folder | None = None

    def keep(self, table: pd.DataFrame) -> Block:
        """Several threads may do so at once."""
        with self._lock:
            self._bytes += table.size * 4
            self._in_memory.append(kept := _Kept(table, f"{self._bytes}.f32"))
            if self._bytes <= MEMORY_BYTES:
                return Block(table.columns, kept.view)
            self._folder = self._folder or _Folder()
            moving, self._in_memory = self._in_memory, []
        for one in moving:
            one.move_to(self._folder)
        return Block(table.columns, kept.view)

    def keep_all(self, tables: Iterable[pd.DataFrame]) -> tuple[Block, ...]:
        return tuple(self.keep(table) for table in tables if table.shape[1])


class _Folder:
    """A temporary folder for as long as anything holds this."""

    def __init__(self) -> None:
        self.path = folder_of(self)


class _Kept:
    """A table that starts in memory, and may move to a file of this `name`."""

    def __init__(self, table: pd.DataFrame, name: str) -> None:
        self._name, self._times, self._meter_ids = name, table.index, table.columns
        self._place: pd.DataFrame | _Folder = table

    def move_to(self, folder: _Folder) -> None:
        write_block(self.view(), folder.path / self._name)
        self._place = folder

    def view(self) -> pd.DataFrame:
        if isinstance(self._place, _Folder):
            return view_block(self._place.path / self._name, self._times, self._meter_ids)
        return self._place.copy(deep=False)


def write_block(table: pd.DataFrame, path: Path) -> None:
    """Write bare float32 values meter after meter, so that a few can be read without the rest."""
    path.write_bytes(table.to_numpy("<f4").ravel(order="F").data)


def view_block(path: Path, times: pd.Index, meter_ids: pd.Index) -> pd.DataFrame:
    """Map what `write_block` wrote."""
    try:
        kw = np.memmap(path, "<f4", "r", shape=(len(meter_ids), len(times)))
    except (FileNotFoundError, PermissionError, ValueError) as error:
        raise InputError(
            f"The readings in {path.parent} were removed during the run, or a Dask worker cannot "
            "reach them. Run again. For a cluster, point TMPDIR and GEOLOAD_CACHE at folders that "
            "all workers see under the same path, and run them as your user."
        ) from error
    return pd.DataFrame(np.asarray(kw).T, index=times, columns=meter_ids, copy=False)


def _cut(view: Callable[[], pd.DataFrame], rows: slice, meters: slice | np.ndarray) -> pd.DataFrame:
    return view().iloc[rows, meters]


def _blanked(view: Callable[[], pd.DataFrame], meters: np.ndarray) -> pd.DataFrame:
    table = view()
    return pd.DataFrame(np.where(meters, np.nan, table), table.index, table.columns, copy=False)


def _changed(
    view: Callable[[], pd.DataFrame], change: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    return change(view())


def _at(view: Callable[[], pd.DataFrame], times: pd.Index) -> pd.DataFrame:
    table = view()
    if len(times) > len(table):
        table = table.take(np.arange(len(table)).repeat(len(times) // len(table)))
    return table.set_axis(times)
