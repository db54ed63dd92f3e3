"""The figures by which a planner sizes and ranks a zone."""

import numpy as np
import pandas as pd

from geoload.core.readings import clock

STEADY = 0.95


def meter_facts(hourly: pd.DataFrame, area_peak: pd.Timestamp) -> pd.DataFrame:
    """Sum up each meter of a completed block of hourly kW."""
    kw = hourly.to_numpy()
    known, peak_kw = ~np.isnan(kw), np.fmax.reduce(kw).astype(float)
    read_kw = kw if known.all() else np.where(known, kw, 0)
    facts = {
        "energy_kwh": read_kw.sum(axis=0, dtype=float),
        "size_kwh": np.abs(read_kw).sum(axis=0, dtype=float),
        "hours": np.count_nonzero(known, axis=0),
        "peak_kw": peak_kw,
        "top_kw": np.fmax(peak_kw, -np.fmin.reduce(kw)),
        "at_peak_kw": kw[hourly.index.get_loc(area_peak)].astype(float),
    }
    return pd.DataFrame(facts, hourly.columns)


def saving_ranks(meters: pd.DataFrame, zone: pd.Series, area_peak_kw: float) -> pd.DataFrame:
    """Rank zones by use per meter and by their share of the area's peak, from `meter_facts`.

    A campaign reaches many homes, so each zone's largest meter counts as its second largest.
    """
    kw = meters.assign(mean_kw=meters["energy_kwh"] / meters["hours"])[["mean_kw", "at_peak_kw"]]
    zone = zone.reindex(kw.index)
    others = kw.mask(kw.groupby(zone).rank(method="first", ascending=False) == 1)
    capped = others.fillna(others.groupby(zone).transform("max")).fillna(kw).where(kw.notna())
    ranks = pd.DataFrame(
        {
            "rank_kw": capped["mean_kw"].groupby(zone).mean(),
            "rank_share": capped["at_peak_kw"].groupby(zone).sum() / _drawn(area_peak_kw),
        }
    )
    places = ranks.rank(ascending=False, na_option="bottom")
    # Where both places tie, use per meter decides.
    order = places.sum(axis=1) + places["rank_kw"] / (len(ranks) + 1)
    return ranks.assign(save_rank=order.rank(method="first"))


def _drawn(peak_kw: float) -> float:
    return peak_kw if peak_kw > 0 else np.nan


def zone_facts(
    loads: pd.DataFrame, city_kw: pd.Series, meters: pd.DataFrame, zone: pd.Series
) -> pd.DataFrame:
    """Return a row of facts per zone.

    Parameters
    ----------
    loads
        The `load_facts` of the zones.
    city_kw
        The hourly load of all meters.
    meters
        The `meter_facts`.
    zone
        Each meter's zone.
    """
    by_zone = meters.groupby(zone.reindex(meters.index))
    sums = by_zone.sum()
    drawn_kw = loads["peak_kw"].where(loads["peak_kw"] > 0)  # Export alone has no factors.
    return pd.DataFrame(
        {
            "peak_kw": loads["peak_kw"],
            "peak_time": loads["peak_time"],
            "energy_kwh": sums["energy_kwh"],
            "load_fact": loads["mean_kw"] / drawn_kw,
            "diversity": sums["peak_kw"] / drawn_kw,
            "kw_meter": sums["energy_kwh"] / sums["hours"],
            "peak_share": loads["at_city_peak_kw"] / _drawn(city_kw.max()),
            "top_share": by_zone["size_kwh"].max() / sums["size_kwh"],
            "top_kwh": by_zone["size_kwh"].max(),
            "top_kw": by_zone["top_kw"].max(),
        }
    )


def load_facts(zone_kw: pd.DataFrame, city_peak: pd.Timestamp) -> pd.DataFrame:
    """Sum up the hourly load of some zones."""
    peak_times = clock(pd.DatetimeIndex(zone_kw.fillna(-np.inf).idxmax()))
    return pd.DataFrame(
        {
            "peak_kw": zone_kw.max(),
            "peak_time": pd.Series(peak_times.strftime("%Y-%m-%d %H:%M"), zone_kw.columns),
            "mean_kw": zone_kw.mean(),
            "at_city_peak_kw": zone_kw.loc[city_peak],
        }
    )


def is_steady(meters: pd.DataFrame, zone: pd.Series, hours: int) -> pd.Series:
    """Say of each zone whether nearly all its energy is that of meters in service throughout."""
    size_kwh, zone = meters["size_kwh"], zone.reindex(meters.index)
    lasting_kwh = size_kwh.where(meters["hours"] >= STEADY * hours, 0)
    return lasting_kwh.groupby(zone).sum() >= STEADY * size_kwh.groupby(zone).sum()


def connected_by_zone(connected_kw: pd.Series, zone: pd.Series) -> pd.Series:
    """Sum the connected load of each zone. A meter without a value counts as its zone's mean."""
    members = zone.dropna()
    by_zone = connected_kw.reindex(members.index).groupby(members)
    return by_zone.mean() * by_zone.size()
