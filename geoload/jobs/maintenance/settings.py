"""The options and outputs of `geoload maintenance`."""

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import WithReadings, WithZones


class MaintenanceSettings(WithZones, WithReadings):
    """The settings of `geoload maintenance`."""

    duration: float = option(
        "Hours that the supply is off, such as 2.5.",
        default=4.0,
        minimum=0.05,
        maximum=168,
        label="Duration in hours",
    )
    days: str = option(
        "Days on which work may be done, such as mon-fri.", default="all", label="Allowed days"
    )
    hours: str = option(
        "Hours that must hold the whole window, such as 8-16:30. 22-6 runs into the next day.",
        default="0-24",
        label="Allowed hours",
    )
    best: int = option(
        "Windows to list for each zone. They do not overlap.",
        default=3,
        minimum=1,
        maximum=50,
        label="Windows per zone",
    )
    weeks: int = option(
        "The last weeks of the readings whose mean is the zone's week.",
        default=8,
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
