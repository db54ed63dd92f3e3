"""The options and outputs of `geoload outage`."""

from dataclasses import dataclass
from typing import Any

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import WithReadings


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


JOB = Job(
    "outage",
    "Estimate an outage",
    "Estimate the energy not supplied in an area between two times, past or planned.",
    OutageSettings,
    "run_outage",
    (Output("OUTAGE", "Energy not supplied", "outage.gpkg", "outage"), EXCLUDED, REPORT),
)
