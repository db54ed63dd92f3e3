"""The options and outputs of `geoload maintenance`."""

from dataclasses import dataclass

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


JOB = Job(
    "maintenance",
    "Find maintenance windows",
    "Find the hours of the week in which switching a zone off interrupts the least energy.",
    MaintenanceSettings,
    "run_maintenance",
    (
        Output("BEST_WINDOW", "Best window per zone", "maintenance.gpkg", "maintenance"),
        Output("WINDOWS", "Maintenance windows", "windows.csv"),
        EXCLUDED,
        REPORT,
    ),
)
