"""The names of a user's districts, in sentences and beside every `zone`."""

from collections.abc import Mapping
from typing import TypeVar

import pandas as pd

Table = TypeVar("Table", bound=pd.DataFrame)


def names_of(zones: pd.DataFrame) -> Mapping[int, str]:
    """Return each district's name by its `zone`. Zones that geoload drew have none.

    >>> names_of(pd.DataFrame({"zone": [1, 2], "name": ["007", "Mill Lane"]}))
    {1: '007', 2: 'Mill Lane'}
    """
    if "name" not in zones:
        return {}
    return dict(zip(zones["zone"].tolist(), zones["name"].tolist(), strict=True))


def noun_of(zones: pd.DataFrame) -> str:
    """Return the word for these zones in a sentence."""
    return "district" if "name" in zones else "zone"


def label(zone: int, names: Mapping[int, str]) -> str:
    """Name a zone in a sentence or a legend, where a bare number or letter would not read as one.

    >>> label(4, {}), label(4, {4: "Mill Lane"}), label(4, {4: "007"})
    ('Zone 4', 'Mill Lane', 'District 007')
    """
    name = names.get(zone, f"Zone {zone}")
    return f"District {name}" if len(name) == 1 or not any(map(str.isalpha, name)) else name


def named(table: Table, names: Mapping[int, str]) -> Table:
    """Put `name` after `zone`, in a table or layer that has `zone` and no `name` yet.

    >>> named(pd.DataFrame({"zone": [2, None], "kw": [5, 7]}), {2: "Mill Lane"})
       zone       name  kw
    0   2.0  Mill Lane   5
    1   NaN        NaN   7
    """
    columns = list(table.columns)
    if not names or "zone" not in columns or "name" in columns:
        return table
    table = table.copy()
    table.insert(columns.index("zone") + 1, "name", table["zone"].map(names).astype("str"))
    return table
