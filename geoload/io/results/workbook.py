"""The tables of a result as one Excel workbook, with their units and what each column means."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from geoload.core import progress
from geoload.io.results.glossary import SHARE, Entry, explain

WORKBOOK = "tables.xlsx"
SHEET_ROWS = 2**20 - 1
"""What a sheet holds below its headings."""
USERS_OWN = Entry((), "", "", "A column of your own layer, as you gave it")
BLOCK_ROWS = 50_000
WIDEST = 90


def write_workbook(
    tables: Mapping[str, pd.DataFrame], title: str, findings: Sequence[str], path: Path
) -> None:
    """Write a sheet of the findings, one for each table, and one that explains their columns."""
    entries = {
        name: {column: explain(name, str(column)) or USERS_OWN for column in table}
        for name, table in tables.items()
    }
    explained = pd.DataFrame(
        [
            (name, _heading(column, entry.unit), entry.unit, entry.meaning)
            for name, columns in entries.items()
            for column, entry in columns.items()
        ],
        columns=["Sheet", "Column", "Unit", "Meaning"],
    )
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            # It would note when it was written, so that equal results would differ.
            book.set_properties({"title": title, "created": datetime(1980, 1, 1)})
            _write_findings(book, title, findings)
            for name, table in progress.track(tables.items(), "Writing the workbook"):
                _write_sheet(book, name, table, [entry.unit for entry in entries[name].values()])
            _write_sheet(book, "Columns", explained, [""] * 4)
    except FileCreateError as error:  # How XlsxWriter reports a full disk.
        raise OSError(str(error)) from error


def _heading(column: object, unit: str) -> str:
    return f"{column} ({unit})" if unit and f"({unit})" not in str(column) else str(column)


def _write_findings(book: Workbook, title: str, findings: Sequence[str]) -> None:
    sheet = book.add_worksheet("Findings")
    sheet.set_column(0, 0, 130, book.add_format({"text_wrap": True, "valign": "top"}))
    sheet.write_string(0, 0, title, book.add_format({"bold": True, "font_size": 14}))
    for row, text in enumerate([*findings, "The sheet Columns says what each column means."], 2):
        sheet.write_string(row, 0, text)


def _write_sheet(book: Workbook, name: str, table: pd.DataFrame, units: Sequence[str]) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True, "bottom": 1})
    # By itself it would make formulas and links of text, and "{=A1}" whatever its options say.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    headings = [_heading(column, unit) for column, unit in zip(table, units, strict=True)]
    for at, (_, cells) in enumerate(table.items()):
        look = book.add_format({"num_format": _number_format(cells, units[at])})
        sheet.set_column(at, at, min(max(len(headings[at]) + 4, _width(cells)), WIDEST), look)
    sheet.write_row(0, 0, headings, bold)
    for row, cells in enumerate(_rows(table), 1):
        sheet.write_row(row, 0, cells)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), len(headings) - 1)


def _number_format(cells: pd.Series, unit: str) -> str:
    if cells.dtype.kind == "M":
        return "yyyy-mm-dd hh:mm"
    if cells.dtype.kind != "f" or ((cells.dropna() % 1 == 0).all() and not unit):
        return "General"
    if unit == SHARE:
        return "0.0%"
    return "#,##0" if cells.abs().median() >= 1000 else "#,##0.000"


def _width(cells: pd.Series) -> int:
    if cells.dtype.kind in "fiub":
        return 16 if cells.astype(float).abs().max() >= 1e6 else 12
    return max((len(str(cell)) for cell in cells.head(1000)), default=0) + 2


def _rows(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    for at in range(0, len(table), BLOCK_ROWS):
        block = table.iloc[at : at + BLOCK_ROWS]
        yield from zip(*(_cell_values(cells) for _, cells in block.items()), strict=True)


def _cell_values(cells: pd.Series) -> list[Any]:
    """Return numbers, truth values, times on the wall clock and text, with None for no value."""
    known = cells.notna().to_numpy()
    if cells.dtype.kind == "M":
        cells = cells.dt.tz_localize(None)
    elif cells.dtype.kind == "f":
        known = known & np.isfinite(cells.to_numpy(float, na_value=np.nan))
    elif cells.dtype.kind not in "iub" and not pd.api.types.is_numeric_dtype(cells.infer_objects()):
        cells = cells.astype("str")
    return cells.astype(object).where(known, None).tolist()
