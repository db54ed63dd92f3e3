"""The options and outputs of `geoload compare`."""

from dataclasses import dataclass
from typing import Any

from geoload.jobs.job import REPORT, Job, Output
from geoload.jobs.options import Settings, option


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    """The settings of `geoload compare`."""

    before: Any = option(
        "folder",
        "The earlier result folder of `geoload zones` or `geoload run`.",
        required=True,
        label="Earlier result folder",
    )
    after: Any = option(
        "folder",
        "The later result folder. Its meters, types and CRS may differ.",
        required=True,
        label="Later result folder",
    )


JOB = Job(
    "compare",
    "Compare two results",
    "Match the types and zones of two results, and show which meters and zones changed.",
    CompareSettings,
    "run_compare",
    (
        Output("ZONE_CHANGES", "Changes per zone", "zone_changes.gpkg", "zone_changes"),
        Output("METER_CHANGES", "Changes per meter", "meter_changes.gpkg", "meter_changes"),
        REPORT,
    ),
)
