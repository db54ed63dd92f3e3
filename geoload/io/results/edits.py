"""Tell the files that geoload wrote from those that a user has worked on since."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

SUMMARY = "summary.json"

WRITTEN_AT = "1970-01-01T00:00:00.000Z"
"""The date that geoload gives every layer. A GIS puts in the day's when it changes one."""

COPYING_SECONDS = 5

STYLES = "layer_styles"
# A GIS changes the other tables when it only opens a GeoPackage, indexes it or stores a style.
DATA_TABLES = f"""
    SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name != '{STYLES}'
    AND (name IN (SELECT table_name FROM gpkg_contents)
         OR NOT (name GLOB 'gpkg_*' OR name GLOB 'rtree_*' OR name GLOB 'sqlite_*'))
    ORDER BY name
"""


def checksums(folder: Path, summary: Mapping[str, Any]) -> dict[str, str]:
    """Return a SHA-256 for each of the summary's files that is there."""
    rest = json.dumps({key: value for key, value in summary.items() if key != "checksums"})
    found = {name: _checksum(folder / name) for name in _written(folder, summary)}
    return found | {SUMMARY: hashlib.sha256(rest.encode()).hexdigest()}


def edited(folder: Path, summary: Mapping[str, Any]) -> list[str]:
    """Name the result's files that have changed. Without checksums, their dates must tell."""
    if then := summary.get("checksums"):
        return [name for name, now in checksums(folder, summary).items() if now != then.get(name)]
    return [
        name
        for name in _written(folder, summary)
        if (
            _has_newer_layer(folder / name)
            if name.endswith(".gpkg")
            else _seconds_after_summary(folder / name) > COPYING_SECONDS
        )
    ]


def is_in_doubt(folder: Path, summary: Mapping[str, Any]) -> bool:
    """Say whether a result without checksums has been copied, so that its dates prove nothing."""
    return "checksums" not in summary and any(
        _seconds_after_summary(folder / name) > 0
        for name in _written(folder, summary)
        if not name.endswith(".gpkg")
    )


def copy_styles(old: Path, new: Path) -> None:
    """Give a new GeoPackage the styles that QGIS has stored in the one that it replaces."""
    with closing(sqlite3.connect(old)) as source:
        try:
            ((made,),) = source.execute("SELECT sql FROM sqlite_master WHERE name = ?", [STYLES])
        except (ValueError, sqlite3.DatabaseError):
            return
        try:
            with closing(sqlite3.connect(new)) as target, target:
                target.execute(made)
                for table, which in ((STYLES, "1"), ("gpkg_contents", f"table_name = '{STYLES}'")):
                    for row in source.execute(f"SELECT * FROM {table} WHERE {which}"):
                        places = ", ".join("?" * len(row))
                        target.execute(f"INSERT INTO {table} VALUES ({places})", row)
        except sqlite3.OperationalError as error:  # How SQLite reports a full disk.
            raise OSError(str(error)) from error


def _written(folder: Path, summary: Mapping[str, Any]) -> list[str]:
    return [name for name in summary["files"] if name != SUMMARY and (folder / name).exists()]


def _seconds_after_summary(path: Path) -> float:
    """The summary is the last file that a run writes."""
    return path.stat().st_mtime - path.with_name(SUMMARY).stat().st_mtime


def _checksum(path: Path) -> str:
    if path.suffix == ".gpkg":
        with suppress(sqlite3.DatabaseError):
            return _rows_checksum(path)
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _rows_checksum(path: Path) -> str:
    """Read through SQLite, which also sees the edits that still wait in a -wal file."""
    digest = hashlib.sha256()
    with closing(sqlite3.connect(path)) as database:
        database.text_factory = bytes
        for (table,) in database.execute(DATA_TABLES).fetchall():
            rows = database.execute('SELECT * FROM "{}"'.format(table.decode().replace('"', '""')))
            digest.update(ascii([table, rows.description]).encode())
            while batch := rows.fetchmany(1000):
                digest.update(ascii(batch).encode())
    return digest.hexdigest()


def _has_newer_layer(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            dates = dict(database.execute("SELECT table_name, last_change FROM gpkg_contents"))
            return any(dates.get(table) != WRITTEN_AT for (table,) in database.execute(DATA_TABLES))
    except sqlite3.DatabaseError:
        return True
