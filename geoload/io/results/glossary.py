"""What each column of a result means. The words are in glossary.toml."""

import tomllib
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import NamedTuple

EVERY = "every"
SHARE = "share"


class Entry(NamedTuple):
    """A `column`, or a pattern of columns, of some `tables`."""

    tables: tuple[str, ...]
    column: str
    unit: str
    meaning: str


@cache
def glossary() -> list[Entry]:
    text = files("geoload.io.results").joinpath("glossary.toml").read_text("utf-8")
    return [
        Entry(tuple(tables.split()), column, *(("", said) if isinstance(said, str) else said))
        for tables, columns in tomllib.loads(text).items()
        for column, said in columns.items()
    ]


def has_users_columns(table: str) -> bool:
    """Say whether a table carries a user's columns, which may be called `model` or `kw` too."""
    return any(table in one.tables and EVERY in one.tables for one in glossary())


def explain(table: str, column: str) -> Entry | None:
    """Look up a column of a table or layer. A name wins over a pattern.

    >>> explain("scores", "rmse").unit, explain("types", "rmse").unit
    ('kW', '')
    >>> explain("zones", "share_2").column, explain("meters", "model")
    ('share_*', None)
    """
    scopes = [table] if has_users_columns(table) else [table, EVERY]
    entries = [one for scope in scopes for one in glossary() if scope in one.tables]
    named = (one for one in entries if one.column == column)
    matched = (one for one in entries if fnmatchcase(column, one.column))
    return next(named, None) or next(matched, None)
