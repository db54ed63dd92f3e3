"""The types of two results: their mean weeks, and which is which."""

import os

import numpy as np
import pandas as pd

from geoload.cluster import Types
from geoload.core.errors import InputError
from geoload.core.readings import WEEK_HOURS
from geoload.io.results.files import read_table
from geoload.io.results.folder import read_summary
from geoload.jobs.base_result import Result
from geoload.jobs.options import ZonesInput


def scaled_alike(before: ZonesInput, after: ZonesInput) -> bool:
    """Tell whether two results with weeks scaled them the same way before they found types."""
    return _scaling(before) == _scaling(after)


def _scaling(source: ZonesInput) -> str | None:
    if isinstance(source, str | os.PathLike):
        # A result that does not say is from before there was a choice.
        return read_summary(source)["zone_recipe"].get("scaling", "range")
    types = source.part(Types) if isinstance(source, Result) else None
    return types.scaling if types else None


def type_weeks(source: ZonesInput) -> pd.DataFrame | None:
    """Return a row per type and a column per hour. Bare zones and bills have no such weeks."""
    if isinstance(source, Result) and (types := source.part(Types)):
        return pd.DataFrame(types.means, types.table.index)
    if not isinstance(source, str | os.PathLike) or "zone_recipe" not in read_summary(source):
        return None
    try:
        table = read_table(source, "type_weeks.csv").astype({"type": int, "value": float})
        weeks = table.pivot_table(index="type", columns="hour_of_week", values="value")
        return weeks[list(range(WEEK_HOURS))]
    except (ValueError, KeyError) as error:
        raise InputError(
            f"{os.fspath(source)} has no type_weeks.csv as geoload writes it, so its types cannot "
            "be matched. Draw its zones again with `geoload zones`."
        ) from error


def with_unpaired(pairs: pd.DataFrame, old: pd.Series, new: pd.Series) -> pd.DataFrame:
    """Add a row for each of the `old` and the `new` types that has no partner."""
    gone = pd.DataFrame({"before": np.setdiff1d(old.dropna(), pairs["before"])})
    added = pd.DataFrame({"after": np.setdiff1d(new.dropna(), pairs["after"])})
    table = pd.concat([pairs, gone, added], ignore_index=True)
    table = table.astype({"before": "Int64", "after": "Int64"})
    return table.rename(columns={"before": "old_type", "after": "new_type"})
