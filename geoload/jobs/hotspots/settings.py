"""The options and outputs of `geoload hotspots`."""

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import CustomerSettings


class HotspotSettings(CustomerSettings):
    """The settings of `geoload hotspots`."""

    false_share: float = option(
        "Share of the marked sites that may be chance: the false discovery rate.",
        default=0.05,
        minimum=0,
        maximum=1,
        advanced=True,
        label="False discovery rate",
    )


JOB = Job(
    "hotspots",
    "Hot spots of peak load",
    "Map where high or low peaks lie together more than chance would put them.",
    HotspotSettings,
    "run_hotspots",
    (
        Output("HOTSPOTS", "Clusters of peak load", "hotspots.gpkg", "hotspots"),
        EXCLUDED,
        REPORT,
    ),
)
