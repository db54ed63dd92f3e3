"""Mean weeks in kW of meters that share a zone, a type and a band of monthly consumption."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from geoload.prepare.mean_week import mean_week

MONTH_HOURS = 365.25 * 24 / 12
MOST_IN_TOP_BAND = 0.75
FAR_ABOVE = 3
KEYS = ["zone", "type", "band"]
HOURS = [
    f"{day} {hour:02}"
    for day in ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    for hour in range(24)
]


def band_names(limits_kwh: Sequence[float]) -> list[str]:
    """Name the bands. A limit belongs to the band above it.

    >>> band_names([130, 500])
    ['under 130 kWh', '130 to 500 kWh', '500 kWh or more']
    """
    between = (f"{low:,g} to {high:,g} kWh" for low, high in pairwise(limits_kwh))
    return [f"under {limits_kwh[0]:,g} kWh", *between, f"{limits_kwh[-1]:,g} kWh or more"]


def stratum_sums(
    hourly: pd.DataFrame, meters: pd.DataFrame, limits_kwh: Sequence[float]
) -> pd.DataFrame:
    """Add up the mean weeks of a block by stratum. `meters` has their `zone` and `type`."""
    weeks = mean_week(hourly).astype(float)
    mean_kw = (kw := hourly.to_numpy()).mean(axis=0, dtype=float)
    gappy = np.isnan(mean_kw)
    mean_kw[gappy] = pd.DataFrame(kw[:, gappy], dtype=float).mean()
    band = np.searchsorted(limits_kwh, mean_kw * MONTH_HOURS, side="right")
    keys = meters.reindex(weeks.index).assign(meters=1, band=band)
    table = pd.concat([weeks.set_axis(HOURS, axis=1), keys[[*KEYS, "meters"]]], axis=1)
    return table.groupby(KEYS, dropna=False).sum()


def strata(sums: pd.DataFrame, limits_kwh: Sequence[float]) -> pd.DataFrame:
    """Turn sums into mean weeks: first over the whole area, where `zone` is null, then by zone."""
    tables = [sums.groupby(keys).sum().reset_index() for keys in (KEYS[1:], KEYS)]
    table = pd.concat(tables, ignore_index=True).astype({"zone": "Int64"})
    labels = table[[*KEYS, "meters"]].assign(band=np.take(band_names(limits_kwh), table["band"]))
    kw = table[HOURS].to_numpy(float) / table[["meters"]].to_numpy(float)
    return labels.join(pd.DataFrame(kw, columns=HOURS))


def outgrows(strata: pd.DataFrame, limits_kwh: Sequence[float]) -> bool:
    """Say whether most meters lie in the top band, and on average far above its limit."""
    area = strata[strata["zone"].isna()]
    top = area[area["band"] == band_names(limits_kwh)[-1]]
    if top["meters"].sum() <= MOST_IN_TOP_BAND * area["meters"].sum():
        return False
    mean_kw = np.average(top[HOURS].mean(axis=1), weights=top["meters"])
    return bool(mean_kw * MONTH_HOURS > FAR_ABOVE * limits_kwh[-1])
