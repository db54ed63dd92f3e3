"""The result of `geoload outage`: its findings, files and report."""

from collections.abc import Iterator
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.calendar import region_note
from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.core.readings import DAY, Readings
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.outage.energy_not_supplied import LEAST_REHEARSALS, Outage
from geoload.jobs.outage.plots import outage_load
from geoload.jobs.outage.settings import OutageSettings
from geoload.jobs.own_columns import with_own_columns
from geoload.jobs.readings_report import left_out_sections
from geoload.prepare.totals import summed
from geoload.report import Picture, Section, Table
from geoload.report.words import day

METERS_SHOWN = 20
COLUMNS = {
    "meter_id": ("Meter", ""),
    "lost_kwh": ("Not supplied, kWh", ",.2f"),
    "p10_kwh": ("p10", ",.2f"),
    "p90_kwh": ("p90", ",.2f"),
    "got_kwh": ("Supplied, kWh", ",.2f"),
}


@dataclass(frozen=True, eq=False, repr=False)
class OutageStudy(Result):
    """An `outage`, and the `meters` in its area. `excluded` holds those that it may have missed."""

    settings: OutageSettings
    outage: Outage
    meters: gpd.GeoDataFrame
    readings: Readings
    excluded: pd.DataFrame

    def headline(self) -> str:
        return next(_findings(self))

    def contents(self) -> Contents:
        outage, readings, excluded = self.outage, self.readings, self.excluded
        meters = outage.meters.rename_axis("meter_id").reset_index()
        layer = self.meters[["geometry"]].join(outage.meters).reset_index()
        around = readings.between(outage.start - DAY, outage.end + DAY)
        read_kw = summed(around, pd.Series(0, outage.meters.index))[0]
        picture = Picture(
            outage_load(read_kw, outage.load, readings.step),
            "The summed load of the area's meters. Load that is caught up afterwards is not "
            "deducted.",
        )
        return Contents(
            title="Energy not supplied",
            findings=list(_findings(self)),
            sections=[
                Section(
                    "The outage", [picture, *readings.notes, region_note(self.settings.country)]
                ),
                Section(
                    "Largest losses", [Table(meters.nlargest(METERS_SHOWN, "lost_kwh"), COLUMNS)]
                ),
                *left_out_sections(excluded),
            ],
            summary={
                "energy_not_supplied_kwh": outage.energy_not_supplied_kwh,
                "energy_not_supplied_p10_kwh": outage.p10_kwh,
                "energy_not_supplied_p90_kwh": outage.p90_kwh,
                "energy_supplied_kwh": meters["got_kwh"].sum(),
                "energy_unconfirmed_kwh": meters["unconf_kwh"].sum(),
                "usual_energy_kwh": meters["usual_kwh"].sum(),
                "outage_start": outage.start,
                "outage_end": outage.end,
                "planned": outage.planned,
                "day_factor": outage.day_factor,
                "rehearsals": outage.rehearsals,
                "counts": {
                    "in_area": len(self.meters),
                    "estimated": len(meters),
                    "controls": outage.controls,
                    "excluded": len(excluded),
                },
            },
            files={
                "outage.csv": meters,
                "outage.gpkg": with_own_columns(layer, self.meters.drop(columns="geometry")),
                "excluded.csv": excluded,
            },
        )


def _findings(study: OutageStudy) -> Iterator[Finding]:
    outage, meters = study.outage, study.outage.meters
    start, end = outage.start, outage.end
    doubted = meters["unconf_kwh"][meters["unconf_kwh"] != 0]
    if len(doubted) < len(meters):
        yield (
            Finding(
                "energy_not_supplied",
                f"From {day(start)} {start:%H:%M} to {day(end)} {end:%H:%M}"
                f"{f' ({start.tz})' if start.tz else ''}, "
                f"{count(len(meters) - len(doubted), 'meter')} "
                f"{'would go' if outage.planned else 'went'} without about "
                f"{quantity(outage.energy_not_supplied_kwh, 'Wh')} (p10 to p90: "
                f"{quantity(outage.p10_kwh, 'Wh')} to {quantity(outage.p90_kwh, 'Wh')}).",
                kwh=outage.energy_not_supplied_kwh,
            )
        )
    if len(doubted):
        yield (
            Finding(
                "unconfirmed",
                f"Not counted: {quantity(doubted.sum(), 'Wh')} that {count(len(doubted), 'meter')} "
                "would have drawn. Their silence runs far past the outage, so it cannot confirm "
                "that they were off.",
                kwh=doubted.sum(),
            )
        )
    if supplied := int((meters["got_kwh"] != 0).sum()):
        yield (
            Finding(
                "supplied",
                f"{count(supplied, 'meter')} still read {quantity(meters['got_kwh'].sum(), 'Wh')} "
                "in that time, which is not counted as lost. Had all been off throughout, the loss "
                f"would be {quantity(meters['usual_kwh'].sum(), 'Wh')}. If they were, check the "
                "times.",
                meters=supplied,
            )
        )
    if outage.controls:
        yield (
            Finding(
                "day_factor",
                f"The estimate is the load of like days, changed by {outage.day_factor - 1:+.1%} "
                f"for how the day went at {count(outage.controls, 'meter')} outside the area.",
                factor=outage.day_factor,
            )
        )
    else:
        yield Finding(
            "no_controls",
            "The estimate rests on like days alone: no meter outside the area shows that day.",
        )
    ahead = f", each {count(outage.lead_days, 'day')} ahead" if outage.planned else ""
    if outage.rehearsals >= LEAST_REHEARSALS:
        yield (
            Finding(
                "rehearsals",
                f"The interval comes from the same hours of {outage.rehearsals} other days{ahead}.",
                days=outage.rehearsals,
            )
        )
    if outage.assumed_error:
        yield (
            Finding(
                "assumed_error",
                "The history is too short to test the estimate in full, so the interval allows "
                f"for an assumed error of ±{outage.assumed_error:.0%} at least.",
                share=outage.assumed_error,
            )
        )
    inside = study.excluded["meter_id"].isin(study.meters.index)
    if lacking := int((inside & (study.excluded["stage"] != "cleaning")).sum()):
        yield (
            Finding(
                "meters_left_out",
                f"The total leaves out {count(lacking, 'meter')} of the area without readings "
                f"from that time. At the others' mean, "
                f"{quantity(lacking * meters['usual_kwh'].mean(), 'Wh')} would have been drawn "
                "there.",
                meters=lacking,
            )
        )
    if unplaced := int((~inside).sum()):
        yield Finding(
            "unplaced",
            f"Without a usable location, and so not counted: {count(unplaced, 'meter')}.",
            meters=unplaced,
        )
