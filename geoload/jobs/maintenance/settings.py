"""The settings of `geoload maintenance` and `geoload outage`."""

from dataclasses import dataclass
from typing import Any

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import WithReadings, WithZones


@dataclass(frozen=True, kw_only=True)
class MaintenanceSettings(WithZones, WithReadings):
    """The settings of `geoload maintenance`."""

    duration: float = option(
        "number",
        "Hours that the supply is off, such as 2.5.",
        4.0,
        minimum=0.05,
        maximum=168,
        label="Duration in hours",
    )
    days: str = option(
        "text", "Days on which work may be done, such as mon-fri.", "all", label="Allowed days"
    )
    hours: str = option(
        "text",
        "Hours that must hold the whole window, such as 8-16:30. 22-6 runs into the next day.",
        "0-24",
        label="Allowed hours",
    )
    best: int = option(
        "integer",
        "Windows to list for each zone. They do not overlap.",
        3,
        minimum=1,
        maximum=50,
        label="Windows per zone",
    )
    weeks: int = option(
        "integer",
        "The last weeks of the readings whose mean is the zone's week.",
        8,
        minimum=1,
        maximum=520,
        advanced=True,
        label="Weeks to average",
    )


@dataclass(frozen=True, kw_only=True)
class OutageSettings(WithReadings):
    """The settings of `geoload outage`."""

    meters: Any = option(
        "points", "Layer of meter points, or a table with coordinates.", required=True
    )
    area: Any = option(
        "layer", "Layer of the polygons without supply.", required=True, label="Area of the outage"
    )
    start: Any = option(
        "text",
        "When the supply stops, such as 2024-12-10 18:00: on the readings' clock, or with offset.",
        required=True,
        label="Start, such as 2024-12-10 18:00",
    )
    end: Any = option(
        "text",
        "When the supply is back, written like the start.",
        required=True,
        label="End, such as 2024-12-10 22:00",
    )
    country: str | None = option(
        "text",
        "Whose public holidays count as days off: a code such as GB, or AU-NSW for a region.",
    )
    crs: str | None = option(
        "crs",
        "CRS of layers and tables that name none, such as EPSG:27700.",
        advanced=True,
        label="CRS of layers that have none",
    )


JOBS = [
    Job(
        "maintenance",
        "Find maintenance windows",
        "Find the hours of the week in which switching a zone off interrupts the least energy.",
        MaintenanceSettings,
        "maintenance:run_maintenance",
        (
            Output("BEST_WINDOW", "Best window per zone", "maintenance.gpkg", "maintenance"),
            Output("WINDOWS", "Maintenance windows", "windows.csv"),
            EXCLUDED,
            REPORT,
        ),
    ),
    Job(
        "outage",
        "Estimate an outage",
        "Estimate the energy not supplied in an area between two times, past or planned.",
        OutageSettings,
        "outage:run_outage",
        (Output("OUTAGE", "Energy not supplied", "outage.gpkg", "outage"), EXCLUDED, REPORT),
    ),
]
