"""Weekly curves in SQLite, where the QGIS plugin looks them up by meter or zone."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd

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
            for kind, name, block in curves.blocks:
                known = block.dropna(how="all")
                keys = known.index.astype("str")
                rows = zip(repeat(kind), keys, repeat(name), *_levels(known.to_numpy(float)))
                database.executemany("INSERT INTO curves VALUES (?, ?, ?, ?, ?, ?)", rows)
            database.execute("CREATE INDEX by_key ON curves (key)")
    except sqlite3.OperationalError as error:  # How SQLite reports a full disk.
        raise OSError(str(error)) from error


def _levels(kw: np.ndarray) -> tuple[list[float], list[float], list[bytes]]:
    low, high = np.nanmin(kw, axis=1), np.nanmax(kw, axis=1)
    shares = (kw - low[:, None]) / np.where(high > low, high - low, 1)[:, None]
    levels = np.nan_to_num(np.rint(TOP * shares), nan=UNKNOWN).astype(np.uint8)
    return low.tolist(), high.tolist(), [row.tobytes() for row in levels]
