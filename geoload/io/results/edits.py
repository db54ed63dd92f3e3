"""Tell the files that geoload wrote from those that a user has worked on since."""

import hashlib
import json
import marshal
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from geoload.core.threads import in_threads

SUMMARY = "summary.json"

WRITTEN_AT = "1970-01-01T00:00:00.000Z"
"""The date that geoload gives every layer. A GIS puts in the day's when it changes one."""

COPYING_SECONDS = 5

LAYER = "|layername="
COPIES = {".shp": ".shp", ".dbf": ".shp", ".geojson": ".geojson", ".parquet": ".parquet"}
"""The endings of a layer's copies, each with that of the file which a user opens."""

STYLES = "layer_styles"
# A GIS changes the other tables when it only opens a GeoPackage, indexes it or stores a style.
DATA_TABLES = f"""
    SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name != '{STYLES}'
    AND (name IN (SELECT table_name FROM gpkg_contents)
         OR NOT (name GLOB 'gpkg_*' OR name GLOB 'rtree_*' OR name GLOB 'sqlite_*'))
    ORDER BY name
"""


def checksums(folder: Path, summary: Mapping[str, Any]) -> dict[str, str]:
    """Return a SHA-256 for each of the summary's files that is there, and for each layer."""
    rest = {key: value for key, value in summary.items() if key != "checksums"}

    def of_file(name: str) -> dict[str, str]:
        tables = _table_checksums(folder / name) if name.endswith(".gpkg") else {}
        layers = {f"{name}{LAYER}{table}": digest for table, digest in tables.items()}
        return {name: _digest(tables) if tables else _checksum(folder / name)} | layers

    found = in_threads(of_file, _written(folder, summary))
    return {name: one for some in found for name, one in some.items()} | {SUMMARY: _digest(rest)}


def edited(folder: Path, summary: Mapping[str, Any]) -> list[str]:
    """Name the result's files that have changed. Without checksums, their dates must tell."""
    if then := summary.get("checksums"):
        now = checksums(folder, summary)
        return [name for name in now if LAYER not in name and now[name] != then.get(name)]
    return [
        name
        for name in _written(folder, summary)
        if (
            _newer_tables(folder / name)
            if name.endswith(".gpkg")
            else _seconds_after_summary(folder / name) > COPYING_SECONDS
        )
    ]


def edited_layers(
    folder: Path, summary: Mapping[str, Any], file: str, layers: Collection[str]
) -> dict[str, str]:
    """Find which `layers` of a GeoPackage have changed, there or in a copy of another format.

    Each comes with the source that has its changes.
    """
    then, sources = summary.get("checksums", {}), {one: f"{file}{LAYER}{one}" for one in layers}
    if any(source in then for source in sources.values()):
        now = _table_checksums(folder / file, layers)
        changed = [one for one in layers if now.get(one) != then.get(sources[one])]
    else:
        changed = _newer_tables(folder / file)
    copies = {
        path.stem: path.with_suffix(COPIES[path.suffix]).name
        for path in map(Path, _written(folder, summary))
        if then and path.stem in layers and path.suffix in COPIES
        if _checksum(folder / path) != then.get(path.name)
    }
    return copies | {one: sources[one] for one in layers if one in changed}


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
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(values: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def _table_checksums(path: Path, only: Collection[str] | None = None) -> dict[str, str]:
    """Read through SQLite, which also sees the edits that still wait in a -wal file."""
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as database:
        tables = [name for (name,) in database.execute(DATA_TABLES) if not only or name in only]
        database.text_factory = bytes
        return {table: _rows_checksum(database, table) for table in tables}
    return {}


def _rows_checksum(database: sqlite3.Connection, table: str) -> str:
    rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
    digest = hashlib.sha256(ascii(rows.description).encode())
    while batch := rows.fetchmany(1000):
        # Version 2 writes equal values alike, wherever they lie in memory.
        digest.update(marshal.dumps(batch, 2))
    return digest.hexdigest()


def _newer_tables(path: Path) -> list[str]:
    """Name the tables that a GIS has dated. A file that cannot be read counts as one."""
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as database:
        dates = dict(database.execute("SELECT table_name, last_change FROM gpkg_contents"))
        return [name for (name,) in database.execute(DATA_TABLES) if dates.get(name) != WRITTEN_AT]
    return [path.name]
