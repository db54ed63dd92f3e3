"""The options and outputs of `geoload compare`."""

from geoload.jobs.job import REPORT, Job, Output
from geoload.jobs.options import Settings, ZonesInput, option


class CompareSettings(Settings):
    """The settings of `geoload compare`."""

    before: ZonesInput = option(
        "The earlier result folder of `geoload zones` or `geoload run`.",
        "folder",
        kw_only=False,
        label="Earlier result folder",
    )
    after: ZonesInput = option(
        "The later result folder. Its meters, types and CRS may differ.",
        "folder",
        kw_only=False,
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
