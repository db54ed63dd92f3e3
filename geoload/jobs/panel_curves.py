"""What QGIS shows of a result over time: curves for the panel, and the zones' forecast by hour."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from geoload.core.ids import is_among
from geoload.core.readings import clock
from geoload.io.results.curves import Curves
from geoload.prepare import Repaired
from geoload.prepare.mean_week import mean_week, read_weeks

if TYPE_CHECKING:
    from geoload.forecast import Forecast

CURVES = "curves.sqlite"
FORECAST_CURVES = ("kw", "kw_p10", "kw_p90")

Blocks = Iterator[tuple[str, str, pd.DataFrame]]


def curves_of(repaired: Repaired, zones: pd.Series, forecast: Forecast | None = None) -> Curves:
    """Return each meter's and zone's typical week and forecast, worked out as they are written."""

    def blocks() -> Blocks:
        yield from _typical(repaired, zones.dropna().astype(int))
        if forecast is not None:
            yield from _ahead(forecast)

    return Curves(blocks())


def _typical(repaired: Repaired, zones: pd.Series) -> Blocks:
    weeks = repaired.readings.map(read_weeks, "Writing the result")
    for part, read in zip(repaired.readings.parts, weeks, strict=True):
        yield "meter", "typical", read.set_axis(part.meter_ids)
    if len(zones):
        for kw in repaired.account.as_now().loads(zones):
            yield "zone", "typical", mean_week(kw)


def _ahead(forecast: Forecast) -> Blocks:
    for meter_ids, week in forecast.weeks:
        for name in FORECAST_CURVES:
            yield "meter", name, pd.DataFrame(getattr(week, name), meter_ids)
    # The intervals of one zone come after those of another.
    zones, intervals = forecast.zones, forecast.horizon.intervals
    for name in FORECAST_CURVES:
        kw = zones[name].to_numpy().reshape(-1, intervals)
        yield "zone", name, pd.DataFrame(kw, zones["zone"].iloc[::intervals])


def zoning_of(zones: pd.Series) -> str:
    """Return a mark that two results share only if every meter is in the same zone in both."""
    hashes = pd.util.hash_pandas_object(zones.dropna().astype("int64").sort_index())
    return hashlib.sha256(hashes.to_numpy().tobytes()).hexdigest()[:16]


def forecast_layer(
    areas: gpd.GeoDataFrame, zones: pd.Series, forecast: Forecast
) -> gpd.GeoDataFrame:
    """Give each zone's polygon its peak, and a field of kW per wall-clock hour, as h0131_18."""
    codes, hours = pd.DatetimeIndex(forecast.zones["timestamp"]).factorize()
    table = forecast.zones.assign(hour=clock(hours).strftime("h%m%d_%H")[codes])
    # The hour that repeats when clocks go back has the mean of both.
    kw = table.pivot_table("kw", "zone", "hour", sort=False).astype(float).round(3)
    made = zones[is_among(zones.index, forecast.meter_ids)]
    totals = pd.DataFrame(
        {
            "meters": made.value_counts().reindex(kw.index).astype(int),
            "peak_kw": table.groupby("zone")["kw"].max().astype(float).round(3),
        }
    )
    totals = totals.join(forecast.peaks_of("zone").rename(index=int).astype(float).round(3))
    if "conn_kw" in areas:
        totals["demand_fc"] = totals["peak_p50"] / areas.set_index("zone")["conn_kw"]
    outlines = areas.filter(["zone", "name", areas.geometry.name])
    layer = outlines.join(totals.join(kw), on="zone", how="inner")
    layer.attrs = {"geometry_type": "MultiPolygon"}
    return layer
