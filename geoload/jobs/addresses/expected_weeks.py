"""What to expect of a customer without a smart meter, from the metered ones around."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.readings import WEEK_HOURS
from geoload.jobs.addresses.blend import Blend
from geoload.jobs.known_zones import KnownZones, zone_at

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
        have it, `week_kwh`, `peak_kw`, the `scale` that fits a bill, and the `basis` in words.
    blend
        Their weeks before they are scaled.
    """

    table: pd.DataFrame
    blend: Blend

    def weeks_kw(self) -> pd.DataFrame:
        """Return the expected week of each address that has one, from Monday 00:00."""
        scale = self.table["scale"].to_numpy(np.float32)
        known = np.flatnonzero(~np.isnan(scale))
        weeks = self.blend.weeks_kw(known) * scale[known, None]
        hours = pd.RangeIndex(WEEK_HOURS, name="hour_of_week")
        return pd.DataFrame(weeks, self.table.index[known], hours, copy=False)


def estimate_addresses(
    points: gpd.GeoSeries,
    known: KnownZones,
    weeks_kw: pd.DataFrame,
    bills_kwh: pd.Series | None = None,
) -> Estimates:
    """Give each point its zone, its likely type and its expected week.

    Parameters
    ----------
    points
        The addresses, in any CRS.
    known
        The zones with their meters and barriers.
    weeks_kw
        A row per meter and 168 columns.
    bills_kwh
        The use in a month of each of `points`, in their order; null where it is unknown.
    """
    zone = zone_at(points, known.areas)
    barred = zone.isna() & zone_at(points, known.barriers.assign(zone=0)).notna()
    blend = Blend.of(points.mask(barred), zone, known.meters, weeks_kw)
    shares = known.meters.groupby("zone")["type"].value_counts(normalize=True).rename("type_share")
    per_zone = shares.reset_index("type").groupby("zone").head(1)
    table = per_zone.assign(type=per_zone["type"].convert_dtypes()).reindex(zone)
    table = table.astype({"type_share": float}).set_axis(points.index)
    table.insert(0, "zone", zone.array)
    batches = np.array_split(np.arange(len(points)), 1 + len(points) // 50_000)
    week_kwh, peak_kw, gross_kwh = np.hstack([_figures(blend.weeks_kw(one)) for one in batches])
    bill = np.full(len(table), np.nan) if bills_kwh is None else bills_kwh.to_numpy(float)
    scalable = week_kwh > LEAST_NET_SHARE * gross_kwh
    scale = np.where(np.isnan(week_kwh), np.nan, 1)
    np.divide(bill / WEEKS_PER_MONTH, week_kwh, out=scale, where=scalable & (bill >= 0))
    cases = {
        "no coordinates": points.isna() | points.is_empty,
        "outside every zone": zone.isna() & np.isnan(week_kwh),
        "no meter of its zone has a week of readings": np.isnan(week_kwh),
    }
    whose = np.where(zone.isna(), "the nearest meters' week", "its zone's week")
    scaling = {
        "": np.isnan(bill),
        ", not scaled: the bill is negative": bill < 0,
        ", not scaled: the zone exports too much": ~scalable,
    }
    how = np.select([*scaling.values()], [*scaling], ", scaled to its bill")
    basis = np.select([*cases.values()], [*cases], np.strings.add(whose, how))
    table = table.assign(week_kwh=week_kwh * scale, peak_kw=peak_kw * scale)
    return Estimates(table.assign(scale=scale, basis=basis), blend)


def _figures(weeks_kw: np.ndarray) -> np.ndarray:
    return np.array(
        [weeks_kw.sum(axis=1), weeks_kw.max(axis=1), np.abs(weeks_kw).sum(axis=1)], float
    )
