"""Weekly curves in SQLite, where the QGIS plugin looks them up by meter or zone."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import compress, repeat
from pathlib import Path

import numpy as np
import pandas as pd

from geoload.core.threads import in_threads

TOP, UNKNOWN = 254, 255
SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE curves (kind TEXT, key TEXT, name TEXT, low_kw REAL, high_kw REAL, levels BLOB)
"""


@dataclass(frozen=True, eq=False)
class Curves:
    """`blocks` of a kind, a name, and kW with a row per meter or zone and a column per hour."""

    blocks: Iterable[tuple[str, str, pd.DataFrame]]


def write_curves(curves: Curves, path: Path) -> None:
    """Write a byte per hour, from 0 at a curve's lowest to `TOP` at its highest: enough to draw."""
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(SCHEMA)
            for rows in in_threads(_rows, curves.blocks):
                database.executemany("INSERT INTO curves VALUES (?, ?, ?, ?, ?, ?)", rows)
            database.execute("CREATE INDEX by_key ON curves (key)")
    except sqlite3.OperationalError as error:  # How SQLite reports a full disk.
        raise OSError(str(error)) from error


def _rows(curves: tuple[str, str, pd.DataFrame]) -> Iterator[tuple]:
    kind, name, block = curves
    kw = block.to_numpy()
    low, high = (ends.reduce(kw, axis=1).astype(float) for ends in (np.fmin, np.fmax))
    shares = kw - low[:, None]
    shares /= np.where(high > low, high - low, 1)[:, None]
    levels = np.fmin(np.rint(TOP * shares), UNKNOWN).astype(np.uint8, order="C")
    keys = block.index.astype("str").tolist()
    rows = zip(repeat(kind), keys, repeat(name), low.tolist(), high.tolist(), map(bytes, levels))
    return compress(rows, ~np.isnan(low))
