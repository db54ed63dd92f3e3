"""The figures by which a planner sizes and ranks a zone."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from geoload.readings import clock


def meter_facts(hourly: pd.DataFrame) -> pd.DataFrame:
    """Sum up each meter of a block of hourly kW."""
    kw = hourly.astype(float)
    facts = {"energy_kwh": kw.sum(), "size_kwh": kw.abs().sum(), "hours": kw.count()}
    return pd.DataFrame(facts | {"peak_kw": kw.max()})


def zone_facts(
    zone_loads: Iterable[pd.DataFrame], city_kw: pd.Series, meters: pd.DataFrame, zone: pd.Series
) -> pd.DataFrame:
    """Return a row of facts per zone.

    Parameters
    ----------
    zone_loads, city_kw
        The hourly load of each zone, some zones at a time, and of all meters.
    meters
        The `meter_facts`.
    zone
        Each meter's zone.
    """
    by_zone = meters.groupby(zone.reindex(meters.index))
    sums, loads = by_zone.sum(), pd.concat(_load_facts(kw, city_kw.idxmax()) for kw in zone_loads)
    drawn_kw = loads["peak_kw"].where(loads["peak_kw"] > 0)  # Export alone has no factors.
    city_peak_kw = city_kw.max() if city_kw.max() > 0 else np.nan
    facts = pd.DataFrame(
        {
            "peak_kw": loads["peak_kw"],
            "peak_time": loads["peak_time"],
            "energy_kwh": sums["energy_kwh"],
            "load_fact": loads["mean_kw"] / drawn_kw,
            "diversity": sums["peak_kw"] / drawn_kw,
            "kw_meter": sums["energy_kwh"] / sums["hours"],
            "peak_share": loads["at_city_peak_kw"] / city_peak_kw,
            "top_share": by_zone["size_kwh"].max() / sums["size_kwh"],
        }
    )
    places = facts[["kw_meter", "peak_share"]].rank(ascending=False, na_option="bottom")
    # Where both places tie, use per meter decides.
    order = places.sum(axis=1) + places["kw_meter"] / (len(facts) + 1)
    return facts.assign(save_rank=order.rank(method="first").astype(int))


def _load_facts(zone_kw: pd.DataFrame, city_peak: pd.Timestamp) -> pd.DataFrame:
    peak_times = clock(pd.DatetimeIndex(zone_kw.fillna(-np.inf).idxmax()))
    return pd.DataFrame(
        {
            "peak_kw": zone_kw.max(),
            "peak_time": pd.Series(peak_times.strftime("%Y-%m-%d %H:%M"), zone_kw.columns),
            "mean_kw": zone_kw.mean(),
            "at_city_peak_kw": zone_kw.loc[city_peak],
        }
    )


def connected_by_zone(connected_kw: pd.Series, zone: pd.Series) -> pd.Series:
    """Sum the connected load of each zone. A meter without a value counts as its zone's mean."""
    members = zone.dropna()
    by_zone = connected_kw.reindex(members.index).groupby(members)
    return by_zone.mean() * by_zone.size()
