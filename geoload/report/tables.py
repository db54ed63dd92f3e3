"""A table of the report, with power and energy in the units that fit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from geoload.core.quantities import prefix_for

MOST_ROWS = 200
"""Rows of a table on the page. The result's files hold the rest."""
KILO = re.compile(r"\bk(Wh?)\b")
COMPARABLE = 30
"""Columns whose sizes lie within this factor share a unit, so that they can be compared."""


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` maps each column to show to its heading and its format, such as ",.1f".

    A column whose heading says kW or kWh is shown in MW, GWh and so on where those fit better.
    """

    rows: pd.DataFrame
    columns: Mapping[str, tuple[str, str]]
    colours: Sequence[str] = ()
    """A swatch for each row, if given."""

    def in_fitting_units(self) -> Self:
        """Return the table as the page shows it.

        >>> table = Table(pd.DataFrame({"kwh": [13.9e9, 4.2e9]}), {"kwh": ("Use, kWh", ",.0f")})
        >>> shown = table.in_fitting_units()
        >>> shown.columns["kwh"][0], shown.cells()
        ('Use, TWh', [['13.9'], ['4.2']])
        """
        rows, columns = self.rows.copy(deep=False), dict(self.columns)
        units = {
            name: unit[1]
            for name, (heading, spec) in columns.items()
            if spec and (unit := KILO.search(heading))
        }
        shown = rows[list(units)].head(MOST_ROWS).astype(float).abs()
        shown = shown.where(np.isfinite(shown) & (shown > 0))
        sizes = np.maximum(shown.median(), shown.max() / 100).dropna()
        for name, size in sizes.items():
            alike = sizes[[other for other in sizes.index if units[other] == units[name]]]
            prefix, divisor = prefix_for(alike[alike <= COMPARABLE * size].max())
            if divisor > 1:
                rows[name] = rows[name].astype(float) / divisor
                heading = KILO.sub(rf"{prefix}\1", columns[name][0])
                columns[name] = heading, f",.{_decimals(shown[name] / divisor)}f"
        return replace(self, rows=rows, columns=columns)

    def cells(self) -> list[list[str]]:
        shown = self.rows[list(self.columns)].head(MOST_ROWS)
        formats = [spec for _, spec in self.columns.values()]
        return [
            ["" if pd.isna(v) else format(v, spec) for v, spec in zip(row, formats, strict=True)]
            for row in shown.itertuples(index=False)
        ]


def _decimals(sizes: pd.Series) -> int:
    """Give the largest three digits, or four where the smallest has too few."""
    largest, smallest = np.floor(np.log10([sizes.max(), sizes.min()]))
    return int(np.clip(1 - smallest, 2 - largest, 3 - largest).clip(0))
