"""What `--format csv` and `xlsx` add to a result. The files that later jobs read stay beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import geopandas as gpd
import pandas as pd

from geoload.core.findings import Finding
from geoload.io.results import workbook
from geoload.io.results.files import GEOPACKAGE, Content, Parts, write_file

SPREADSHEET_FORMATS = ("csv", "xlsx")
ONLY_SHAPES = ("links", "barriers", "network", "river", "industry")
"""Layers that say nothing as a table."""


@dataclass(frozen=True, eq=False)
class Spreadsheets:
    """The `tables` to write in a `format`, by name, and `notes` on those that are too long."""

    format: str
    tables: Mapping[str, pd.DataFrame]
    notes: Sequence[Finding]

    @classmethod
    def of(
        cls, files: Mapping[str, Content], layers: Mapping[str, gpd.GeoDataFrame], format: str
    ) -> Self:
        tables, too_long = {}, []
        for name, (file, content) in _by_name(files, layers).items():
            if name in ONLY_SHAPES or file.endswith(f".{format}"):
                continue
            is_layer = isinstance(content, gpd.GeoDataFrame)
            table = content if is_layer and format == "csv" else _up_to_a_sheet(content)
            if isinstance(table, pd.DataFrame):
                tables[name] = pd.DataFrame(table.select_dtypes(exclude="geometry"))
            else:
                too_long.append(f"{name} in {file}" if file == GEOPACKAGE else file)
        text = (
            f"A sheet holds {workbook.SHEET_ROWS:,} rows, so --format {format} leaves out what is "
            f"longer: {', '.join(too_long)}. The result folder has it in full."
        )
        notes = [Finding("too_long_for_a_sheet", text, files=too_long)] if too_long else []
        return cls(format, tables, notes)

    def write(self, folder: Path, title: str, findings: Sequence[str]) -> None:
        if self.format == "xlsx":
            workbook.write_workbook(self.tables, title, findings, folder / workbook.WORKBOOK)
        else:
            for name, table in self.tables.items():
                write_file(table, folder / f"{name}.csv")


def _by_name(
    files: Mapping[str, Content], layers: Mapping[str, gpd.GeoDataFrame]
) -> dict[str, tuple[str, pd.DataFrame | Parts]]:
    """Return each table and layer with its file. A table wins over the layer of its name."""
    held = {name: (GEOPACKAGE, layer) for name, layer in layers.items()}
    for file, content in files.items():
        name = Path(file).stem
        if isinstance(content, gpd.GeoDataFrame):
            held.setdefault(name, (file, content))
        elif isinstance(content, pd.DataFrame | Parts):
            held[name] = file, content
    return held


def _up_to_a_sheet(content: pd.DataFrame | Parts) -> pd.DataFrame | None:
    """Return a table whole, or None as soon as it proves longer than a sheet."""
    parts, rows = [], 0
    for part in content.make() if isinstance(content, Parts) else [content]:
        if (rows := rows + len(part)) > workbook.SHEET_ROWS:
            return None
        parts.append(part)
    return pd.concat(parts)
