"""A column of numbers in a table that people have typed."""

import pandas as pd

from geoload.core.errors import InputError, some
from geoload.io.formats.tables import arrow
from geoload.io.parse import names
from geoload.io.parse.cells import NumberReader


def number_column(table: pd.DataFrame, name: str, place: str, option: str) -> pd.Series:
    """Return the column that `option` names, null where it is blank."""
    columns = [str(column) for column in table.columns if column != "geometry"]
    if not (column := names.named(columns, name)):
        raise names.no_column(place, f'column "{name}"', columns, option)
    values, unreadable = NumberReader(place).read(arrow(table[column]))
    if unreadable.any():
        raise InputError(
            f'{place}: column "{column}" holds {some(table[column][unreadable].unique())}. '
            f"Give numbers, or name another column with {option}."
        )
    return pd.Series(values, table.index, dtype=float)
