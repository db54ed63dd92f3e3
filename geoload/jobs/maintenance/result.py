"""The result of `geoload maintenance`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.maintenance.plots import window_weeks
from geoload.jobs.maintenance.settings import MaintenanceSettings
from geoload.jobs.maintenance.windows import Slots
from geoload.jobs.readings_report import MOSTLY_MEASURED, with_readings
from geoload.jobs.zone_names import label, names_of, noun_of
from geoload.prepare import Repaired
from geoload.report import Picture, Section, Table
from geoload.report.words import share

ZONES_SHOWN = 6
COLUMNS = {
    "zone": ("Zone", ""),
    "rank": ("Choice", ""),
    "start": ("From", ""),
    "end": ("To", ""),
    "energy_kwh": ("Interrupts, kWh", ",.1f"),
    "mean_kwh": ("Average window, kWh", ",.1f"),
    "worst_kwh": ("Worst window, kWh", ",.1f"),
    "measured": ("Of the week, measured", ".0%"),
}


@dataclass(frozen=True, eq=False, repr=False)
class MaintenanceStudy(Result):
    """The best `windows` among the `slots`, and the zones' mean `weeks_kw` that they come from."""

    settings: MaintenanceSettings
    windows: pd.DataFrame
    weeks_kw: pd.DataFrame
    slots: Slots
    areas: gpd.GeoDataFrame
    repaired: Repaired
    excluded: pd.DataFrame

    def headline(self) -> Finding:
        first = self.windows[self.windows["rank"] == 1]
        totals = first[["energy_kwh", "mean_kwh", "worst_kwh"]].sum()
        noun = noun_of(first)
        best, mean, worst = (quantity(kwh, "Wh") for kwh in totals)
        text = (
            f"Switching {count(len(first), noun)} off for {self.settings.duration:g} h, each in "
            f"its best window, interrupts {best}. The average allowed window costs {mean}, and the "
            f"worst {worst}."
        )
        return Finding("best_windows", text, **totals.to_dict())

    def contents(self) -> Contents:
        windows, slots, findings = self.windows, self.slots, [self.headline()]
        names = names_of(self.areas)
        if (least := windows["measured"].min()) < MOSTLY_MEASURED:
            worst = label(windows["zone"][windows["measured"].idxmin()], names)
            text = f"{worst} has the least that was measured: {share(least, 1)}."
            findings.append(
                Finding("estimated_load", f"Lost readings are estimated. {text}", measured=least)
            )
        if left_out := len(self.excluded):
            text = f"Without a zone or readings: {count(left_out, 'meter')} (excluded.csv)."
            findings.append(Finding("meters_left_out", text, meters=left_out))
        picture = Picture(
            window_weeks(self.weeks_kw.head(ZONES_SHOWN), windows, slots, names),
            "The mean week of the largest zones, with their best windows in green. Work is not "
            "allowed in grey hours.",
        )
        weeks = self.weeks_kw.rename_axis(columns="week_hour").stack().rename("kw")
        first = windows[windows["rank"] == 1].drop(columns=["rank", "name"], errors="ignore")
        areas = self.areas.filter(["zone", "geometry"]).merge(first, "left", "zone")
        areas.attrs = {"geometry_type": "MultiPolygon"}
        contents = Contents(
            title="Maintenance windows",
            findings=findings,
            sections=[Section("Best windows", [picture, Table(windows, COLUMNS)])],
            summary={"best_windows": findings[0].data},
            files={
                "windows.csv": windows,
                "zone_weeks.csv": weeks.reset_index(),
                "maintenance.gpkg": areas,
            },
            zone_names=names,
        )
        return with_readings(contents, self.repaired, self.excluded)
