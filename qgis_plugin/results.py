"""Read what the styles and the panel need from a result folder."""

from __future__ import annotations

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Optional

from qgis.core import QgsMapLayer, QgsProviderRegistry

# A layer's custom properties.
FOLDER = "geoload/folder"  # The result that it came from.
LATER = "geoload/later"  # A later result with a forecast for the same zones.
ZONING = "geoload/zoning"  # The mark of the zones that it shows.

CURVES = "curves.sqlite"
TOP = 254
WEEK_HOURS = 168

Curve = list[Optional[float]]  # noqa: UP045  QGIS on macOS may have Python 3.9.


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> Result:
        return cls(folder, json.loads((folder / "summary.json").read_bytes()))

    @property
    def types(self) -> dict[int, tuple[str, str]]:
        """The colour and the words of each type."""
        return {
            row["type"]: (row["colour"], f"Type {row['type']}: {row['description']}")
            for row in self.summary.get("types", ())
        }

    @property
    def forecast_start(self) -> datetime | None:
        """On the wall clock of the readings."""
        start = self.summary.get("forecast_start")
        return datetime.fromisoformat(start).replace(tzinfo=None) if start else None

    @property
    def forecast_hours(self) -> float:
        return self.summary.get("forecast_hours", WEEK_HOURS)

    def curves(self, kind: str, key: str) -> dict[str, Curve]:
        """Return the curves in kW of a "meter" or a "zone", by name."""
        (path := self.folder / CURVES).stat()  # SQLite would create a file that is absent.
        query = "SELECT name, low_kw, high_kw, levels FROM curves WHERE kind = ? AND key = ?"
        with closing(sqlite3.connect(path)) as database:
            return {
                name: [low + (high - low) * at / TOP if at <= TOP else None for at in levels]
                for name, low, high, levels in database.execute(query, (kind, key))
            }


def file_of(layer: QgsMapLayer) -> Path | None:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts["path"]) if parts.get("path") else None


def table_of(layer: QgsMapLayer) -> str:
    """Return the name that a layer has in its file. A file that is named alone gives its first."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if parts.get("layerName"):
        return parts["layerName"]
    inside = QgsProviderRegistry.instance().querySublayers(layer.source())
    return inside[0].name() if inside else ""


def folders_of(layer: QgsMapLayer) -> list[Path]:
    """Return the result folders that may tell about a layer, the most telling first."""
    named = [Path(name) for key in (LATER, FOLDER) if (name := layer.customProperty(key))]
    file = file_of(layer)
    return [*named, file.parent] if file and file.with_name(CURVES).exists() else named
