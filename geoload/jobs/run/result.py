"""The result of `geoload run`: its findings, files and report."""

from dataclasses import dataclass

import pandas as pd

from geoload.forecast import Forecast
from geoload.forecast.peaks import Peaks
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.forecast.result import ForecastStudy, week_contents
from geoload.jobs.panel_curves import CURVES
from geoload.jobs.zones.result import ZoneStudy
from geoload.jobs.zones.zone_layers import Zones


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """The `zone_study` and the `forecast_study` of one run."""

    zone_study: ZoneStudy
    forecast_study: ForecastStudy

    @property
    def zones(self) -> Zones:
        return self.zone_study.zones

    @property
    def forecast(self) -> Forecast:
        return self.forecast_study.forecast

    def headline(self) -> str:
        return self.forecast_study.headline()

    def contents(self) -> Contents:
        zoned = self.zone_study.contents()
        ahead = week_contents(self.forecast_study)
        # excluded.csv lists each meter without a zone, and a meter with one may have no forecast.
        not_forecast = {"not_forecast.csv": ahead.files["excluded.csv"]}
        counts = {"counts": zoned.summary["counts"] | ahead.summary["counts"]}
        zones, forecast = zoned.layers["zones"], ahead.files.get("zone_forecast.gpkg")
        if isinstance(forecast, pd.DataFrame):
            peaks = forecast.set_index("zone").filter([*Peaks._fields, "demand_fc"])
            zones = zones.join(peaks, on="zone")
        return Contents(
            title=f"Zones and {ahead.title[0].lower()}{ahead.title[1:]}",
            findings=[*zoned.findings, *ahead.findings],
            sections=[*zoned.sections[:-1], *ahead.sections],
            summary={**zoned.summary, **ahead.summary, **counts},
            files={**ahead.files, **zoned.files, **not_forecast, CURVES: ahead.files[CURVES]},
            layers={**zoned.layers, "zones": zones},
            zone_names=zoned.zone_names,
        )
