"""What to expect of a customer without a smart meter, from the metered ones in the same zone."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.jobs.known_zones import zone_at

WEEKS_PER_MONTH = 365.25 / 12 / 7
LEAST_NET_SHARE = 0.25
"""Where export nearly cancels use, scaling the week to a bill would blow it up."""


@dataclass(frozen=True, eq=False)
class Estimates:
    """The estimates for some addresses.

    Attributes
    ----------
    table
        On the addresses' index: `zone`, its commonest `type`, the `type_share` of its meters that
        have it, `week_kwh`, `peak_kw`, the `scale` on the zone's week, and the `basis` in words.
    zone_weeks_kw
        The mean week of a meter: a row per zone and 168 columns, from Monday 00:00.
    """

    table: pd.DataFrame
    zone_weeks_kw: pd.DataFrame

    def weeks_kw(self) -> pd.DataFrame:
        """Return the expected week of each address that has one."""
        known = self.table.dropna(subset="scale")
        weeks = self.zone_weeks_kw.loc[known["zone"]].set_axis(known.index)
        return weeks.mul(known["scale"].to_numpy(np.float32), axis=0)


def estimate_addresses(
    points: gpd.GeoSeries,
    areas: gpd.GeoDataFrame,
    meters: pd.DataFrame,
    weeks_kw: pd.DataFrame,
    bills_kwh: pd.Series | None = None,
) -> Estimates:
    """Give each point its zone, its likely type and its expected week.

    Parameters
    ----------
    points
        The addresses, in any CRS.
    areas
        The zones' polygons, with the column `zone`.
    meters
        `zone` and `type`, by meter id.
    weeks_kw
        A row per meter and 168 columns.
    bills_kwh
        The use in a month of each of `points`, in their order; null where it is unknown.
    """
    zone = zone_at(points, areas)
    zone_weeks = weeks_kw.groupby(meters["zone"].reindex(weeks_kw.index)).mean()
    shares = meters.groupby("zone")["type"].value_counts(normalize=True).rename("type_share")
    per_zone = shares.reset_index("type").groupby("zone").head(1)
    per_zone = per_zone.assign(
        type=per_zone["type"].convert_dtypes(),
        week_kwh=zone_weeks.sum(axis=1),
        peak_kw=zone_weeks.max(axis=1),
        gross_kwh=zone_weeks.abs().sum(axis=1),
    )
    table = per_zone.reindex(zone).set_axis(points.index)
    table = table.astype(dict.fromkeys(table.columns.drop("type"), float))
    table.insert(0, "zone", zone.array)
    bill = np.full(len(table), np.nan) if bills_kwh is None else bills_kwh.to_numpy(float)
    week_kwh = table["week_kwh"].to_numpy()
    scalable = week_kwh > LEAST_NET_SHARE * table.pop("gross_kwh").to_numpy()
    scale = np.where(np.isnan(week_kwh), np.nan, 1)
    np.divide(bill / WEEKS_PER_MONTH, week_kwh, out=scale, where=scalable & (bill >= 0))
    cases = {
        "no coordinates": points.isna() | points.is_empty,
        "outside every zone": zone.isna(),
        "no meter of its zone has a week of readings": np.isnan(week_kwh),
        "its zone's week": np.isnan(bill),
        "its zone's week, not scaled: the bill is negative": bill < 0,
        "its zone's week, not scaled: the zone exports too much": ~scalable,
    }
    table[["week_kwh", "peak_kw"]] *= scale[:, None]
    basis = np.select(list(cases.values()), list(cases), "its zone's week, scaled to its bill")
    return Estimates(table.assign(scale=scale, basis=basis), zone_weeks)
