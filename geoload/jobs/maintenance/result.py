"""The result of `geoload maintenance`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.maintenance.plots import window_weeks
from geoload.jobs.maintenance.settings import MaintenanceSettings
from geoload.jobs.maintenance.windows import Slots
from geoload.jobs.readings_report import (
    MOSTLY_MEASURED,
    readings_section,
    readings_summary,
    reasons_table,
    with_suspects,
)
from geoload.prepare import Repaired
from geoload.report import Picture, Section, Table
from geoload.report.words import quantity, share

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

    def contents(self) -> Contents:
        windows, slots, excluded = self.windows, self.slots, self.excluded
        first = windows[windows["rank"] == 1].drop(columns="rank")
        totals = first[["energy_kwh", "mean_kwh", "worst_kwh"]].sum()
        best, mean, worst = (quantity(kwh, "Wh") for kwh in totals)
        findings = [
            f"Switching {count(len(first), 'zone')} off for {self.settings.duration:g} h, each in "
            f"its best window, interrupts {best}. The average allowed window costs {mean}, and the "
            f"worst {worst}."
        ]
        if (least := windows["measured"].min()) < MOSTLY_MEASURED:
            findings.append(
                f"Lost readings are estimated. In the zone with most, {share(least, 1)} was "
                "measured."
            )
        if len(excluded):
            findings.append(
                f"Without a zone or readings: {count(len(excluded), 'meter')} (excluded.csv)."
            )
        picture = Picture(
            window_weeks(
                self.weeks_kw.head(ZONES_SHOWN), windows, slots.minutes / 60, slots.allowed
            ),
            "The mean week of the largest zones, with their best windows in green. Work is not "
            "allowed in grey hours.",
        )
        weeks = self.weeks_kw.rename_axis(columns="week_hour").stack().rename("kw")
        contents = Contents(
            title="Maintenance windows",
            findings=findings,
            sections=[
                Section("Best windows", [picture, Table(windows, COLUMNS)]),
                *([Section("Meters left out", [reasons_table(excluded)])] if len(excluded) else []),
                readings_section(self.repaired),
            ],
            summary=readings_summary(self.repaired) | {"best_windows": totals.to_dict()},
            files={
                "windows.csv": windows,
                "zone_weeks.csv": weeks.reset_index(),
                "maintenance.gpkg": self.areas[["zone", "geometry"]].merge(first, "left", "zone"),
                "excluded.csv": excluded,
            },
        )
        return with_suspects(contents, self.repaired)
