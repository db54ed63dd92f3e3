"""Checks on what `partition` is given."""

from collections.abc import Callable
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.errors import InputError, some
from geoload.core.readings import Readings
from geoload.prepare import Account
from geoload.spatial.limits import Limits
from geoload.spatial.rules import RULES, Rule

MAX_TYPES = 100

Peaks: TypeAlias = Callable[[pd.Series], pd.Series]
"""From the group of each meter to the coincident peak of each group, in kW."""


def checked_rule(
    name: str,
    min_meters: int,
    n_zones: int | None,
    max_meters: int | None = None,
    max_peak_kw: float | None = None,
) -> Rule:
    """Return the rule, unless its options contradict each other."""
    if name not in RULES:
        raise InputError(f'--zone-rule is "{name}". Choose from {some(RULES)}.')
    numbers = {"--min-meters": min_meters, "--n-zones": n_zones, "--max-meters": max_meters}
    for option, value in numbers.items():
        if value is not None and (value < 1 or value % 1):
            raise InputError(f"{option} is {value}. Give a whole number of 1 or more.")
    if max_peak_kw is not None and not max_peak_kw > 0:
        raise InputError(f"--max-peak-kw is {max_peak_kw}. Give a number above 0.")
    if max_meters is not None and max_meters < min_meters:
        raise InputError(
            f"--max-meters is {max_meters}, below --min-meters {min_meters}. Change one of them."
        )
    if name == "max-p" and n_zones is not None:
        raise InputError(
            "--zone-rule max-p finds the number of zones itself. Leave --n-zones out, and set "
            "their size with --min-meters."
        )
    limits = Limits(max_meters or np.inf, max_peak_kw or np.inf)
    return Rule(name, min_meters, n_zones, limits=limits)


def peaks_of(readings: Readings | None, ids: pd.Index) -> Peaks:
    """Return what measures the highest hourly load of groups of these meters."""
    if readings is None:
        raise InputError("max_peak_kw needs the meters' load. Pass readings to find_zones.")
    by_meter(readings.meter_ids.to_series(), ids, "readings")  # Refuses strangers.
    account = Account.of(readings)

    def peaks_kw(groups: pd.Series) -> pd.Series:
        loads = account.loads(groups.set_axis(groups.index.astype("str")))
        return pd.concat(kw.resample("h").mean().max() for kw in loads)

    return peaks_kw


def meter_column(meters: gpd.GeoDataFrame, name: str, flag: str) -> pd.Series:
    """Return the column that an option names, in any letter case."""
    table = meters.drop(columns=meters.geometry.name)
    columns = {str(column).casefold(): column for column in table.columns}
    if name.casefold() not in columns:
        remedy = f"Set {flag} to one of {some(table.columns, 12)}" if columns else "Add it to them"
        raise InputError(f'The meters have no column "{name}". {remedy}.')
    return table[name if name in table else columns[name.casefold()]]


def group_names(within: pd.Series | None, ids: pd.Index) -> pd.Series:
    """Return each meter's feeder or district as text, or null. Without any, all share one."""
    if within is None:
        return pd.Series("", ids)
    names = by_meter(within, ids, "values for --within").convert_dtypes().astype("str").str.strip()
    if not (given := names.notna() & (names != "")).any():
        raise InputError("The column for --within is empty. Name one with feeders or districts.")
    return names.where(given)


def by_meter(values: pd.Series, ids: pd.Index, name: str) -> pd.Series:
    """Put `values` on the meters' index. Ids match as text, and integers stay integers."""
    if not isinstance(values, pd.Series):
        raise InputError(f"The {name} must be a Series indexed by meter id.")
    given, wanted = values.index.astype("str"), ids.astype("str")
    if given.has_duplicates:
        twice = some(given[given.duplicated()])
        raise InputError(f"The {name} list {twice} more than once. Give each meter one value.")
    rows = given.get_indexer(wanted)
    if len(given) and (rows < 0).all():
        raise InputError(
            f"No id of the {name} ({some(given)}) is among the meters ({some(wanted)}). "
            "Index both by meter id, and check for lost leading zeros."
        )
    if (rows < 0).any():
        values = values.convert_dtypes()
    return pd.Series(values.array.take(rows, allow_fill=True), index=ids)


def commercial_marks(marks: pd.Series | None, ids: pd.Index) -> np.ndarray:
    if marks is None:
        return np.zeros(len(ids), dtype=bool)
    marks = by_meter(marks, ids, "commercial marks").astype(object)
    if len(odd := marks[marks.notna() & ~marks.isin([True, False])]):
        raise InputError(f"The commercial marks hold {some(odd.unique())}. Use True and False.")
    return marks.isin([True]).to_numpy()


def type_codes(types: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, labels = pd.factorize(types, sort=True)
    if len(labels) > MAX_TYPES:
        raise InputError(
            f"There are {len(labels):,} different types; the limit is {MAX_TYPES}. "
            "Pass each meter's cluster, not a measurement."
        )
    return codes, pd.Index(labels.tolist())
